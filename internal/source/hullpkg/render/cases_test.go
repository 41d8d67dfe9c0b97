package render

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/values"
)

func TestCases(t *testing.T) {
	names, _ := filepath.Glob("../../../../testdata/render/*.yaml")
	if len(names) == 0 {
		t.Fatal("no cases")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			data, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			c := parseYAML(t, string(data))[0]
			tree := files{}
			for _, f := range c.Get("files").Entries() {
				tree[f.Key] = f.Value.Text
			}
			in, showOnly := caseInput(t, c.Get("args").Elements())
			out, err := tree.render(t, in)
			if pattern := c.GetText("error"); pattern != "" {
				if err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
					t.Fatalf("got %v, want an error like %s", err, pattern)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			got := slices.DeleteFunc(out.Objects, func(o object.Object) bool {
				return showOnly != "" && out.Templates[o.ID()] != "templates/"+showOnly
			})
			want := parseYAML(t, c.GetText("want"))
			if len(got) != len(want) {
				t.Fatalf("got %v, want %v", got, want)
			}
			for _, w := range want {
				if o := object.Index(got)[object.Object{Node: w}.ID()]; !document.Equal(o.Node, w) {
					t.Errorf("got  %s\nwant %s", o, w)
				}
			}
		})
	}
}

func caseInput(t *testing.T, args []*document.Node) (in Input, showOnly string) {
	var set values.Flags
	in.Release.Revision = 1
	flags := pflag.NewFlagSet("template", pflag.ContinueOnError)
	flags.StringVar(&in.Release.Name, "release-name", "kiosk", "")
	flags.StringVarP(&in.Release.Namespace, "namespace", "n", "default", "")
	flags.BoolVar(&in.Release.IsUpgrade, "is-upgrade", false, "")
	flags.StringVar(&in.Profile, "profile", "", "")
	flags.StringVar(&in.Environment, "env", "", "")
	flags.StringVar(&in.Capabilities.KubeVersion, "kube-version", "", "")
	flags.StringArrayVar(&in.Capabilities.APIVersions, "api-versions", nil, "")
	flags.StringArrayVar(&set.Set, "set", nil, "")
	flags.StringVarP(&showOnly, "show-only", "s", "", "")
	var words []string
	for _, arg := range args {
		words = append(words, arg.Text)
	}
	err := flags.Parse(words)
	if err == nil {
		in.Overrides, err = values.Own.Read(set, values.LocalFiles(nil))
	}
	if err != nil {
		t.Fatal(err)
	}
	in.Capabilities.APIVersions = append(in.Capabilities.APIVersions, "apps/v1")
	return in, showOnly
}
