package inspect

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/sys/parallel"
)

// Session is one attempt at a workflow, with what it has learnt of the cluster and of secrets.
// It is cheap to copy, and the copies that its methods return share what they do not replace.
type Session struct {
	Client *kube.Client
	// Masker is for one release. A workflow over many gives each its own, with ForRelease.
	Masker *mask.Masker

	inspector *Inspector
	// said has the messages that the observer was given, so that none is repeated when a workflow starts over.
	said *sync.Map
	// driverObjects caches the lists of listDriverKind.
	driverObjects *parallel.Memo[driverKind, driverList]
	// neighbours are the other releases, or whole namespaces, whose secrets Masker has learnt.
	neighbours *parallel.Memo[Target, struct{}]
	// missed has the ref of each lookup that has found nothing.
	missed *sync.Map
}

// ErrStartOver is returned by a workflow that has itself changed what it was planning from. Perform then runs it again.
var ErrStartOver = errors.New("the cluster changed while the run was planned")

// Perform runs a workflow, and runs it again for as long as another writer gets in between, up to ten times.
// It masks every known secret in the error.
func Perform[T any](ctx context.Context, inspector *Inspector, workflow func(context.Context, *Session) (T, error)) (T, error) {
	const maxAttempts = 10
	shared := &Session{inspector: inspector, said: &sync.Map{}, driverObjects: &parallel.Memo[driverKind, driverList]{}}
	shared = shared.ForRelease()
	ctx = kube.WithWarnings(ctx, func(text string) { shared.Warn("%s", text) })
	for attempt := 1; ; attempt++ {
		client := inspector.Client.WithEmptyDiscovery()
		if inspector.KeepsDiscovery {
			client = inspector.Client.WithDiscoveryCopy()
		}
		result, err := workflow(ctx, shared.With(client))
		if attempt == maxAttempts || !startsOver(err, attempt) {
			return result, inspector.Offer.Wrap(shared.Masker.Error(err))
		}
	}
}

// startsOver reports whether an error means that the release changed during the attempt.
func startsOver(err error, attempt int) bool {
	// A writer may have replaced a part of the record after its head was read. If it is missing again, it is lost.
	if attempt == 1 && errors.Is(err, store.ErrPartMissing) {
		return true
	}
	return errors.Is(err, ErrStartOver) || errors.Is(err, store.ErrChanged)
}

// With returns the session on another client.
func (s *Session) With(client *kube.Client) *Session {
	other := *s
	other.Client = client
	return &other
}

// ForRelease returns the session with a new masker, so that one release's secrets hide nothing in another's findings.
func (s *Session) ForRelease() *Session {
	return s.WithMasker(&mask.Masker{ShowSecrets: s.inspector.ShowSecrets})
}

// WithMasker returns the session with a release's existing masker.
func (s *Session) WithMasker(m *mask.Masker) *Session {
	other := *s
	other.Masker = m
	other.neighbours = &parallel.Memo[Target, struct{}]{}
	other.missed = &sync.Map{}
	return &other
}

// WithHealthRules returns the session with other rules than the Inspector's, for a caller whose policy changes while it runs.
func (s *Session) WithHealthRules(rules ready.Rules) *Session {
	inspector := *s.inspector
	inspector.Health = rules
	other := *s
	other.inspector = &inspector
	return &other
}

// quiet returns a session whose messages go nowhere.
func (s *Session) quiet() *Session {
	inspector := *s.inspector
	inspector.Observer = Silent{}
	other := *s
	other.inspector = &inspector
	other.said = &sync.Map{}
	return &other
}

// Store returns hull's own records.
func (s *Session) Store() store.Store { return store.Store{Client: s.Client} }

// WhileDiscovering calls read, and runs the discovery of the cluster's APIs meanwhile, which saves a round trip.
func (s *Session) WhileDiscovering(ctx context.Context, read func() error) error {
	return parallel.All(func() error { return s.Client.Discover(ctx) }, read)
}

// Warn gives the observer a warning. Like Note and Advise, it masks secrets, and says each text only once.
func (s *Session) Warn(format string, args ...any) {
	s.say(s.inspector.Observer.Warn, fmt.Sprintf(format, args...))
}

// WarnEach warns of each error.
func (s *Session) WarnEach(warnings []error) {
	for _, warning := range warnings {
		s.Warn("%v", warning)
	}
}

// Note reports progress.
func (s *Session) Note(format string, args ...any) {
	s.say(s.inspector.Observer.Note, fmt.Sprintf(format, args...))
}

// Advise reports something that the user can change.
func (s *Session) Advise(topic Topic, format string, args ...any) {
	s.say(func(text string) { s.inspector.Observer.Advise(topic, text) }, fmt.Sprintf(format, args...))
}

func (s *Session) say(tell func(string), text string) {
	_, repeated := s.said.LoadOrStore(text, true)
	if !repeated {
		tell(s.Masker.Text(text))
	}
}

// Waiting reports the progress of a wait. It masks the messages in place.
func (s *Session) Waiting(progress ready.Progress) {
	for i, health := range progress.Pending {
		progress.Pending[i] = health.Masked(s.Masker)
	}
	s.inspector.Observer.Waiting(progress)
}

// Show passes on a log, which has been masked already.
func (s *Session) Show(log release.Log) { s.inspector.Observer.Show(log) }
