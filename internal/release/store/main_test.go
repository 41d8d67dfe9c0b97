package store

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sandbox"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Main(m)) }

const shortLease = time.Second

// site is a namespace for a release named web. What goes through flaky passes the proxy.
type site struct {
	*testing.T
	namespace     string
	direct, flaky Store
	proxy         *sandbox.Proxy
}

func newSite(t *testing.T) *site {
	cluster := sandbox.Shared(t)
	t.Parallel()
	s := &site{T: t, namespace: cluster.Namespace(t)}
	var err error
	s.proxy, err = cluster.Proxy()
	s.must(err)
	t.Cleanup(s.proxy.Close)
	store := func(config *rest.Config) Store {
		client, err := kube.New(config)
		s.must(err)
		return Store{Client: client}
	}
	s.direct, s.flaky = store(cluster.Config), store(s.proxy.Config)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) fails(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got error %v, want %v", err, want)
	}
}

func (s *site) head() *release.Release {
	s.Helper()
	r, err := s.direct.Get(s.Context(), s.namespace, "web")
	s.must(err)
	return r
}

// lock waits for the release to be free, and locks it.
func (s *site) lock(store Store, holder string, lease time.Duration) *Writer {
	s.Helper()
	r, err := store.AwaitFree(s.Context(), s.namespace, "web", time.Minute, func(release.Lock) {})
	s.must(err)
	w, err := store.Lock(s.Context(), r, holder, release.Upgrade, lease)
	s.must(err)
	s.Cleanup(w.Abandon)
	return w
}

func (s *site) record(w *Writer, status release.Status, content release.Content) release.Revision {
	s.Helper()
	blob, err := w.Put(s.Context(), content)
	s.must(err)
	revision := release.Revision{Number: w.Release().NextNumber(), Status: status, Content: blob}
	s.must(w.Update(s.Context(), func(r *release.Release) { r.Append(revision, 0) }))
	return revision
}

// decode fetches the records together, and fills each one in.
func (s *site) decode(records []*release.Record, memoryLimit int64) {
	s.Helper()
	fetched, err := s.direct.Fetch(s.Context(), s.namespace, records)
	s.must(err)
	fetched.MemoryLimit = memoryLimit
	for _, record := range records {
		fetched.Decode(record)
	}
}

func (s *site) secrets() []object.Object {
	s.Helper()
	secrets, err := s.direct.Client.List(s.Context(), kube.Secrets, kube.Query{Namespace: s.namespace})
	s.must(err)
	return secrets
}

func (s *site) wantSecrets(want int) {
	s.Helper()
	if got := object.Refs(s.secrets()); len(got) != want {
		s.Fatalf("the namespace holds %v, want %d Secrets", got, want)
	}
}

func (s *site) wantCorrupt(err error, text string) {
	s.Helper()
	if _, ok := errors.AsType[*release.CorruptError](err); !ok || !strings.Contains(err.Error(), text) {
		s.Errorf("got error %v, want a CorruptError with %q", err, text)
	}
}

func unchanged(*release.Release) {}

// cutEveryOtherWrite lets only the repeat of each write through.
func cutEveryOtherWrite() sandbox.Hook {
	var writes atomic.Int32
	return func(r sandbox.Request) sandbox.Fault { return sandbox.Fault{Cut: r.IsWrite() && writes.Add(1)%2 == 1} }
}

func refuseRenewals(r sandbox.Request) sandbox.Fault {
	if r.Method == http.MethodPut {
		return sandbox.Fault{Status: http.StatusForbidden}
	}
	return sandbox.Fault{}
}
