package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"strconv"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// copyRecords reads a List of Helm's Secrets, and writes each as that many revisions, under each of the names or else its own.
// Thousands of real upgrades would take an hour.
func copyRecords(in io.Reader, out io.Writer, revisions int, names []string) error {
	data, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	list, err := document.FromJSON(data)
	for _, secret := range list.Get("items").Elements() {
		encoded, _ := base64.StdEncoding.DecodeString(secret.GetText("data", "release"))
		compressed, _ := base64.StdEncoding.AppendDecode(nil, encoded)
		text, err := release.Inflate(compressed)
		if err != nil {
			return err
		}
		own := secret.GetText("metadata", "labels", "name")
		for _, name := range append(names, own)[:max(len(names), 1)] {
			record, err := document.FromJSON(bytes.ReplaceAll(text, []byte(own), []byte(name)))
			if err != nil {
				return err
			}
			for n := 1; n <= revisions; n++ {
				status := map[bool]string{false: "superseded", true: "deployed"}[n == revisions]
				fmt.Fprintf(out, "%s\n", holderOf(record, n, status).JSON())
			}
		}
	}
	return err
}

func holderOf(record *document.Node, revision int, status string) object.Object {
	version, _ := document.FromNative(revision)
	var compressed bytes.Buffer
	zip := gzip.NewWriter(&compressed)
	_, _ = zip.Write(record.With("version", version).WithAt([]string{"info", "status"}, document.NewString(status)).JSON())
	_ = zip.Close() // A buffer takes all.
	name := record.GetText("name")
	ref := object.Ref{
		APIVersion: "v1", Kind: "Secret", Namespace: record.GetText("namespace"),
		Name: fmt.Sprintf("sh.helm.release.v1.%s.v%d", name, revision),
	}
	holder := ref.Object().SetText("helm.sh/release.v1", "type").SetText(base64.StdEncoding.EncodeToString(compressed.Bytes()),
		"stringData", "release")
	for key, value := range map[string]string{"owner": "helm", "name": name, "status": status, "version": strconv.Itoa(revision)} {
		holder = holder.SetText(value, "metadata", "labels", key)
	}
	return holder
}
