package diffcli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// runCase is a file of testdata/datadiff: one run, and what it must give.
type runCase struct {
	About, Report string
	Files, Env    map[string]string
	FilesBase64   map[string][]byte `json:"files_base64"`
	Args          []string
	Stdin         string

	Exit int
	// Stdout is the whole output. Contains and Lacks are about parts of it.
	Stdout          *string
	Contains, Lacks []string
	// Stderr is a regular expression.
	Stderr string
}

func TestCases(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/datadiff/*.yaml")
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".yaml"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			check(t, err)
			var c runCase
			check(t, yaml.UnmarshalStrict(text, &c))
			c.run(t)
		})
	}
}

func (c runCase) run(t *testing.T) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "datadiff", c.Args...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.Stdin), &stdout, &stderr
	for name, value := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	for name, text := range c.Files {
		write(t, filepath.Join(cmd.Dir, name), []byte(text))
	}
	for name, data := range c.FilesBase64 {
		write(t, filepath.Join(cmd.Dir, name), data)
	}
	status, err := statusOf(cmd.Run())
	check(t, err)

	t.Logf("%s\nstdout:\n%s\nstderr:\n%s", c.About, &stdout, &stderr)
	if status != c.Exit {
		t.Errorf("the exit status is %d, not %d", status, c.Exit)
	}
	if c.Stdout != nil && stdout.String() != *c.Stdout {
		t.Errorf("stdout is not:\n%s", *c.Stdout)
	}
	for _, part := range c.Contains {
		if !strings.Contains(stdout.String(), part) {
			t.Errorf("stdout lacks %q", part)
		}
	}
	for _, part := range c.Lacks {
		if strings.Contains(stdout.String(), part) {
			t.Errorf("stdout has %q", part)
		}
	}
	if !regexp.MustCompile(c.Stderr).MatchString(stderr.String()) {
		t.Errorf("stderr does not match %q", c.Stderr)
	}
}

func write(t testing.TB, path string, data []byte) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, data, 0o644))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
