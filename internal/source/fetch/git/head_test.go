package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestHead(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, c := range []struct {
		name, script, path string
		found, dirty       bool
	}{
		{"clean", "", "chart", true, false},
		{"a file", "", "values.yaml", true, false},
		{"a tracked file elsewhere has changed", "echo 2 >values.yaml", "chart", true, true},
		{"a new file in the package", "touch chart/new.yaml", "chart", true, true},
		{"a new file elsewhere", "touch notes.txt", "chart", true, false},
		{"an ignored file", "touch chart/a.tgz; echo '*.tgz' >.git/info/exclude", "chart", true, false},
		{"a package that git does not track", "mkdir other; touch other/Chart.yaml", "other", false, false},
		{"no repository", "rm -rf .git", "chart", false, false},
		{"a repository that names programs", `git config core.fsmonitor 'touch ran #'; git config filter.x.clean 'touch ran; cat'
			echo '* filter=x' >.git/info/attributes; touch -d 2020-01-01 values.yaml`, "chart", true, false},
	} {
		dir := t.TempDir()
		setUp := exec.Command("sh", "-ec", `git init -q; mkdir -p chart .git/info; echo 1 | tee chart/Chart.yaml >values.yaml; git add .
			git -c user.name=x -c user.email=x@example.com commit -qm one; `+c.script)
		setUp.Dir = dir
		if output, err := setUp.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", c.name, err, output)
		}
		if commit, dirty := Head(t.Context(), filepath.Join(dir, c.path)); (len(commit) == 40) != c.found || dirty != c.dirty {
			t.Errorf("%s: got %q, dirty %v", c.name, commit, dirty)
		}
		if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
			t.Errorf("%s: git has run one", c.name)
		}
	}
}
