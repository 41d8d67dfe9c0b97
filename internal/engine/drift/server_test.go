package drift

import (
	"fmt"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
)

func TestWhatTheInstallerStillOwnsIsTheServers(t *testing.T) {
	state := parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: {a: mine}}")
	window := Window{After: "T1", Until: "T5", Revision: 2, Version: "50"}
	for _, c := range []struct {
		about, data, manager, time, version string
		drift                               bool
	}{
		{"a webhook's rewrite", "a: theirs", "helm", "T4", "40", false},
		{"the same in the last second", "a: theirs", "helm", "T5", "40", false},
		{"an edit", "a: theirs", "kubectl-edit", "T4", "40", true},
		{"a later write under the installer's name", "a: theirs", "helm", "T6", "60", true},
		{"the same in the last second", "a: theirs", "helm", "T5", "60", true},
		{"what an earlier failed revision wrote", "a: theirs", "helm", "T1", "10", true},
		{"a field that was dropped, whenever", "", "helm", "T6", "60", false},
	} {
		running := parse(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, data: {%s}, metadata: {name: x, resourceVersion: "%s", managedFields: [
			{manager: %s, operation: Apply, apiVersion: v1, time: %s, fieldsV1: {"f:data": {"f:a": {}}}}]}}`, c.data, c.version, c.manager, c.time))
		views := Views{State: state, Running: running, Type: schema.Builtin("v1", "ConfigMap")}
		if got := Examine(views, Options{Owner: object.Owner{Tool: object.Helm}, Deployed: window}).Drift(); len(got) > 0 != c.drift {
			t.Errorf("%s: found %v", c.about, got)
		}
	}
}
