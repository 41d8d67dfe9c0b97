// Package sourcetest has what the tests of sources share: folders of files, and the real kubectl as an oracle.
package sourcetest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/sandbox"
)

// Files has the text of each path.
type Files map[string]string

// Write returns a new folder that holds the files.
func (f Files) Write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Kubectl runs a command that needs no cluster among the files, and returns the objects that it prints.
// Under -short it skips the test.
func (f Files) Kubectl(t *testing.T, args ...string) *document.Node {
	t.Helper()
	if testing.Short() {
		t.Skip("needs kubectl, which -short leaves out")
	}
	tools, err := sandbox.Tools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var complaints bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(tools, "kubectl"), args...)
	cmd.Dir, cmd.Stderr = f.Write(t), &complaints
	cmd.Env = []string{"HOME=" + t.TempDir()}
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("kubectl %v: %v\n%s", args, err, &complaints)
	}
	parse := document.ParseYAML
	if bytes.HasPrefix(output, []byte("{")) {
		parse = document.ParseJSON
	}
	objects, err := parse("kubectl's output", output, document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return document.NewList(objects...)
}

// List returns the objects as one value, to compare and to print.
func List(objects []object.Object) *document.Node { return object.List("v1", "", objects).Get("items") }
