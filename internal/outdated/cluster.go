package outdated

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/sys/parallel"
)

// Request says which of a cluster's releases to look at, and how.
type Request struct {
	// Namespace is empty for the whole cluster, and Names for all releases. A name may be NAMESPACE/NAME.
	Namespace string
	Names     []string
	// Sources has the sources that the user names, by NAME or NAMESPACE/NAME of the release.
	Sources map[string]string
	// Check plans each upgrade, and judges its risks by Risks.
	Check bool
	Risks risk.Options
}

// InCluster looks at the releases of hull and of Helm. If some records cannot be read, it returns the others' report with the error.
func InCluster(ctx context.Context, d deploy.Deployer, catalog *Catalog, request Request) (*Report, error) {
	heads, unreadable := d.List(ctx, release.Query{Namespace: request.Namespace})
	if _, corrupt := errors.AsType[*release.CorruptError](unreadable); unreadable != nil && !corrupt {
		return nil, unreadable
	}
	heads, err := request.choose(heads)
	if err != nil {
		return nil, errors.Join(err, unreadable)
	}
	repositories, err := catalog.Finder.Repositories()
	if err != nil {
		return nil, err
	}
	// Nothing is written, so the releases can share what is known of the cluster.
	d.KeepsDiscovery, d.Indexes = true, &inspect.Indexes{}
	if err := d.Client.Discover(ctx); err != nil {
		return nil, err
	}

	run := clusterRun{Request: request, deployer: d, catalog: catalog, repositories: repositories}
	rows := make([]Release, len(heads))
	_ = parallel.Each(heads, func(i int, head *release.Release) error {
		rows[i] = run.look(ctx, head)
		return nil
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	report := NewReport(rows)
	report.Unanswered = catalog.Unanswered()
	return &report, unreadable
}

// choose returns the releases that are installed and asked for. It refuses a name that fits none, since that may be a typing mistake.
func (r Request) choose(heads []*release.Release) ([]*release.Release, error) {
	heads = slices.DeleteFunc(heads, func(head *release.Release) bool {
		return head.Newest() == nil || head.Newest().Status == release.Uninstalled
	})
	for _, name := range slices.Concat(r.Names, slices.Sorted(maps.Keys(r.Sources))) {
		if !slices.ContainsFunc(heads, func(head *release.Release) bool { return isNamed(head, name) }) {
			return nil, fmt.Errorf("there is no release %s in %s", name, placeOf(r.Namespace))
		}
	}
	if len(r.Names) == 0 {
		return heads, nil
	}
	return slices.DeleteFunc(heads, func(head *release.Release) bool {
		return !slices.ContainsFunc(r.Names, func(name string) bool { return isNamed(head, name) })
	}), nil
}

func isNamed(head *release.Release, name string) bool {
	return strings.TrimPrefix(name, head.Namespace+"/") == head.Name
}

func placeOf(namespace string) string {
	if namespace == "" {
		return "any namespace"
	}
	return "namespace " + namespace
}

// clusterRun is what the releases of one call of InCluster share.
type clusterRun struct {
	Request
	deployer     deploy.Deployer
	catalog      *Catalog
	repositories []registry.Repository
}

// installed is one release in the course of a run.
type installed struct {
	clusterRun
	row    *Release
	target inspect.Target
	pkg    release.Package
	// byHelm says that Helm rendered the revision. It does not record a post-renderer, as hull does in postRenderer.
	byHelm       bool
	postRenderer string
}

func (run clusterRun) look(ctx context.Context, head *release.Release) Release {
	revision := cmp.Or(head.Deployed(), head.Newest())
	pkg := revision.Package
	row := Release{Name: head.Name, Namespace: head.Namespace, Package: pkg.Name, Current: pkg.Version}
	one := installed{
		clusterRun: run, row: &row, target: inspect.Target{Namespace: head.Namespace, Name: head.Name}, pkg: pkg,
		byHelm: head.Tool == object.Helm || revision.Number <= head.Adopted,
	}
	if err := one.look(ctx); err != nil {
		row.Fail(err)
	}
	return row
}

func (r *installed) look(ctx context.Context) error {
	if err := r.readRecord(ctx); err != nil {
		return err
	}
	from, err := r.findSource(ctx)
	if from != (Source{}) {
		r.row.SetSource(from)
	}
	r.row.NeedsSource = isNoSource(err) && !r.pkg.Manifests
	if err != nil {
		return err
	}
	versions, err := r.catalog.Versions(ctx, from)
	if err != nil {
		return err
	}
	if err := r.row.Compare(versions); err != nil {
		return err
	}
	if r.Check && r.row.Status == Outdated {
		r.check(ctx, from)
	}
	return nil
}

// withRecord calls use with the release's deployed revision or, if there is none, its newest.
func (r *installed) withRecord(ctx context.Context, use func(*inspect.Session, *release.Record) error) error {
	_, err := inspect.Perform(ctx, &r.deployer.Inspector, func(ctx context.Context, s *inspect.Session) (struct{}, error) {
		head, err := s.Find(ctx, r.target)
		if err != nil {
			return struct{}{}, err
		}
		record, err := s.Load(ctx, head, *cmp.Or(head.Deployed(), head.Newest()))
		if err != nil {
			return struct{}{}, err
		}
		return struct{}{}, use(s, record)
	})
	return err
}

// readRecord finds out who else has a hand in the release.
func (r *installed) readRecord(ctx context.Context) error {
	defer takeSlot()()
	return r.withRecord(ctx, func(s *inspect.Session, record *release.Record) error {
		r.postRenderer = record.Content.Inputs.PostRenderer
		if driver := s.Driver(ctx, record, nil); driver.Name != "" {
			r.row.DrivenBy = driver.Name
			r.row.Notes = append(r.row.Notes, driver.Title+" drives this release, so change its version there")
		}
		takeover, _ := s.Takeover(ctx, record) // Someone who may read only the records still gets the versions.
		if takeover != nil {
			return &noSourceError{takeover.String() + ", so the record no longer says which version runs"}
		}
		return nil
	})
}

func (r *installed) findSource(ctx context.Context) (Source, error) {
	s := search{catalog: r.catalog, repositories: r.repositories, pkg: r.pkg}
	s.note = func(text string) { r.row.Notes = append(r.row.Notes, text) }
	s.matches = func(src source.Source) (same bool, err error) {
		err = r.withRecord(ctx, func(s *inspect.Session, record *release.Record) (err error) {
			same, err = s.Matches(ctx, record, src)
			return err
		})
		return same, err
	}
	if named := cmp.Or(r.Sources[r.target.Namespace+"/"+r.target.Name], r.Sources[r.target.Name]); named != "" {
		return s.named(ctx, named)
	}
	return s.source(ctx)
}

// check plans the newest version with the values on record.
func (r *installed) check(ctx context.Context, from Source) {
	if err := r.catalog.CheckTrust(r.pkg); err != nil {
		r.row.CannotCheck(err)
		return
	}
	err := r.catalog.With(ctx, from, *r.row.Latest, func(src source.Source) error {
		r.row.Plan(ctx, r.deployer, r.upgradeTo(src))
		return nil
	})
	switch {
	case err != nil:
		r.row.CannotCheck(err)
	case r.row.Status == Unchecked:
	case r.postRenderer != "":
		r.row.withoutPostRenderer(r.postRenderer)
	case r.byHelm && slices.ContainsFunc(r.row.Risks, isOfChange):
		r.row.doubt(r.risksOfDeployed(ctx, from))
	}
}

func (r *installed) upgradeTo(src source.Source) deploy.Request {
	return deploy.Request{
		Target: r.target, Source: src, Values: inspect.Values{PostRenderer: new("")}, Options: deploy.Options{Risks: r.Risks},
	}
}

// risksOfDeployed plans the deployed version again. If that fails, it finds none, and so the upgrade's risks stand.
func (r *installed) risksOfDeployed(ctx context.Context, from Source) []risk.Risk {
	var again Release
	versions, _ := r.catalog.Versions(ctx, from)
	if version := spelling(r.pkg.Version, versions); version != "" {
		_ = r.catalog.With(ctx, from, version, func(src source.Source) error {
			again.Plan(ctx, r.deployer, r.upgradeTo(src))
			return nil
		})
	}
	return again.Risks
}
