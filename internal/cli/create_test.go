package cli

import (
	"strings"
	"testing"
)

func TestCreateOffersLinesThatCanBePasted(t *testing.T) {
	t.Chdir(t.TempDir())
	var out strings.Builder
	app := newApp()
	app.Stdout = &out
	root := newRoot(app)
	root.SetArgs([]string{"create", "my packages/web", "--kube-context", "staging"})
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"hull lint 'my packages/web',", "hull install 'my packages/web' --kube-context staging."} {
		if !strings.Contains(out.String(), line) {
			t.Errorf("%q lacks %q", out.String(), line)
		}
	}
}
