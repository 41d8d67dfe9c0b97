package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/parallel"
)

// documentsOf turns objects into YAML, each with the name of its template.
func documentsOf(objects []object.Object, templates map[object.ID]string, role source.Role) []source.Document {
	documents := make([]source.Document, len(objects))
	parallel.Compute(objects, func(i int, o object.Object) {
		documents[i] = source.Document{File: templates[o.ID()], Text: strings.TrimSuffix(string(o.YAML()), "\n"), Role: role}
	})
	return documents
}

// joinDocuments returns one YAML stream, with the "# Source:" comments that helm template prints.
func joinDocuments(documents []source.Document) []byte {
	var text bytes.Buffer
	for _, d := range documents {
		text.WriteString("---\n")
		if d.File != "" {
			text.WriteString("# Source: " + document.Printable(d.File) + "\n")
		}
		text.WriteString(d.Text + "\n")
	}
	return text.Bytes()
}

// fromTemplates returns the documents whose template matches a pattern of --show-only, in the order of the patterns.
// With no pattern it returns them all.
func fromTemplates(documents []source.Document, patterns []string, packageName string) ([]source.Document, error) {
	if len(patterns) == 0 {
		return documents, nil
	}
	var chosen []source.Document
	taken := map[int]bool{}
	for _, pattern := range patterns {
		found := false
		for i, d := range documents {
			if !matchesTemplate(pattern, strings.TrimPrefix(d.File, packageName+"/")) {
				continue
			}
			found = true
			if !taken[i] {
				taken[i] = true
				chosen = append(chosen, d)
			}
		}
		if !found {
			return nil, fmt.Errorf("--show-only: no object comes from a template named %s", pattern)
		}
	}
	return chosen, nil
}

// matchesTemplate lets a pattern leave out the leading "templates/".
func matchesTemplate(pattern, file string) bool {
	whole, _ := path.Match(path.Clean(pattern), file)
	short, _ := path.Match(path.Clean(pattern), strings.TrimPrefix(file, "templates/"))
	return whole || short
}

// writeDocuments writes a file for each template. The package chooses those names, so an os.Root keeps them inside dir.
func (app *App) writeDocuments(documents []source.Document, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	byFile := map[string][]source.Document{}
	for _, d := range documents {
		file := cmp.Or(d.File, "objects.yaml")
		byFile[file] = append(byFile[file], d)
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		if err := root.MkdirAll(path.Dir(file), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(file, joinDocuments(byFile[file]), 0o644); err != nil {
			return err
		}
		if err := app.say("wrote %s", filepath.Join(dir, file)); err != nil {
			return err
		}
	}
	return nil
}
