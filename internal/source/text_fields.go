package source

import (
	"cmp"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
)

// TextFields returns the texts of an object by their paths, with a Secret's data decoded. A list's item goes by its name, if it has one.
// It leaves out the status and all metadata, where a chart puts checksums, and random values that only restart pods.
func TextFields(o object.Object) map[string]string {
	fields := map[string]string{}
	if object.Secret.Is(o) {
		for _, f := range manifest.Normalize(o, nil).Get("data").Entries() {
			fields["data."+f.Key] = decode(f.Value.Text)
		}
		return fields
	}
	addTexts(fields, "", o.With("status", nil))
	return fields
}

func addTexts(fields map[string]string, path string, n *document.Node) {
	if n.Is(document.String) {
		fields[strings.TrimPrefix(path, ".")] = n.Text
	}
	for _, f := range n.Entries() {
		if f.Key != "metadata" {
			addTexts(fields, path+"."+f.Key, f.Value)
		}
	}
	for i, item := range n.Elements() {
		addTexts(fields, path+"["+cmp.Or(item.GetText("name"), strconv.Itoa(i))+"]", item)
	}
}
