package watch

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
)

var (
	web = Key{Namespace: "apps", Name: "web"}

	deployments = kube.Resource{APIVersion: "apps/v1", Kind: "Deployment", Plural: "deployments", Namespaced: true}
	crds        = kube.Resource{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Plural: "customresourcedefinitions"}

	ofDeployments    = stream{Resource: deployments, namespace: "apps"}
	ofAutoscalers    = stream{Resource: kube.Autoscalers, namespace: "apps"}
	ofCRDs           = stream{Resource: crds}
	ofHelmSecrets    = stream{Resource: kube.Secrets, namespace: "apps", records: helm.Installer.Storage[0]}
	ofHelmConfigMaps = stream{Resource: kube.ConfigMaps, namespace: "apps", records: helm.Installer.Storage[1]}
)

// written returns an object of a stream's kind in the namespace apps, at a generation and a resourceVersion.
func written(s stream, name string, generation, version int) object.Object {
	metadata, _ := document.FromJSON(fmt.Appendf(nil, `{"name": %q, "namespace": "apps", "generation": %d, "resourceVersion": "%d"}`,
		name, generation, version))
	return s.Ref("apps", name).Object().Set(metadata, "metadata")
}

// resultWith returns a comparison of the release web, which has the Deployment web, with some findings.
func resultWith(head *release.Release, summary drift.Summary) result {
	o := written(ofDeployments, "web", 1, 1)
	entry := emptyEntry(web, head.Tool)
	entry.Found.Summary = summary
	return result{key: web, entry: entry, head: head, objects: map[object.ID]trackedObject{o.ID(): {Ref: o.Ref(), stamp: stampOf(o)}}}
}

// restingFollower has compared the release web, and has nothing due. It has no client, and its streams are not running.
func restingFollower(t *testing.T) *follower {
	f := newFollower(nil, Cluster{Scope: inspect.Scope{Namespace: "apps"}})
	t.Cleanup(f.queue.incoming.ShutDown)
	for _, s := range []stream{ofDeployments, ofAutoscalers, ofCRDs, ofHelmSecrets, ofHelmConfigMaps} {
		f.streams[s] = &openStream{stop: func() {}, listed: true, known: map[object.ID]change{}}
	}
	f.synced = true
	f.store(resultWith(headOf(object.Hull, release.Deployed), drift.Summary{}))
	f.queue.due.Clear()
	return f
}

func TestNewsBecomesTasks(t *testing.T) {
	changed := func(o object.Object) func(listener) { return func(l listener) { l.Changed(o) } }
	listed := func(objects ...object.Object) func(listener) { return func(l listener) { l.Listed(objects) } }
	compared := written(ofDeployments, "web", 1, 1)
	record := written(ofHelmSecrets, "sh.helm.release.v1.shop.v1", 0, 1).SetText("shop", "metadata", "labels", "name")
	compareWeb := []task{{compareOne, web}}
	for _, c := range []struct {
		about  string
		stream stream
		say    func(listener)
		want   []task
		health int
	}{
		{"what was compared", ofDeployments, changed(compared), nil, 0},
		{"an edit", ofDeployments, changed(written(ofDeployments, "web", 2, 2)), compareWeb, 0},
		{"a new label", ofDeployments, changed(compared.SetText("a", "metadata", "labels", "team")), compareWeb, 0},
		{"a new status", ofDeployments, changed(written(ofDeployments, "web", 1, 2)), nil, 1},
		{"a deletion", ofDeployments, func(l listener) { l.Deleted(compared) }, compareWeb, 0},
		{"another object", ofDeployments, changed(written(ofDeployments, "other", 2, 2)), nil, 0},
		{"a list that has it", ofDeployments, listed(compared), nil, 0},
		{"a list that lacks it", ofDeployments, listed(), compareWeb, 0},
		{"a list of another kind", ofAutoscalers, listed(), nil, 0},
		{"an autoscaler in its namespace", ofAutoscalers, changed(written(ofAutoscalers, "any", 1, 1)), compareWeb, 0},
		{"a record", ofHelmSecrets, changed(record), []task{{compareOne, Key{Namespace: "apps", Name: "shop"}}}, 0},
		{"a CRD", ofCRDs, changed(written(ofCRDs, "gauges.example", 1, 1)), []task{{kind: discoverKinds}}, 0},
	} {
		f := restingFollower(t)
		c.say(listener{stream: c.stream, inbox: &f.inbox})
		f.readNews(f.inbox.take())
		if health := f.releases[web].statusChanged.Len(); !f.queue.due.Equal(sets.New(c.want...)) || health != c.health {
			t.Errorf("%s: due are %v, and the health of %d; want %v, and %d", c.about, f.queue.due, health, c.want, c.health)
		}
	}
}

