package stack

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/outdated"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/sys/parallel"
)

// Outdated finds the releases whose chart has a newer version than the file asks for. With check it also plans
// each such version with the file's values. timeout is for one answer of a repository.
//
// It runs none of the file's hooks, since even one for the event prepare may write.
func (s *Runner) Outdated(ctx context.Context, check bool, timeout time.Duration) (*outdated.Report, error) {
	chosen, err := s.Chosen()
	if err != nil {
		return nil, err
	}
	chosen = filter(chosen, (*helmfile.Release).Wanted)
	run := &outdatedRun{Runner: s, check: check, timeout: timeout}
	rows := make([]outdated.Release, len(chosen))
	_ = parallel.Each(chosen, func(i int, r *helmfile.Release) error {
		rows[i] = outdated.Release{Name: r.Name, Namespace: r.Namespace, Context: r.Context()}
		if err := run.look(ctx, r, &rows[i]); err != nil {
			rows[i].Fail(err)
		}
		return nil
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return new(outdated.NewReport(rows)), nil
}

// outdatedRun is what the releases of one call of Outdated share.
type outdatedRun struct {
	*Runner
	check   bool
	timeout time.Duration

	catalogs   parallel.Memo[access, *outdated.Catalog]
	namespaces parallel.Memo[helmfile.Place, namespaceContent]
	warned     sync.Map
}

// namespaceContent is a namespace's releases. Both fields are empty if its cluster cannot be reached.
type namespaceContent struct {
	name  string
	heads []*release.Release
}

func (run *outdatedRun) look(ctx context.Context, r *helmfile.Release, row *outdated.Release) error {
	namespace := run.namespaceOf(ctx, r)
	deployed := namespace.deployed(r.Name)
	row.Namespace = cmp.Or(r.Namespace, namespace.name)
	row.Package, row.Current, row.Deployed = deployed.Name, r.Version, deployed.Version
	defer func() {
		row.Current = cmp.Or(row.Current, row.Deployed)
		if row.Deployed == row.Current {
			row.Deployed = ""
		}
	}()

	address, err := r.Address()
	if err != nil {
		return err
	}
	if address.Path != "" {
		row.Current = "" // helmfile takes a local chart whatever its version.
		row.Explain(outdated.Local, "its chart is local: "+r.Chart)
		return nil
	}
	catalog := run.catalogFor(chartKeyOf(r, address, run.Keyring).access)
	from, tagged, err := sourceOf(catalog, address)
	if err != nil {
		return err
	}
	row.SetSource(from)
	row.Package = cmp.Or(from.Name, path.Base(from.Address))
	pin := outdated.Pin{Version: cmp.Or(tagged, r.Version), Prereleases: helmfile.On(r.Devel)}
	if deployed.Name == row.Package {
		pin.Deployed = deployed.Version
	}
	if !pin.IsExact() {
		row.Constraint, row.Current = cmp.Or(pin.Version, "*"), ""
	}

	versions, err := catalog.Versions(ctx, from)
	if err != nil {
		return err
	}
	if row.Current, err = pin.Current(versions); err != nil {
		return err
	}
	if err := row.Compare(versions); err != nil {
		return err
	}
	if !run.check || row.Status != outdated.Outdated {
		return nil
	}
	err = catalog.CheckTrust(deployed)
	if err == nil {
		err = catalog.With(ctx, from, *row.Latest, func(chart source.Source) error { return run.plan(ctx, r, chart, row) })
	}
	if err != nil {
		row.CannotCheck(err)
	}
	return nil
}

// sourceOf returns where the versions of a remote chart are, and the tag or digest in its address.
func sourceOf(catalog *outdated.Catalog, address helmfile.Address) (from outdated.Source, tagged string, err error) {
	repository, chart := address.Repository, address.Name
	switch {
	case registry.IsOCI(repository.URL):
		chart = strings.TrimSuffix(repository.URL, "/") + "/" + chart
	case registry.IsGit(repository.URL):
		chart = repository.URL
	case repository.URL != "":
		return outdated.SourceAt(repository.URL, repository.Name, chart), "", nil
	}
	if registry.IsOCI(chart) {
		untagged, version := registry.SplitTag(chart)
		tagged = cmp.Or(version, strings.TrimLeft(strings.TrimPrefix(chart, untagged), ":@"))
	}
	from, err = catalog.Locate(chart, "")
	return from, tagged, err
}

func (run *outdatedRun) catalogFor(a access) *outdated.Catalog {
	catalog, _ := run.catalogs.Get(a, func() (*outdated.Catalog, error) {
		return &outdated.Catalog{Finder: run.finderFor(a), Timeout: run.timeout}, nil
	})
	return catalog
}

// namespaceOf reads a release's namespace, once for all that are in it. The file alone
// says what is outdated, so a cluster that cannot be reached is only a warning.
func (run *outdatedRun) namespaceOf(ctx context.Context, r *helmfile.Release) namespaceContent {
	place := helmfile.Place{Context: r.Context(), Namespace: r.Namespace}
	content, _ := run.namespaces.Get(place, func() (content namespaceContent, _ error) {
		cluster, err := run.cluster(ctx, place.Context)
		if err == nil {
			content.name = cmp.Or(place.Namespace, cluster.Namespace)
			content.heads, err = cluster.List(ctx, release.Query{Namespace: content.name})
		}
		if err != nil {
			run.warnOnce(fmt.Sprintf("cannot tell what is deployed: %v", err))
		}
		return content, nil
	})
	return content
}

func (run *outdatedRun) warnOnce(text string) {
	if _, repeated := run.warned.LoadOrStore(text, true); !repeated {
		run.Machine.Warn(text)
	}
}

// deployed returns the package of a release's deployed revision, or the zero Package.
func (n namespaceContent) deployed(name string) release.Package {
	i := slices.IndexFunc(n.heads, func(head *release.Release) bool { return head.Name == name })
	if i < 0 || n.heads[i].Deployed() == nil {
		return release.Package{}
	}
	return n.heads[i].Deployed().Package
}

// plan plans a release as the file has it, but with another chart.
func (run *outdatedRun) plan(ctx context.Context, r *helmfile.Release, chart source.Source, row *outdated.Release) error {
	if err := run.checkStandIns(r); err != nil {
		return err
	}
	d, target, err := run.deployer(ctx, r)
	if err != nil {
		return err
	}
	options, err := run.options(r)
	if err != nil {
		return err
	}
	opened, err := run.withChart(ctx, r, chart)
	if err != nil {
		return err
	}
	if r.HasHook("prepare") {
		row.Notes = append(row.Notes, "its prepare hook was not run, so any values that it writes may be old")
	}
	row.Plan(ctx, *d, deploy.Request{Target: target, Source: opened.Source, Values: opened.Values, Options: options})
	return nil
}
