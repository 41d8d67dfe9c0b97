package inspect

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// A decoder parses a record that has been downloaded. It returns nil if the release has gone since it was listed.
type decoder func() *release.Record

// eachDeployed calls visit with the deployed revision of each release that has one, in the order of the entries.
// A record that cannot be read is visited too, with its Err set.
func (s *Session) eachDeployed(ctx context.Context, entries []release.Entry, limits batchLimits, visit func(*release.Record)) error {
	// One list of the whole cluster is cheaper than one for each namespace, unless it has to be repeated.
	clusterWide := len(entries) <= limits.records && spansNamespaces(entries)
	for chunk := range slices.Chunk(entries, limits.records) {
		decoders, err := s.fetchDeployed(ctx, chunk, limits, clusterWide)
		if err != nil {
			return err
		}
		// Parse just enough at a time to keep each processor busy.
		for some := range slices.Chunk(decoders, 2*runtime.GOMAXPROCS(0)) {
			if err := s.decodeEach(ctx, some, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// spansNamespaces takes entries that are sorted.
func spansNamespaces(entries []release.Entry) bool {
	return len(entries) > 0 && entries[0].Namespace != entries[len(entries)-1].Namespace
}

func (s *Session) decodeEach(ctx context.Context, decoders []decoder, visit func(*release.Record)) error {
	records := make([]*release.Record, len(decoders))
	parallel.Compute(decoders, func(i int, decode decoder) { records[i] = decode() })
	clear(decoders) // Frees what they have downloaded.
	for _, record := range records {
		if record == nil {
			continue
		}
		head := record.Release
		if head.Deployed() == nil {
			if head.Newest().Status != release.Uninstalled {
				s.Warn("%v", NotDeployed(head))
			}
			continue
		}
		s.warnUnfinished(head)
		if record.Err == nil {
			if err := s.ForRelease().LoadAttempts(ctx, record); err != nil {
				return err
			}
		}
		head.Read = nil // Frees a second copy of the manifests, as text.
		visit(record)
	}
	return nil
}

// fetchDeployed downloads the records of some releases, and returns a decoder for each.
// Other installers' are downloaded one by one, and hull's with one list for each namespace or, if clusterWide, for all.
func (s *Session) fetchDeployed(ctx context.Context, entries []release.Entry, limits batchLimits, clusterWide bool) ([]decoder, error) {
	decoders := make([]decoder, len(entries))
	var fetches []func() error
	ownByNamespace := map[string][]int{}
	for i, e := range entries {
		switch {
		case e.Tool.Foreign:
			fetches = append(fetches, func() error {
				decodeHead, err := e.Fetch(ctx)
				decoders[i] = func() *release.Record { return s.foreignDeployed(ctx, decodeHead()) }
				return err
			})
		case clusterWide:
			ownByNamespace[""] = append(ownByNamespace[""], i)
		default:
			ownByNamespace[e.Namespace] = append(ownByNamespace[e.Namespace], i)
		}
	}

	for namespace, indexes := range ownByNamespace {
		fetches = append(fetches, func() error {
			records := make([]*release.Record, len(indexes))
			for n, i := range indexes {
				head, _ := entries[i].Open(ctx) // This makes no request, since the index has read hull's heads whole.
				records[n] = &release.Record{Release: head, Revision: *cmp.Or(head.Deployed(), &release.Revision{})}
			}
			fetched, err := s.Store().Fetch(ctx, namespace, records)
			if err != nil {
				return err
			}
			if limits.skipOverflow {
				fetched.MemoryLimit = limits.memory
			}
			for n, record := range records {
				decoders[indexes[n]] = func() *release.Record {
					fetched.Decode(record)
					return record
				}
			}
			return nil
		})
	}
	err := parallel.All(fetches...)
	return decoders, err
}

// foreignDeployed parses the deployed revision of another installer's release. If there is none, the record has only its head.
func (s *Session) foreignDeployed(ctx context.Context, head *release.Release) *release.Record {
	if head == nil {
		return nil
	}
	record := &release.Record{Release: head}
	if head.Deployed() == nil {
		return record
	}
	record.Revision = *head.Deployed()
	err := s.readForeign(ctx, record)
	if err != nil && record.Err == nil {
		record.Err = &release.CorruptError{Owner: head.Owner, Err: err}
	}
	return record
}
