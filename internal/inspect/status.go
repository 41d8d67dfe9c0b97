package inspect

import (
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// Status is a release, and how each object of one of its revisions is doing.
type Status struct {
	Release  *release.Release
	Revision release.Revision
	// Notes are the revision's, without its secrets.
	Notes   string
	Objects []ready.Health
}

// Healthy reports whether the release has a deployed revision, its last run has finished, and each object is ready.
func (s *Status) Healthy() bool {
	if s.Release.Deployed() == nil || s.Release.Unfinished() {
		return false
	}
	return len(s.NotReady()) == 0
}

// NotReady returns the objects that are not ready.
func (s *Status) NotReady() []ready.Health {
	return slices.DeleteFunc(slices.Clone(s.Objects), func(h ready.Health) bool { return h.State == ready.Ready })
}

// Status reads the live health of a revision's objects. Number 0 means the current one.
func (n *Inspector) Status(ctx context.Context, target Target, number int) (*Status, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) (*Status, error) {
		record, err := s.loadRevision(ctx, target, number, (*release.Release).Current)
		if err != nil {
			return nil, err
		}
		return s.status(ctx, record)
	})
}

// StatusAll is Status for each release of a namespace, or of the cluster for "".
// A record that cannot be read is an error, and the other releases are still returned.
func (n *Inspector) StatusAll(ctx context.Context, namespace string) ([]*Status, error) {
	const atOnce = 4
	return Perform(ctx, n, func(ctx context.Context, s *Session) ([]*Status, error) {
		entries, corrupt, err := s.index(ctx, release.Query{Namespace: namespace})
		if err != nil {
			return nil, err
		}
		all := make([]*Status, len(entries))
		errs := make([]error, len(entries))
		_ = parallel.Some(atOnce, entries, func(i int, e release.Entry) error {
			all[i], errs[i] = s.ForRelease().statusOf(ctx, e)
			return nil
		})
		all = slices.DeleteFunc(all, func(status *Status) bool { return status == nil })
		err = errors.Join(slices.Concat(corrupt, errs)...)
		if len(all) == 0 && err == nil {
			return nil, s.explainNoReleases(ctx, namespace, "")
		}
		return all, err
	})
}

// statusOf returns nil for a release that has been uninstalled.
func (s *Session) statusOf(ctx context.Context, e release.Entry) (*Status, error) {
	head, err := e.Open(ctx)
	if head == nil || head.Newest().Status == release.Uninstalled {
		return nil, err
	}
	record, err := s.Load(ctx, head, *head.Current())
	if err != nil {
		return nil, err
	}
	head.Read = nil // Frees the manifests.
	return s.status(ctx, record)
}

func (s *Session) status(ctx context.Context, record *release.Record) (*Status, error) {
	objects := record.Content.Objects
	readings, err := s.Client.Read(ctx, object.Refs(objects), record.Release.Tool.Selector())
	if err != nil {
		return nil, err
	}
	for _, reading := range readings { // A condition's message may quote a secret that only the running object has.
		s.Masker.LearnDocuments(reading.Object.Node)
	}
	s.maskFreeText(record.Release)
	live := &Live{readings: readings}
	if takeover := live.takeover(record); takeover != nil && record.Revision.Status == release.Deployed {
		s.Warn("%v", &OutdatedError{record.Release.Owner, takeover})
	}
	status := &Status{
		Release:  record.Release,
		Revision: *record.Release.Find(record.Revision.Number), // The head's copy is the one that has been masked.
		Notes:    s.Masker.Notes(record.Content.Notes),
		Objects:  make([]ready.Health, len(objects)),
	}
	err = parallel.Each(objects, func(i int, state object.Object) error {
		status.Objects[i] = s.Health(ctx, state, readings[state.Ref()])
		return nil
	})
	return status, err
}

// Health returns whether one object is ready. If it is not, Health reads its pods and events to say why.
func (s *Session) Health(ctx context.Context, state object.Object, reading kube.Reading) ready.Health {
	health := ready.Health{Ref: state.Ref(), State: ready.Missing}
	switch {
	case reading.Err != nil:
		health.State = ready.Unknown
		health.Message = reading.Err.Error()
	case reading.Object.Exists():
		health = s.inspector.Health.Assess(ctx, s.Client, reading.Object, ready.JobsFinished)
		if health.State != ready.Ready {
			health = ready.Explain(ctx, s.Client, reading.Object, health)
		}
	case state.Expires():
		health.State = ready.Ready
		health.Message = "has finished, and its time to live is over"
	}
	return health.Masked(s.Masker)
}
