package inspect

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values"
)

type warnings []string

func (w *warnings) Warn(text string)     { *w = append(*w, text) }
func (*warnings) Note(string)            {}
func (*warnings) Advise(Topic, string)   {}
func (*warnings) Waiting(ready.Progress) {}
func (*warnings) Show(release.Log)       {}

func TestWhatARunRemembers(t *testing.T) {
	set := func(args ...string) (overrides []values.Override) {
		for _, arg := range args {
			overrides = append(overrides, values.Override{Flag: values.Set, Arg: arg})
		}
		return overrides
	}
	recorded := release.Inputs{Overrides: set("a=1", "b=2"), Profile: "prod"}
	for about, c := range map[string]struct {
		given   Values
		want    []values.Override
		dropped string
	}{
		"nothing given": {Values{}, set("a=1", "b=2"), ""},
		"some given":    {Values{Overrides: set("a=3")}, set("a=3"), "drops b"},
		"reused":        {Values{Overrides: set("a=1", "c=3"), Reuse: true}, set("b=2", "a=1", "c=3"), ""},
		"reset":         {Values{Reset: true}, nil, ""},
	} {
		var said warnings
		s := &Session{Masker: &mask.Masker{}, inspector: &Inspector{Observer: &said}, said: &sync.Map{}}
		got := s.inputs(values.Own, c.given, recorded)
		if !slices.EqualFunc(got.Overrides, c.want, values.Override.Same) || got.Profile != "prod" {
			t.Errorf("%s: got %v, want %v", about, got, c.want)
		}
		if text := strings.Join(said, ""); !strings.HasSuffix(text, c.dropped) || (text == "") != (c.dropped == "") {
			t.Errorf("%s: warned %q", about, text)
		}
	}
}
