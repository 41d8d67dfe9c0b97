package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/sys/markup"
)

const nothing = "0 cluster-drift, 0 pending-apply, 0 orphan, 0 missing, 0 to-create.\n"

var (
	str     = document.NewString
	service = object.Ref{APIVersion: "v1", Kind: "Service", Namespace: "apps", Name: "mychart"}
)

func printed(t *testing.T, format Format, color bool, releases ...drift.Release) string {
	t.Helper()
	for i := range releases {
		releases[i].ManagedBy = cmp.Or(releases[i].ManagedBy, object.Hull)
	}
	var out strings.Builder
	if err := Drift(&out, drift.NewReport(releases...), format, color); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func withFields(fields ...drift.Field) drift.Release {
	r := drift.Release{Name: "mychart", Namespace: "apps", Revision: 1, ManagedBy: object.Hull}
	r.Resources, r.Additions = []drift.Resource{{Ref: service, Status: drift.Differs, Fields: fields}}, []drift.Addition{}
	return r
}

func editedPort() drift.Release {
	r := withFields(
		drift.Field{
			Path: "spec.ports.0.port", ClusterDrift: true, Package: document.NewInt(8080), State: document.NewInt(8080),
			Running:   document.NewInt(9090),
			ChangedBy: &drift.Author{Manager: "kubectl-edit", Time: "2026-07-18T14:05:33Z"},
		},
		drift.Field{Path: "metadata.labels.tier", PendingApply: true, Package: str("canary"), State: str("stable"), Running: str("stable")})
	r.ThreeWay, r.Summary = true, drift.Summary{ClusterDrift: 1, PendingApply: 1}
	return r
}

func TestDriftForPeople(t *testing.T) {
	const (
		title = "drift: package ↔ state ↔ running   (release mychart)"
		body  = `~ differs                Service/mychart  (namespace apps)
      spec.ports.0.port  ⚠ cluster drift
          package: 8080
          state:   8080
          running: 9090
      metadata.labels.tier  → pending apply
          package: canary
          state:   stable
          running: stable
`
		summary = "\n1 cluster-drift, 1 pending-apply, 0 orphan, 0 missing, 0 to-create.\n"
		text    = title + "\n\n" + body + summary
	)
	same(t, printed(t, Text, false, editedPort()), text)
	same(t, printed(t, Wide, false, editedPort()),
		strings.Replace(text, "9090\n", "9090\n          changed by kubectl-edit at 2026-07-18T14:05:33Z\n", 1))
	same(t, printed(t, Markdown, true, editedPort()), "### `"+title+"`\n\n```diff\n"+body+"```\n"+summary)

	colored := printed(t, Text, true, editedPort())
	if !strings.Contains(colored, "\x1b[31m⚠ cluster drift\x1b[0m") {
		t.Errorf("drift is not red in %q", colored)
	}
	same(t, regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(colored, ""), text)
}

func TestDriftForPrograms(t *testing.T) {
	r := editedPort()
	r.Resources[0].Fields[1].Running = nil
	want, err := document.FromJSON([]byte(`{
		"releases": [{"name": "mychart", "namespace": "apps", "revision": 1, "managedBy": "hull", "additions": [],
			"resources": [{"apiVersion": "v1", "kind": "Service", "namespace": "apps", "name": "mychart", "status": "differs", "fields": [
				{"path": "spec.ports.0.port", "clusterDrift": true, "pendingApply": false, "package": 8080, "state": 8080, "running": 9090,
					"changedBy": {"manager": "kubectl-edit", "time": "2026-07-18T14:05:33Z"}},
				{"path": "metadata.labels.tier", "clusterDrift": false, "pendingApply": true, "package": "canary", "state": "stable"}]}]}],
		"summary": {"clusterDrift": 1, "pendingApply": 1, "orphan": 0, "missing": 0, "toCreate": 0, "unknown": 0, "addedByHand": 0}}`))
	if err != nil {
		t.Fatal(err)
	}
	same(t, printed(t, JSON, true, r), string(want.IndentedJSON())+"\n")
	same(t, printed(t, YAML, true, r), string(want.YAML()))
	if err := Drift(io.Discard, drift.NewReport(), Table, false); err == nil {
		t.Error("a format that drift lacks was accepted")
	}
}

func TestDriftWithoutFindings(t *testing.T) {
	same(t, printed(t, Text, false), nothing)
	same(t, printed(t, Markdown, false), nothing)
	same(t, printed(t, Text, false, drift.Release{Name: "a"}), "drift: state ↔ running   (release a)\n\n"+nothing)
	if got := printed(t, JSON, false); !strings.Contains(got, `"releases": []`) {
		t.Errorf("no empty list in %s", got)
	}
}

func TestDriftOfManyReleases(t *testing.T) {
	role := func(name string) object.Ref { return object.Ref{Kind: "ClusterRole", Name: name} }
	a := drift.Release{Name: "a", Namespace: "one", ThreeWay: true, Findings: drift.Findings{
		Resources: []drift.Resource{
			{Ref: role("old"), Status: drift.Orphan},
			{Ref: role("old"), Status: drift.Differs, Fields: []drift.Field{{Path: "rules", ClusterDrift: true, State: document.NewList()}}},
			{Ref: role("new"), Status: drift.ToCreate},
		},
		Summary: drift.Summary{ClusterDrift: 1, Orphan: 1, ToCreate: 1},
	}}
	b := drift.Release{Name: "b", Namespace: "two", Findings: drift.Findings{
		Resources: []drift.Resource{
			{Ref: role("gone"), Status: drift.Missing}, {Ref: role("hidden"), Status: drift.Unknown, Reason: "forbidden"},
		},
		Additions: []drift.Addition{
			{Ref: service, Path: "metadata.labels.a", Running: str("1")},
			{Ref: service, Path: "metadata.labels.b", Running: str("b")},
		},
		Summary: drift.Summary{Missing: 1, Unknown: 1, AddedByHand: 2},
	}}
	same(t, printed(t, Text, false, a, drift.Release{Name: "quiet"}, b), `drift: package ↔ state ↔ running   (release a, namespace one)

- removed from package   ClusterRole/old

~ differs                ClusterRole/old
      rules  ⚠ cluster drift
          state:   []
          running: (absent)

+ in package only        ClusterRole/new

drift: state ↔ running   (release b, namespace two)

! missing from cluster   ClusterRole/gone

? unknown                ClusterRole/hidden
      forbidden

+ added by hand          Service/mychart  (namespace apps)
      metadata.labels.a
          running: "1"
      metadata.labels.b
          running: b

1 cluster-drift, 0 pending-apply, 1 orphan, 1 missing, 1 to-create, 1 unknown.
2 added by hand.
`)
}

func TestDriftOfLongText(t *testing.T) {
	field := drift.Field{Path: "data.conf", ClusterDrift: true, PendingApply: true, State: str("a\nb\n"), Running: str("a\nc\n")}
	same(t, layout{}.field(field, true), `      data.conf  ⚠ cluster drift  → pending apply
          package: (absent)
          state:   (text, 2 lines)
          running: (text, 2 lines)
          state → running:
            @@ -1,2 +1,2 @@
             a
            -b
            +c
          state → package:
            @@ -1,2 +0,0 @@
            -a
            -b
`)
}

func TestUsersTextStaysText(t *testing.T) {
	const odd = "a\x1b[2J\u009b\u202e\r\n````\n# <b>@all</b>"
	ref, author := object.Ref{Kind: odd, Namespace: odd, Name: odd}, &drift.Author{Manager: odd, Time: odd}
	r := drift.Release{Name: odd, Namespace: odd, Findings: drift.Findings{
		Resources: []drift.Resource{
			{Ref: ref, Status: drift.Unknown, Reason: odd},
			{Ref: ref, Status: drift.Differs, Fields: []drift.Field{
				{Path: odd, ClusterDrift: true, State: str(odd), Running: str(odd + odd), ChangedBy: author},
				{Path: odd, ClusterDrift: true, State: str(odd), Running: document.NewMap().With(odd, str(odd))},
			}},
		},
		Additions: []drift.Addition{{Ref: ref, Path: odd, Running: str(odd), ChangedBy: author}},
	}}
	for _, format := range []Format{Text, Wide, Markdown, JSON, YAML} {
		if got := printed(t, format, false, r, drift.Release{}); strings.ContainsAny(got, "\x1b\u009b\u202e\r") || strings.Contains(got, "\n# ") {
			t.Errorf("%s lets text through:\n%q", format, got)
		}
	}
	const ticks = "`````"
	whole := regexp.MustCompile("(?s)^### " + ticks + " [^\n]* " + ticks + "\n\n" + ticks + "diff\n.*\n" + ticks + "\n\n" + nothing + "$")
	if got := printed(t, Markdown, false, r); !whole.MatchString(got) || strings.Count(got, ticks) != 4 {
		t.Errorf("not all inside code:\n%s", got)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	small := drift.Field{Path: "data.small", ClusterDrift: true, State: str("a")}
	huge := drift.Field{Path: "data.huge", ClusterDrift: true, State: str(strings.Repeat("`", markup.CommentLimit/2))}
	for name, c := range map[string]struct {
		releases []drift.Release
		total    int
	}{
		"many fields":    {[]drift.Release{withFields(slices.Repeat([]drift.Field{small}, 2000)...)}, 2000},
		"many releases":  {slices.Repeat([]drift.Release{withFields(small)}, 2000), 2000},
		"one huge value": {[]drift.Release{withFields(huge, small)}, 2},
	} {
		got := printed(t, Markdown, false, c.releases...)
		shown := strings.Count(got, "data.small")
		if ending := "```\n\n" + fmt.Sprintf(leftOutNote, c.total-shown, c.total) + nothing; len(got) > markup.CommentLimit || shown == 0 || !strings.HasSuffix(got, ending) {
			t.Errorf("%s: %d bytes show %d fields, and end in\n%s", name, len(got), shown, got[max(len(got)-300, 0):])
		}
	}
}
