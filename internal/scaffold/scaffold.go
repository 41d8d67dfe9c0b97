// Package scaffold writes the small package that hull create starts from. Its files
// are embedded from files/, and only the name in hull.yaml is filled in.
package scaffold

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/validation"

	"hull.dev/hull/internal/data/document"
)

//go:embed all:files
var files embed.FS

// Create writes a package that is named after its directory, which must be new or empty.
func Create(dir string) error {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	name := filepath.Base(absolute)
	// The package's Service gets this name too, and a Service's name has stricter rules than a release's.
	if len(validation.IsDNS1035Label(name)) > 0 {
		const advice = "use lower-case letters, digits and dashes, and start with a letter"
		return fmt.Errorf("%q cannot name a package and its Service: %s", name, advice)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s exists, and is not empty", dir)
	}
	starter, err := fs.Sub(files, "files")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, starter); err != nil {
		return err
	}
	manifest, err := fs.ReadFile(starter, "hull.yaml")
	if err != nil {
		return err
	}
	// A name such as "true" or "null" needs quotes in YAML.
	quoted := bytes.TrimSpace(document.NewString(name).YAML())
	return os.WriteFile(filepath.Join(dir, "hull.yaml"), bytes.ReplaceAll(manifest, []byte("NAME"), quoted), 0o644)
}
