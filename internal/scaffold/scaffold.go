// Package scaffold writes a small package to start from.
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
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
	if release.CheckName(name) != nil || name[0] < 'a' || strings.Contains(name, ".") {
		return fmt.Errorf("%q cannot name a package and its Service: use lower-case letters, digits and dashes, and start with a letter", name)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s exists, and is not empty", dir)
	}
	starter, err := fs.Sub(files, "files")
	if err := cmp.Or(err, os.CopyFS(dir, starter)); err != nil {
		return err
	}
	manifest, err := fs.ReadFile(starter, "hull.yaml")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "hull.yaml"),
		bytes.ReplaceAll(manifest, []byte("NAME"), bytes.TrimSpace(document.NewString(name).YAML())), 0o644)
}
