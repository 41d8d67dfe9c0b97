package timeline

import (
	"fmt"
	"slices"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

func application(t *testing.T, operation string) object.Object {
	t.Helper()
	n, err := document.FromJSON([]byte(`{"metadata": {"name": "shop", "namespace": "argocd"}, "spec": {"destination": {"namespace": "shop"}},
		"status": {"operationState": ` + operation + `, "history": [
			{"deployedAt": "2026-05-04T09:00:00Z", "revision": "abc", "source": {"repoURL": "https://u:plum@git.example/r"},
				"initiatedBy": {"automated": true}},
			{"deployedAt": "2026-05-04T09:10:00Z", "revision": "1.2.0", "initiatedBy": {"username": "on-call"},
				"source": {"repoURL": "https://u:plum@git.example/r", "chart": "web"}}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	return object.Object{Node: n}
}

func TestSyncs(t *testing.T) {
	history := []string{
		"09:00 succeeded [abc] [] Argo CD's automated sync: ", "09:10 succeeded [web 1.2.0] [source.chart] on-call with Argo CD: ",
	}
	const started = `"startedAt": "2026-05-04T09:20:00Z", "syncResult": {"revision": "def"}`
	for operation, want := range map[string]string{
		`null`: "",
		`{"phase": "Succeeded", ` + started + `}`:                                       "",
		`{"phase": "Failed", "operation": {"sync": {"dryRun": true}}, ` + started + `}`: "",
		`{"phase": "Running", ` + started + `}`:                                         "09:20 pending [def] [] Argo CD: ",
		`{"phase": "Error", "message": "no https://u:plum-orchard@git.example", ` + started + `}`: "09:20 failed [def] [] Argo CD: " +
			"no https://***@git.example",
		`{"phase": "Succeeded", "operation": {"sync": {"resources": [{"kind": "Service", "name": "web"}]}}, ` + started + `}`: "09:20 " +
			"succeeded [def] [] Argo CD: only Service/web",
	} {
		var got []string
		for _, e := range Syncs(application(t, operation)) {
			got = append(got, fmt.Sprintf("%s %s %v %v %s: %s", e.Time.Format("15:04"), e.Outcome, e.Sources, e.Values, e.By.Name(), e.Detail))
		}
		if all := slices.DeleteFunc(append(slices.Clone(history), want), func(s string) bool { return s == "" }); !slices.Equal(got, all) {
			t.Errorf("%s:\n got %q\nwant %q", operation, got, all)
		}
	}
}

func TestConcerns(t *testing.T) {
	here := application(t, "null")
	elsewhere := here.SetText("https://far.example", "spec", "destination", "server")
	for namespace, want := range map[string][2]bool{"": {true, true}, "argocd": {true, true}, "shop": {true, false}, "other": {}} {
		if got := [2]bool{Concerns(here, namespace), Concerns(elsewhere, namespace)}; got != want {
			t.Errorf("%q: got %v, want %v", namespace, got, want)
		}
	}
}
