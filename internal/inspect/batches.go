package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// Selection says which releases EachRelease compares, and with which options.
type Selection struct {
	// Namespace is empty for the whole cluster.
	Namespace string
	Options   drift.Options
	// Only, unless it is nil, selects just these of hull's own releases by name, each with its own options.
	Only map[string]drift.Options
	// Pods, unless it is nil, is shared with other comparisons.
	Pods *PodLists
}

func (s Selection) optionsFor(name string) drift.Options {
	if s.Only != nil {
		return s.Only[name]
	}
	return s.Options
}

// batchLimits bound the memory that a comparison of many releases takes.
type batchLimits struct {
	// records is how many are downloaded together, and wait in memory as they are stored, compressed.
	records int
	// memory is about how many bytes the parsed records of one batch take, by release.EstimateMemory.
	memory int64
	// skipOverflow treats the records that do not fit in memory as unreadable, in place of starting another batch.
	// They are never parsed, so a huge record costs little.
	skipOverflow bool
}

// defaultBatch holds most clusters whole.
var defaultBatch = batchLimits{records: 64, memory: 18 << 20}

// EachRelease compares the state of each deployed release with what is running, and calls visit with the
// results, one at a time. A record that cannot be read does not stop it: its error is returned in unreadable.
//
// Its memory does not grow with the cluster. It parses records until a batch is full, reads the objects of the
// whole batch with one list for each kind, and parses the next batch meanwhile.
func (s *Session) EachRelease(ctx context.Context, selection Selection, visit func(Comparison)) (unreadable []error, err error) {
	var entries []release.Entry
	err = s.WhileDiscovering(ctx, func() (err error) {
		entries, unreadable, err = s.indexSelection(ctx, selection)
		return err
	})
	if err != nil {
		return nil, err
	}

	selection.Pods = cmp.Or(selection.Pods, &PodLists{})
	comparing, ctx := errgroup.WithContext(ctx)
	comparing.SetLimit(1) // So at most two batches are in memory.
	compare := func(reader *Session, batch []*release.Record) {
		comparing.Go(func() error { return reader.compareBatch(ctx, batch, selection, visit) })
	}

	limits := cmp.Or(s.inspector.batch, defaultBatch)
	reader := s
	var batch []*release.Record
	var memory int64
	err = s.eachDeployed(ctx, entries, limits, func(record *release.Record) {
		if record.Err != nil {
			unreadable = append(unreadable, record.Err)
			return
		}
		if memory > limits.memory {
			// With several batches, read namespace by namespace. Otherwise each batch would list the whole cluster again.
			reader = s.With(s.Client.Piecemeal())
			compare(reader, batch)
			batch, memory = nil, 0
		}
		batch = append(batch, record)
		memory += record.Memory
	})
	if err == nil {
		compare(reader, batch)
	}
	// A failed comparison cancels ctx, so its error is the cause of the other.
	return unreadable, cmp.Or(comparing.Wait(), err)
}

// indexSelection names the selected releases, in order.
func (s *Session) indexSelection(ctx context.Context, selection Selection) (entries []release.Entry, unreadable []error, err error) {
	query := release.Query{Namespace: selection.Namespace}
	if selection.Only == nil {
		return s.index(ctx, query)
	}
	entries, unreadable, err = s.indexOwn(ctx, query)
	entries = slices.DeleteFunc(entries, func(e release.Entry) bool {
		_, selected := selection.Only[e.Name]
		return !selected || !e.Deployed
	})
	return entries, unreadable, err
}

// compareBatch reads the objects of each installer's releases together, since one label selects them all.
func (s *Session) compareBatch(ctx context.Context, batch []*release.Record, selection Selection, visit func(Comparison)) error {
	byTool := map[object.Tool][]*release.Record{}
	for _, record := range batch {
		byTool[record.Release.Tool] = append(byTool[record.Release.Tool], record)
	}
	tools := slices.Collect(maps.Keys(byTool))
	lives := make([]*Live, len(tools))
	read := func(i int, tool object.Tool) (err error) {
		var objects []object.Object
		var leftOver []object.Ref
		for _, record := range byTool[tool] {
			objects = append(objects, record.Content.Objects...)
			leftOver = append(leftOver, record.LeftOver()...)
		}
		lives[i], err = s.ReadLive(ctx, tool, objects, leftOver...)
		return err
	}
	var refs []object.Ref
	for _, record := range batch {
		refs = append(refs, object.Refs(record.Content.Objects)...)
	}
	err := parallel.All(
		func() error { return parallel.Each(tools, read) },
		func() error { return selection.Pods.load(ctx, s.Client, refs, selection.Namespace == "") })
	if err != nil {
		return err
	}

	for i, live := range lives {
		autoscaled := Scaled(live.Autoscalers)
		for _, record := range byTool[tools[i]] {
			own := s.ForRelease()
			own.learnRecord(record)
			views := live.releaseViews(record, nil, autoscaled)
			c := own.releaseComparison(ctx, record, views, selection.optionsFor(record.Release.Name))
			c, err := own.withPods(ctx, selection.Pods, c)
			if err != nil {
				return err
			}
			visit(c)
		}
	}
	return nil
}
