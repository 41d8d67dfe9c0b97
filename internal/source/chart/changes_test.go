package chart

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
)

func linesOf(changes []release.ChartChange) (lines []string) {
	for _, c := range changes {
		lines = append(lines, strings.Join(strings.Fields(c.Version+" "+c.Kind+" "+c.Description), " "))
	}
	return lines
}

func TestParseChanges(t *testing.T) {
	for text, want := range map[string][]string{
		"- One\n- Two\n":                              {"1 One", "1 Two"},
		"- One\r\n- Two\r\n":                          {"1 One", "1 Two"},
		"- {kind: Added, description: X, links: []}":  {"1 added X"},
		"- {kind: '<b>', description: X}":             {"1 X"},
		"[{kind: added}, '', null, [nested], Usable]": {"1 Usable"},
		"":                        nil,
		"only a text":             nil,
		"{description: X}":        nil,
		"- 'never closed":         nil,
		"- One\n---\n- Another\n": nil,
	} {
		if got := linesOf(parseChanges("1", text)); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestParseChangesReadsWhatWasWritten(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.StringMatching(`[a-z:#\[*-][a-z0-9 :#'"{}é\n-]{0,20}`)).Draw(t, "texts")
		var items []*document.Node
		for _, text := range texts {
			items = append(items, document.NewString(text))
		}
		var got []string
		for _, change := range parseChanges("1", string(document.NewList(items...).YAML())) {
			got = append(got, change.Description)
		}
		if !slices.Equal(got, texts) {
			t.Fatalf("got %q", got)
		}
	})
}

// index is a repository that lists some versions with their notes.
type index struct {
	fetch.Upstream
	notes [][2]string
}

func (x index) Listed(context.Context) (entries []*document.Node) {
	for _, note := range x.notes {
		entry, _ := document.FromJSON(fmt.Appendf(nil, `{"version": %q, "annotations": {%q: %q}}`, note[0], registry.ChangesAnnotation, note[1]))
		entries = append(entries, entry)
	}
	return entries
}

func TestChangesSince(t *testing.T) {
	c := &Chart{
		metadata: &helmchart.Metadata{Name: "app", Version: "2.0.0", Annotations: map[string]string{registry.ChangesAnnotation: "[new, copied]"}},
		upstream: index{notes: [][2]string{
			{"3.0.0", "[later]"}, {"2.0.0", "[new, copied]"}, {"2.0.0-rc.1", "[early]"}, {"1.5.0", "[copied]"}, {"1.0.0", "[first]"}, {"x", "[odd]"},
		}},
	}
	own := []string{"2.0.0 new", "2.0.0 copied"}
	for deployed, want := range map[release.Package][]string{
		{Name: "app", Version: "1.0.0"}:   {"2.0.0 new", "1.5.0 copied"},
		{Name: "app", Version: "1.5.0"}:   own,
		{Name: "other", Version: "0.1.0"}: own,
		{Name: "app", Version: "nightly"}: own,
		{Name: "app", Version: "2.0.0"}:   nil,
		{Name: "app", Version: "3.0.0"}:   nil,
	} {
		if got := linesOf(c.ChangesSince(t.Context(), deployed)); !slices.Equal(got, want) {
			t.Errorf("since %v: got %q, want %q", deployed, got, want)
		}
	}
}
