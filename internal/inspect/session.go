package inspect

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/sys/parallel"
)

// Session is one pass through a workflow, with what it has learnt of the cluster and of secrets.
type Session struct {
	Client *kube.Client
	// Masker is for one release. A pass over many gives each a session of its own.
	Masker *mask.Masker

	inspector *Inspector
	// said keeps a message from being repeated when a pass starts over.
	said *sync.Map
	k3s  *k3sCharts
	// neighbours are the other releases, or whole namespaces, whose secrets Masker has been taught.
	neighbours *parallel.Memo[Target, struct{}]
}

// ErrStartOver ends a pass that has changed what it was planning from.
var ErrStartOver = errors.New("the cluster changed while the run was planned")

// Perform makes passes until one is not overtaken by another writer. Its error holds no known secret.
func Perform[T any](ctx context.Context, inspector *Inspector, pass func(context.Context, *Session) (T, error)) (T, error) {
	const maxPasses = 10
	shared := (&Session{inspector: inspector, said: &sync.Map{}, k3s: &k3sCharts{}}).ForRelease()
	ctx = kube.WithWarnings(ctx, func(text string) { shared.Warn("%s", text) })
	for n := 1; ; n++ {
		client := inspector.Client.Fresh()
		if inspector.KeepsDiscovery {
			client = inspector.Client.Informed()
		}
		result, err := pass(ctx, shared.With(client))
		// A part that is still missing the second time was not replaced, but lost.
		partReplaced := errors.Is(err, store.ErrPartMissing) && n == 1
		overtaken := partReplaced || errors.Is(err, ErrStartOver) || errors.Is(err, store.ErrChanged)
		if !overtaken || n == maxPasses {
			return result, inspector.Offer.Wrap(shared.Masker.Error(err))
		}
	}
}

// With returns the session on another client.
func (s *Session) With(client *kube.Client) *Session {
	other := *s
	other.Client = client
	return &other
}

// ForRelease returns the session with a new masker, so that one release's secrets hide nothing of another's.
func (s *Session) ForRelease() *Session {
	return s.WithMasker(&mask.Masker{Lifted: s.inspector.ShowSecrets})
}

// WithMasker returns the session for the release that a masker serves.
func (s *Session) WithMasker(m *mask.Masker) *Session {
	other := *s
	other.Masker, other.neighbours = m, &parallel.Memo[Target, struct{}]{}
	return &other
}

// Store returns hull's own records.
func (s *Session) Store() store.Store { return store.Store{Client: s.Client} }

// Warn gives the observer a warning, once, and without secrets. So do Note and Advise.
func (s *Session) Warn(format string, args ...any) {
	s.say(s.inspector.Observer.Warn, fmt.Sprintf(format, args...))
}

// WarnEach warns of each error.
func (s *Session) WarnEach(warnings []error) {
	for _, warning := range warnings {
		s.Warn("%v", warning)
	}
}

// Note tells of progress.
func (s *Session) Note(format string, args ...any) {
	s.say(s.inspector.Observer.Note, fmt.Sprintf(format, args...))
}

// Advise tells of something that the user can change.
func (s *Session) Advise(topic Topic, format string, args ...any) {
	s.say(func(text string) { s.inspector.Observer.Advise(topic, text) }, fmt.Sprintf(format, args...))
}

func (s *Session) say(tell func(string), text string) {
	if _, repeated := s.said.LoadOrStore(text, true); !repeated {
		tell(s.Masker.Text(text))
	}
}

// Waiting tells the observer how a wait stands.
func (s *Session) Waiting(progress ready.Progress) {
	for i, health := range progress.Pending {
		progress.Pending[i].Message = s.Masker.Text(health.Message)
	}
	s.inspector.Observer.Waiting(progress)
}

// WhileDiscovering reads something, and learns the cluster's APIs meanwhile.
func (s *Session) WhileDiscovering(ctx context.Context, read func() error) error {
	return parallel.All(func() error { return s.Client.Discover(ctx) }, read)
}
