package watch

import (
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

func TestOnlySomePodsMakeAReleaseDue(t *testing.T) {
	ofPods := stream{Resource: kube.Pods, namespace: "apps"}
	pod := func(name string, version int) object.Object {
		owners, _ := document.FromJSON([]byte(`[{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-abc", "controller": true}]`))
		return written(ofPods, name, 0, version).Set(owners, "metadata", "ownerReferences").SetText("abc", "metadata", "labels", "pod-template-hash")
	}
	edited := func(o object.Object) object.Object {
		entries, _ := document.FromJSON([]byte(`[{"manager": "kubectl-set", "fieldsV1": {"f:spec": {"f:containers": {}}}}]`))
		return o.Set(entries, "metadata", "managedFields")
	}
	for _, c := range []struct {
		about string
		say   func(listener)
		due   bool
	}{
		{"an ordinary pod changes", func(l listener) { l.Changed(pod("plain", 2)) }, false},
		{"it is deleted", func(l listener) { l.Deleted(pod("plain", 2)) }, false},
		{"it is edited", func(l listener) { l.Changed(edited(pod("plain", 2))) }, true},
		{"a volatile pod is as it was compared", func(l listener) { l.Listed([]object.Object{edited(pod("volatile", 1))}) }, false},
		{"it changes", func(l listener) { l.Changed(pod("volatile", 2)) }, true},
		{"it is deleted", func(l listener) { l.Deleted(pod("volatile", 1)) }, true},
		{"a new list lacks it", func(l listener) { l.Listed(nil) }, true},
	} {
		f := restingFollower(t)
		for id, workload := range f.releases[web].objects {
			workload.pods = map[string]string{"volatile": "1"}
			f.releases[web].objects[id] = workload
		}
		c.say(listener{stream: ofPods, inbox: &f.inbox})
		f.readNews(f.inbox.take())
		if due := !f.releases[web].recheckAt.IsZero(); due != c.due {
			t.Errorf("%s: due is %v", c.about, due)
		}
	}
}
