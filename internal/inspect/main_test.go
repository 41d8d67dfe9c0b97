package inspect

import (
	"os"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/sandbox"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Main(m)) }

// site sets releases up on the sandbox's API server. The inspector reads through the proxy, which counts its requests.
type site struct {
	*testing.T
	cluster   *sandbox.Cluster
	client    *kube.Client
	proxy     *sandbox.Proxy
	inspector Inspector
}

func newSite(t *testing.T) *site {
	s := &site{T: t, cluster: sandbox.Shared(t)}
	var err error
	s.client, err = kube.New(s.cluster.Config)
	s.must(err)
	s.proxy, err = s.cluster.Proxy()
	s.must(err)
	t.Cleanup(s.proxy.Close)
	proxied, err := kube.New(s.proxy.Config)
	s.must(err)
	s.inspector = Inspector{Client: proxied, Observer: Silent{}}
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// install gives a release one ConfigMap of its own name, with the level "info", and a record of hull's or of Helm's.
func (s *site) install(owner object.Owner, notes string) {
	s.Helper()
	ctx, options := s.Context(), kube.WriteOptions{Manager: owner.Tool}
	manifest := kube.ConfigMaps.Ref(owner.Namespace, owner.Name).Object().SetText("info", "data", "level")
	_, err := s.client.Apply(ctx, owner.Mark(manifest), options)
	s.must(err)
	content := release.Content{Objects: []object.Object{manifest}, Notes: notes}
	revision := release.Revision{Number: 1, Status: release.Deployed, Action: release.Install}

	if owner.Tool == object.Helm {
		head := &release.Release{Owner: owner, Revisions: []release.Revision{revision}}
		records := helm.Store{Client: s.client}
		s.must(records.Export(ctx, head, []*release.Record{{Release: head, Revision: revision, Content: content}}, options))
		s.must(records.Reveal(ctx, owner.Namespace, owner.Name))
		return
	}
	records := store.Store{Client: s.client}
	head, err := records.Get(ctx, owner.Namespace, owner.Name)
	s.must(err)
	writer, err := records.Lock(ctx, head, "the test", release.Install, store.DefaultLease)
	s.must(err)
	revision.Content, err = writer.Put(ctx, content)
	s.must(err)
	s.must(writer.Unlock(ctx, func(head *release.Release) { head.Append(revision, 0) }))
}

// edit changes the level in a release's ConfigMap, as a person would.
func (s *site) edit(owner object.Owner) {
	s.Helper()
	level := []kube.Assignment{{Pointer: "/data/level", Value: document.NewString("debug")}}
	byHand := kube.WriteOptions{Manager: object.Tool{Name: "kubectl-edit"}}
	_, err := s.client.Patch(s.Context(), kube.ConfigMaps.Ref(owner.Namespace, owner.Name), level, byHand)
	s.must(err)
}
