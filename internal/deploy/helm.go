package deploy

import (
	"context"
	"fmt"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/helmrelease"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/schema"
)

// ManagedByHelmError refuses a change to a release that is Helm's.
type ManagedByHelmError struct {
	object.Owner
}

func (e *ManagedByHelmError) Error() string {
	return fmt.Sprintf("release %s in namespace %s is managed by Helm", e.Name, e.Namespace)
}

func (r *run) helm() helmrelease.Store {
	return helmrelease.Store{Client: r.client, Cached: r.CachedHelm}
}

// helmHead returns nil if Helm has no such release.
func (r *run) helmHead(ctx context.Context, target Target) (*release.Release, error) {
	found, err := r.helm().List(ctx, helmrelease.Query{Namespace: target.Namespace, Name: target.Name, History: r.wholeHistory})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// heads lists the releases of both tools. Records that cannot be read are returned apart.
func (r *run) heads(ctx context.Context, namespace, name string) (heads []*release.Release, unreadable []error, err error) {
	var helms []*release.Release
	err = parallel.All(
		func() (err error) {
			heads, unreadable, err = r.store().List(ctx, namespace, name)
			return err
		},
		func() (err error) {
			if !r.onlyOwn {
				helms, err = r.helm().List(ctx, helmrelease.Query{Namespace: namespace, Name: name, History: r.wholeHistory})
			}
			return err
		})
	if err != nil {
		return nil, nil, err
	}
	own := map[Target]bool{}
	for _, head := range heads {
		own[Target{Namespace: head.Namespace, Name: head.Name}] = true
	}
	for _, head := range helms {
		// Both have a record while an adoption is half done, or if Helm kept the history of a release that it uninstalled.
		if !own[Target{Namespace: head.Namespace, Name: head.Name}] {
			heads = append(heads, head)
		} else if head.Deployed() != nil {
			r.warn("Helm also has a release %s in namespace %s", head.Name, head.Namespace)
		}
	}
	release.Sort(heads)
	return heads, unreadable, nil
}

// placeHelms gives the objects of one of Helm's records the namespaces that Helm gave them as it applied them.
func (r *run) placeHelms(ctx context.Context, record *release.Record) error {
	content := &record.Content
	for _, objects := range content.Lists() {
		err := r.place(ctx, objects, record.Release.Namespace, func(o object.Object, _ error) (bool, error) {
			return !schema.ClusterScoped(o.APIVersion(), o.Kind()), nil
		})
		if err != nil {
			return err
		}
	}
	content.Objects = helmrelease.Distinct(content.Objects)
	for _, o := range content.Objects {
		content.Holdings = append(content.Holdings, release.Holding{Ref: o.Ref()})
	}
	return nil
}

// warnRewritten tells of fields that came back from a write changed again. Helm's record cannot tell that from an edit.
func (c *change) warnRewritten(written map[object.ID]apply.Written) {
	var views []drift.Views
	for _, step := range c.steps {
		if v := step.Views; written[step.Ref.ID()].Answer.Exists() {
			v.Running = written[step.Ref.ID()].Answer
			views = append(views, v)
		}
	}
	for _, resource := range drift.Compare(views, c.applier(c.client).Drift).Resources {
		for _, field := range resource.Fields {
			c.warn("%s: %s came back changed again, probably by an admission webhook, and will go on showing as drift; "+
				"leave it out with --ignore, or let hull record what admission does with hull adopt", resource.Ref, field.Path)
		}
	}
}
