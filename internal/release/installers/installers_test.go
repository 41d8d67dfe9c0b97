package installers

import (
	"testing"

	"hull.dev/hull/internal/data/object"
)

// An installer that data/object does not list would have its objects taken for nobody's.
func TestTheEngineKnowsEachInstaller(t *testing.T) {
	for _, tool := range Tools() {
		want := object.Owner{Tool: tool, Namespace: "prod", Name: "web"}
		marked := want.Mark(object.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: "a"}.Object())
		if got, _ := marked.Owner(); got != want {
			t.Errorf("an object that %s has marked belongs to %v", tool, got)
		}
		if !object.IsInstaller(tool.Name) {
			t.Errorf("the field manager %s is no installer's", tool)
		}
	}
}
