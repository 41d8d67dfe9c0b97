package deploy

import (
	"cmp"
	"context"
	"errors"

	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/ready"
	"hull.dev/hull/internal/release"
)

// List returns the releases of a namespace, or of the cluster for "". A record
// that cannot be read is an error, and the other releases are still returned.
func (d *Deployer) List(ctx context.Context, namespace string) ([]*release.Release, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) ([]*release.Release, error) {
		heads, unreadable, err := r.heads(ctx, namespace, "")
		for _, head := range heads {
			if head.Unreadable != nil {
				unreadable = append(unreadable, &release.CorruptError{Owner: head.Owner, Err: head.Unreadable})
			}
		}
		return heads, cmp.Or(err, errors.Join(unreadable...))
	})
}

// History returns a release's head, which lists its revisions.
func (d *Deployer) History(ctx context.Context, target Target) (*release.Release, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (*release.Release, error) {
		r.wholeHistory = true
		return r.find(ctx, target)
	})
}

// Record returns a revision. Number 0 means the deployed one or, failing that, the newest.
func (d *Deployer) Record(ctx context.Context, target Target, number int) (*release.Record, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (*release.Record, error) {
		r.wholeHistory = number != 0
		head, err := r.find(ctx, target)
		if err != nil {
			return nil, err
		}
		revision := cmp.Or(head.Deployed(), head.Newest())
		if number != 0 {
			if revision = head.Find(number); revision == nil {
				return nil, noRevision(head, number)
			}
		}
		return r.load(ctx, head, *revision)
	})
}

// Status is a release, and how each object of its current revision is doing.
type Status struct {
	Release *release.Release
	Objects []ready.Health
}

// Status reads the live health of a release.
func (d *Deployer) Status(ctx context.Context, target Target) (*Status, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (*Status, error) {
		head, err := r.find(ctx, target)
		if err != nil {
			return nil, err
		}
		record, err := r.load(ctx, head, *head.Current())
		if err != nil {
			return nil, err
		}
		refs := object.Refs(record.Content.Objects)
		readings, err := r.client.Read(ctx, refs, head.Tool.Selector())
		if err != nil {
			return nil, err
		}

		status := &Status{Release: head, Objects: make([]ready.Health, len(refs))}
		return status, parallel.Each(refs, func(i int, ref object.Ref) error {
			health := ready.Health{Ref: ref, State: ready.Missing}
			if reading := readings[ref]; reading.Err != nil {
				health.State, health.Message = ready.Unknown, reading.Err.Error()
			} else if reading.Object.Exists() {
				if health = ready.Judge(reading.Object, ready.JobsFinished); health.State != ready.Ready {
					health = ready.Explain(ctx, r.client, reading.Object, health)
				}
			}
			health.Message = r.redactor.String(health.Message)
			status.Objects[i] = health
			return nil
		})
	})
}
