package report

import (
	"fmt"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/diffreport"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/markup"
)

func refTo(kind, name string) object.Ref { return object.Ref{APIVersion: "v1", Kind: kind, Name: name} }

func upgradeOf(name string) plan.Preview {
	return plan.Preview{
		Name: name, Namespace: "prod", Action: release.Upgrade, Revision: 2, Changed: true,
		From: release.Package{Name: "web", Version: "1.0.0"}, Package: release.Package{Name: "web", Version: "2.0.0"},
	}
}

var someRisks = risk.Report{
	Risks: []risk.Risk{{
		Kind: risk.DeadValue, Value: "service.type",
		Message: "The value service.type had an effect in web 1.0.0, and has none in 2.0.0. Set service.spec.type instead.",
	}},
	Unchecked: []risk.Unchecked{{Kind: risk.CRDData, Message: "Bases may not be listed."}},
	Accepted: []risk.Risk{{
		Kind: risk.Destroy, Object: refTo("Service", "old"), AcceptedBy: &drift.Entry{Reason: "unused", At: "policy.yaml:2"},
	}},
}

func fullPlan() plan.Preview {
	p := upgradeOf("shop")
	p.Report = someRisks
	p.Images = []plan.Image{{From: "web:1", To: "web:2"}, {From: "web:1", To: "web:2"}, {To: "tool:1"}}
	p.Defaults = []plan.Default{{Value: "replicas", From: document.NewInt(1), To: document.NewInt(2)}}
	p.ChartChanges = []release.ChartChange{{Version: "2.0.0", Kind: "removed", Description: "The old\nService"}}
	p.Resources = []plan.Resource{
		{Ref: refTo("Deployment", "web"), Action: plan.Update, Restarts: true, Fields: []plan.Field{{Churn: plan.Checksum}}},
		{Ref: refTo("Service", "old"), Action: plan.Delete},
	}
	p.Summary = plan.Summary{Change: 1, Destroy: 1}
	return p
}

func written(t *testing.T, format Format, previews ...plan.Preview) string {
	t.Helper()
	var stack plan.Stack
	for _, p := range previews {
		stack.Add(p)
	}
	var out strings.Builder
	if err := StackPlan(&out, stack, format, false); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestPlanAsText(t *testing.T) {
	var out strings.Builder
	if err := Plan(&out, fullPlan(), Text, false); err != nil {
		t.Fatal(err)
	}
	same(t, out.String(), `1 risk:
  dead-value    The value service.type had an effect in web 1.0.0, and has none in 2.0.0. Set
                service.spec.type instead.

Not checked:
  crd-data      Bases may not be listed.

Accepted:
  destroy       Service/old: unused (policy.yaml:2)

RELEASE   CHANGE
shop      upgrade    web 1.0.0 → 2.0.0
          image      web:1 → web:2
          image      tool:1 (new)
          restart    Deployment/web
          destroy    Service/old

new in web 2.0.0   (release shop)

~ changed defaults       1 that you do not override
      replicas: 1 → 2

* the chart's notes      1 change
      2.0.0 removed: The old Service

plan: upgrade shop   (namespace prod, revision 2, web 2.0.0)

- destroy                Service/old

~ folded                 1 checksum in 1 object

Plan: 0 to add, 1 to change, 1 to destroy.
`)
}

func TestStackNamesTheReleaseOfEachRisk(t *testing.T) {
	idle, twin := upgradeOf("idle"), upgradeOf("idle")
	idle.Changed, twin.Changed = false, false
	twin.Namespace = "test"
	twin.Risks = []risk.Risk{{Kind: risk.RemovedAPI, Message: "It is not served."}}
	same(t, written(t, Text, idle, twin), `1 risk:
  removed-api   test/idle: It is not served.

Unchanged: idle, idle.
Plan: 0 to add, 0 to change, 0 to destroy.
`)
	if got := written(t, JSON, idle); !strings.Contains(got, `"risks": []`) || !strings.Contains(got, `"images": []`) {
		t.Errorf("a list is missing in %s", got)
	}
}

func TestManyDefaultsAndNotesAreCounted(t *testing.T) {
	p := upgradeOf("shop")
	for i := range 300 {
		p.Defaults = append(p.Defaults, plan.Default{Value: fmt.Sprint("added", i), To: document.NewInt(1)})
		p.ChartChanges = append(p.ChartChanges, release.ChartChange{Version: "2.0.0", Description: "A fix"})
	}
	p.Defaults = append(p.Defaults, plan.Default{Value: "changed", From: document.NewInt(1), To: document.NewInt(2)})
	p.ChartChanges = append(p.ChartChanges, release.ChartChange{Version: "1.1.0", Description: "feat!: move a key"})
	text := written(t, Text, p)
	if strings.Count(text, "\n") > 40 || strings.Count(text, "and 289 more") != 2 {
		t.Errorf("the lists are not cut:\n%s", text)
	}
	if !strings.Contains(text, "changed: 1 → 2") || !strings.Contains(text, "move a key") {
		t.Errorf("what matters most was cut:\n%s", text)
	}
}

func TestTableKeepsTextAsText(t *testing.T) {
	p := upgradeOf("a|b")
	p.Images = []plan.Image{{From: "`x`\n<b>", To: `@team\|`}}
	row := strings.Split(written(t, Markdown, p), "\n")[2]
	same(t, row, "| `a\\|b` | upgrade `web 1.0.0 → 2.0.0` | `` `x`\\n<b> → @team\\\\u007c `` |  |  |")
}

func TestRiskLines(t *testing.T) {
	same(t, RiskLines(risk.Report{}, "  ", false), "")
	same(t, RiskLines(risk.Report{Unchecked: someRisks.Unchecked}, " ", false), " crd-data      not checked: Bases may not be listed.\n")
}

func TestDiffWithRisks(t *testing.T) {
	var changes []diff.Change
	for i := range 5000 {
		changes = append(changes, diff.Change{Type: diff.Added, Path: diff.Fields(fmt.Sprint("key", i)), New: document.NewString("value")})
	}
	output := func(form diffreport.Form, changes []diff.Change, risks risk.Report) string {
		var out strings.Builder
		if err := Diff(&out, compare.Report{Sections: []compare.Section{{Changes: changes}}}, diffreport.Style{Form: form}, plan.Preview{Report: risks}); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	same(t, output(diffreport.Text, nil, risk.Report{}), "0 changes (0 added, 0 removed, 0 modified)\n")
	same(t, output(diffreport.Patch, nil, someRisks), "[]\n")
	if got := output(diffreport.JSON, nil, risk.Report{}); !strings.Contains(got, "\n  \"risks\": [],") {
		t.Errorf("JSON lacks the risks: %s", got)
	}
	if got := output(diffreport.Text, nil, someRisks); !strings.HasPrefix(got, "1 risk:\n") {
		t.Errorf("the text does not start with the risks: %s", got)
	}
	comment := output(diffreport.Markdown, changes, someRisks)
	if !strings.HasPrefix(comment, "### 1 risk\n") || len(comment) > markup.CommentLimit {
		t.Errorf("the comment has %d bytes, and starts with %.40q", len(comment), comment)
	}
}
