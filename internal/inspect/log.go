package inspect

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/audit"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/timeline"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/applied"
	"hull.dev/hull/internal/sys/parallel"
)

// LogRequest asks what has changed.
type LogRequest struct {
	// Target names a release or an Argo CD Application. With no name it is a namespace, or the cluster for "".
	Target
	Since   time.Time
	Options drift.Options
	// AuditLog may be nil.
	AuditLog AuditLog
}

// Log returns what has changed, from what the cluster holds. It only gets and lists.
// A record that cannot be read is an error, and the rest is still returned.
func (n *Inspector) Log(ctx context.Context, request LogRequest) (*timeline.Timeline, error) {
	material, err := Perform(ctx, n, func(ctx context.Context, s *Session) (*timeline.Material, error) {
		r := &logReader{Session: s, LogRequest: request}
		r.material.Members = map[object.Owner]timeline.Members{}
		if request.Name == "" {
			return r.readScope(ctx)
		}
		return r.readOne(ctx)
	})
	if material == nil {
		return nil, err
	}
	if request.AuditLog == nil {
		return new(material.Since(request.Since, nil)), err
	}
	var people *audit.People
	if request.Name == "" {
		people = &audit.People{Namespace: request.Namespace, Since: request.Since}
	}
	material.CoversAll = people != nil
	finder, logErr := n.finderFor(ctx, audit.NewLogOf(material.Objects(), people), request.AuditLog)
	if logErr != nil {
		return nil, logErr
	}
	return new(material.Since(request.Since, &finder)), err
}

// logReader collects the material of a timeline, from several goroutines.
type logReader struct {
	*Session
	LogRequest

	mu       sync.Mutex
	material timeline.Material
}

// readScope covers all that is in a namespace or the cluster. In an incident, a change counts whichever tool made it.
func (r *logReader) readScope(ctx context.Context) (*timeline.Material, error) {
	found, incomplete := r.driftAll(ctx, Scope{Namespace: r.Namespace, Everything: true}, r.Options, &PodLists{}, r.addMembers)
	if found == nil {
		return nil, incomplete
	}
	r.material.Drift = *found
	entries, _, err := r.index(ctx, release.Query{Namespace: r.Namespace, History: true}) // driftAll has the unreadable ones.
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e release.Entry) bool { return e.Changed.Before(r.Since) })
	const atOnce = 4
	err = parallel.Some(atOnce, entries, func(_ int, e release.Entry) error {
		head, err := e.Open(ctx)
		if head == nil {
			return err
		}
		return r.addRevisions(ctx, r.ForRelease(), head)
	})
	if err != nil {
		return nil, err
	}
	apps, err := r.applications(ctx)
	if err != nil {
		return nil, err
	}
	for _, app := range apps {
		if timeline.Concerns(app, r.Namespace) {
			r.addSyncs(app)
		}
	}
	return &r.material, incomplete
}

// readOne takes the name for a release's, and otherwise for an Application's. Either counts in the namespace before any other.
func (r *logReader) readOne(ctx context.Context) (*timeline.Material, error) {
	material, err := r.readNamed(ctx, Target{Namespace: r.Namespace, Name: r.Name})
	if IsNotFound(err) && r.Search {
		return r.readNamed(ctx, r.Target)
	}
	return material, err
}

func (r *logReader) readNamed(ctx context.Context, target Target) (*timeline.Material, error) {
	head, err := r.find(ctx, target, true)
	if IsNotFound(err) {
		return r.readApplication(ctx, target, err)
	}
	if err != nil {
		return nil, err
	}
	if head.Deployed() != nil {
		c, err := r.Gather(ctx, DriftRequest{Target: Target{Namespace: head.Namespace, Name: head.Name}, Options: r.Options})
		if err != nil {
			return nil, err
		}
		r.material.Drift = drift.NewReport(c.Findings())
		r.addMembers(c)
	}
	return &r.material, r.addRevisions(ctx, r.Session, head)
}

// readApplication is for a name that no release has. It returns notFound unless an Application has it.
func (r *logReader) readApplication(ctx context.Context, target Target, notFound error) (*timeline.Material, error) {
	apps, err := r.applications(ctx)
	if err != nil {
		return nil, err
	}
	apps = slices.DeleteFunc(apps, func(app object.Object) bool {
		inScope := target.Search || timeline.Concerns(app, r.Namespace)
		return app.Name() != r.Name || !inScope
	})
	if len(apps) == 0 {
		return nil, notFound
	}
	var groups []applied.Group
	for _, app := range apps {
		r.addSyncs(app)
		own, _ := applied.Sort(nil, []applied.Inventory{applied.InventoryOf(app)}, "", func(object.ID) bool { return false })
		groups = append(groups, own...)
	}
	all := &collector{session: r.Session, visit: r.addMembers}
	if err := r.EachGroup(ctx, groups, r.Options, &PodLists{}, all.add); err != nil {
		return nil, err
	}
	r.material.Drift = drift.NewReport(drift.Sorted(all.found)...).Covering(nil)
	return &r.material, nil
}

// applications returns none for a user who may not list them. A report of a scope says so already.
func (s *Session) applications(ctx context.Context) ([]object.Object, error) {
	kinds, _, err := s.Client.StoredKinds(ctx)
	resource, served := kinds[object.ArgoApplication]
	if !served {
		return nil, err
	}
	apps, err := s.Client.List(ctx, resource, kube.Query{})
	if kube.Fatal(err) {
		return nil, err
	}
	return apps, nil
}

// addRevisions takes a session of the release's own.
func (r *logReader) addRevisions(ctx context.Context, s *Session, head *release.Release) (failed error) {
	var loaded parallel.Memo[int, *release.Record]
	load := func(revision release.Revision) *release.Content {
		revision.Outcome = release.Blob{} // The content is enough.
		record, err := loaded.Get(revision.Number, func() (*release.Record, error) { return s.Load(ctx, head, revision) })
		if _, corrupt := errors.AsType[*release.CorruptError](err); err != nil && !corrupt {
			failed = err
		}
		if err != nil {
			return nil
		}
		return &record.Content
	}
	r.addDeploys(timeline.Revisions(head, r.Since, load, s.Masker))
	return failed
}

func (r *logReader) addSyncs(app object.Object) {
	r.material.Applications = append(r.material.Applications, app.Ref())
	r.addDeploys(timeline.Syncs(app))
}

func (r *logReader) addDeploys(entries []timeline.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.material.Deploys = append(r.material.Deploys, entries...)
}

func (r *logReader) addMembers(c Comparison) {
	masker := c.Options.Masker
	if r.AuditLog == nil {
		masker = nil // Only the paths of an audit log need it.
	} else {
		masker.Compact()
	}
	members := timeline.MembersOf(c.Views, c.Tool, masker)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.material.Members[c.Owner] = members
}