func TestRecordThatAListLacksIsGone(t *testing.T) {
	f := restingFollower(t)
	l := listener{stream: ofHelmSecrets, inbox: &f.inbox}
	l.Changed(written(ofHelmSecrets, "sh.helm.release.v1.web.v1", 0, 1).SetText("web", "metadata", "labels", "name"))
	f.readNews(f.inbox.take())
	f.queue.due.Clear()

	l.Listed(nil)
	f.readNews(f.inbox.take())
	if due := f.queue.keys(compareOne); !slices.Equal(due, []Key{web}) || len(f.streams[ofHelmSecrets].known) > 0 {
		t.Errorf("due are %v, and known %v", due, f.streams[ofHelmSecrets].known)
	}
}

func TestWhichStreamsMayFail(t *testing.T) {
	forbidden := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
	for _, c := range []struct {
		stream          stream
		err             error
		stale, reported bool
	}{
		{ofHelmSecrets, forbidden, true, false},
		{ofHelmConfigMaps, forbidden, false, false},
		{ofCRDs, forbidden, false, false},
		{ofAutoscalers, forbidden, false, false},
		{ofDeployments, forbidden, false, true},
		{ofDeployments, errors.New("connection refused"), true, false},
	} {
		f := restingFollower(t)
		f.readConnection(c.stream, c.err)
		if stale, lines := f.brokenStream(), f.unwatchedKinds(); (stale != nil) != c.stale || (lines != nil) != c.reported {
			t.Errorf("%s fail with %q: stale for %v, and the report says %q", c.stream.Plural, c.err, stale, lines)
		}
	}
}

func TestFindingsStayWhileARunIsUnderWay(t *testing.T) {
	f := restingFollower(t)
	f.store(resultWith(headOf(object.Hull, release.Deployed), drift.Summary{ClusterDrift: 1}))
	f.store(resultWith(locked(headOf(object.Hull, release.Deployed, release.Pending)), drift.Summary{ClusterDrift: 7}))
	if got := f.releases[web]; !got.entry.Busy || got.entry.Found.Summary.ClusterDrift != 1 || got.recheckAt.IsZero() {
		t.Errorf("during the run: %+v, with a recheck at %v", got.entry, got.recheckAt)
	}

	torn := resultWith(headOf(object.Hull, release.Deployed), drift.Summary{ClusterDrift: 7})
	torn.recordChanged = true
	f.store(torn)
	if got := f.releases[web]; got.entry.Found.Summary.ClusterDrift != 1 || got.recheckAt.IsZero() {
		t.Errorf("after a comparison that the run overlapped: %+v, with a recheck at %v", got.entry, got.recheckAt)
	}

	f.store(resultWith(headOf(object.Hull, release.Superseded, release.Deployed), drift.Summary{}))
	if got := f.releases[web]; got.entry.Busy || got.entry.Found.Summary.Any() || !got.recheckAt.IsZero() {
		t.Errorf("after the run: %+v, with a recheck at %v", got.entry, got.recheckAt)
	}

	f.store(result{key: web})
	if len(f.releases) > 0 {
		t.Errorf("after the uninstall, %v is left", f.releases)
	}
}

func TestRecheckCountsOnlyAtItsTime(t *testing.T) {
	for about, c := range map[string]struct {
		at   time.Time
		want []Key
	}{
		"cancelled": {time.Time{}, nil},
		"put off":   {time.Now().Add(time.Hour), nil},
		"due":       {time.Now().Add(-time.Hour), []Key{web}},
	} {
		f := restingFollower(t)
		f.releases[web].recheckAt = c.at
		f.queue.due.Insert(task{recheckOne, web}, task{recheckOne, Key{Name: "gone"}})
		f.queueComparisons()
		if got := f.queue.keys(compareOne); !slices.Equal(got, c.want) || f.queue.keys(recheckOne) != nil {
			t.Errorf("%s: due are %v", about, f.queue.due)
		}
	}
}

func TestUnreadableReleaseBacksOff(t *testing.T) {
	f := restingFollower(t)
	head := headOf(object.Hull, release.Deployed)
	f.store(resultWith(head, drift.Summary{Unknown: 1}))
	f.store(resultWith(head, drift.Summary{Unknown: 1}))
	if failures := f.backOff.NumRequeues(web); failures != 2 || f.releases[web].recheckAt.IsZero() {
		t.Errorf("%d failures are counted, with a recheck at %v", failures, f.releases[web].recheckAt)
	}
	f.store(resultWith(head, drift.Summary{}))
	if failures := f.backOff.NumRequeues(web); failures != 0 {
		t.Errorf("%d failures are counted after a good read", failures)
	}
}
