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
	if err != nil {
		return err
	}
	for _, secret := range list.Get("items").Elements() {
		// The record is in base64 twice: once by Helm, and once as a Secret's data.
		encoded, _ := base64.StdEncoding.DecodeString(secret.GetText("data", "release"))
		compressed, _ := base64.StdEncoding.AppendDecode(nil, encoded)
		text, err := release.Inflate(compressed)
		if err != nil {
			return err
		}
		own := secret.GetText("metadata", "labels", "name")
		copyNames := names
		if len(names) == 0 {
			copyNames = []string{own}
		}
		for _, name := range copyNames {
			record, err := document.FromJSON(bytes.ReplaceAll(text, []byte(own), []byte(name)))
			if err != nil {
				return err
			}
			for n := 1; n <= revisions; n++ {
				status := "superseded"
				if n == revisions {
					status = "deployed"
				}
				fmt.Fprintf(out, "%s\n", secretOf(record, n, status).JSON())
			}
		}
	}
	return nil
}

// secretOf returns the Secret in which Helm would store a record as that revision.
func secretOf(record *document.Node, revision int, status string) object.Object {
	version, _ := document.FromNative(revision)
	var compressed bytes.Buffer
	zip := gzip.NewWriter(&compressed)
	_, _ = zip.Write(record.With("version", version).WithAt([]string{"info", "status"}, document.NewString(status)).JSON())
	_ = zip.Close() // Writing to a buffer cannot fail.
	name := record.GetText("name")
	ref := object.Ref{
		APIVersion: "v1", Kind: "Secret", Namespace: record.GetText("namespace"),
		Name: fmt.Sprintf("sh.helm.release.v1.%s.v%d", name, revision),
	}
	secret := ref.Object().SetText("helm.sh/release.v1", "type")
	secret = secret.SetText(base64.StdEncoding.EncodeToString(compressed.Bytes()), "stringData", "release")
	for key, value := range map[string]string{"owner": "helm", "name": name, "status": status, "version": strconv.Itoa(revision)} {
		secret = secret.SetText(value, "metadata", "labels", key)
	}
	return secret
}
