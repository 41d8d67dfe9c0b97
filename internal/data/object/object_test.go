package object

import (
	"testing"

	jsonv1 "github.com/go-json-experiment/json/v1"
)

func TestIdentity(t *testing.T) {
	ref := Ref{"apps/v1", "Deployment", "prod", "web"}
	for other, same := range map[Ref]bool{
		{"apps/v1beta1", "Deployment", "prod", "web"}: true,
		{"a.example/v1", "Deployment", "prod", "web"}: false,
		{"apps/v1", "StatefulSet", "prod", "web"}:     false,
		{"apps/v1", "Deployment", "", "web"}:          false,
	} {
		if (other.ID() == ref.ID()) != same || (other.ID().Compare(ref.ID()) == 0) != same || other.Object().Ref() != other {
			t.Errorf("%#v: want the same object: %v", other, same)
		}
	}
	if Secret.Is(Ref{"a.example/v1", "Secret", "", "a"}.Object()) || !Secret.Is(Ref{"v1", "Secret", "", "a"}.Object()) {
		t.Error("a kind is told by its group too")
	}
	if got := (Ref{Kind: "Pod", Name: "a\nb"}).String(); got != `Pod/a\nb` {
		t.Errorf("got %q", got)
	}
}

func TestMarks(t *testing.T) {
	o := Ref{"v1", "Pod", "prod", "a"}.Object()
	hull, helm := Owner{Hull, "prod", "new"}, Owner{Helm, "prod", "old"}
	for marked, want := range map[Object]Owner{o: {}, helm.Mark(o): helm, hull.Mark(o): hull, helm.Mark(hull.Mark(o)): hull} {
		if got, found := marked.Owner(); got != want || found != (want != Owner{}) {
			t.Errorf("%s belongs to %v, want %v", marked, got, want)
		}
	}
	// These are stored in users' clusters.
	want := `{"annotations":{"hull.dev/release-name":"new","hull.dev/release-namespace":"prod"},"labels":{"managedBy":"hull"}}`
	if got := hull.Mark(Object{}).Get("metadata").String(); got != want || Hull.Selector() != "managedBy=hull" {
		t.Errorf("got %s and the selector %s", got, Hull.Selector())
	}
}

func TestJSONKeepsAbsenceAndNumbers(t *testing.T) {
	const text = `[null,{"a":9007199254740993,"b":1.10}]`
	var objects []Object
	if err := jsonv1.Unmarshal([]byte(text), &objects); err != nil || objects[0].Exists() {
		t.Fatalf("got %v, %v", objects, err)
	}
	if got, err := jsonv1.Marshal(objects); string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestKept(t *testing.T) {
	for domain, want := range map[string]bool{"hull.dev": true, "hull.sh": true, "helm.sh": true, "example.com": false} {
		if got := (Object{}).SetText("keep", "metadata", "annotations", domain+"/resource-policy").HasKeepPolicy(); got != want {
			t.Errorf("%s: got %v", domain, got)
		}
	}
}
