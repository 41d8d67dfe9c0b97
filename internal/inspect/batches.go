package inspect

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

const (
	// fetchedTogether is how many records are in memory as they are stored, compressed.
	fetchedTogether = 64
	// batchWeight is about how many bytes the parsed records of one batch take.
	batchWeight = 12 << 20
)

// EachRelease shows each deployed release to see, from any goroutine. It returns the faults of the records that cannot be read.
//
// Memory does not follow the cluster: records are parsed until a batch is full, and the
// next batch is parsed while that one is compared. Most clusters fit in one.
func (s *Session) EachRelease(
	ctx context.Context, namespace string, options drift.Options, see func(Comparison),
) (unreadable []error, err error) {
	var entries []release.Entry
	err = s.WhileDiscovering(ctx, func() (err error) {
		entries, unreadable, err = s.index(ctx, release.Query{Namespace: namespace})
		return err
	})
	if err != nil {
		return nil, err
	}
	comparing, ctx := errgroup.WithContext(ctx)
	comparing.SetLimit(1)
	var batch []*release.Record
	reader, weight := s, 0
	compare := func() {
		records, reader := batch, reader
		comparing.Go(func() error {
			return reader.compareAll(ctx, records, func(string) drift.Options { return options }, see)
		})
		batch, weight = nil, 0
	}
	err = s.eachState(ctx, entries, func(record *release.Record) {
		if record.Err != nil {
			unreadable = append(unreadable, record.Err)
			return
		}
		if weight > batchWeight { // Each batch would list the whole cluster again.
			reader = s.With(s.Client.Piecemeal())
			compare()
		}
		batch, weight = append(batch, record), weight+weightOf(record)
	})
	if err == nil {
		compare()
	}
	return unreadable, cmp.Or(comparing.Wait(), err)
}

func weightOf(record *release.Record) (bytes int) {
	const perValue = 120
	for _, o := range slices.Concat(append(record.Content.Lists(), record.Outcome.Accepted)...) {
		for n := range o.All() {
			bytes += perValue + len(n.Text)
		}
	}
	for range record.Content.Values.All() {
		bytes += perValue
	}
	return bytes
}

// eachState shows the deployed revision of each release that has one to see, in their order.
func (s *Session) eachState(ctx context.Context, entries []release.Entry, see func(*release.Record)) error {
	// One list of the cluster is cheaper than one for each namespace, as long as it is made only once.
	oneList := len(entries) > 0 && len(entries) <= fetchedTogether && entries[0].Namespace != entries[len(entries)-1].Namespace
	listedIn := func(e release.Entry) string {
		if oneList {
			return ""
		}
		return e.Namespace
	}
	for chunk := range slices.Chunk(entries, fetchedTogether) {
		decoders, err := s.fetchStates(ctx, chunk, listedIn)
		if err != nil {
			return err
		}
		for some := range slices.Chunk(decoders, 2*runtime.GOMAXPROCS(0)) {
			records := make([]*release.Record, len(some))
			parallel.Compute(some, func(i int, decode func() *release.Record) { records[i] = decode() })
			clear(some)
			for _, record := range records {
				if record == nil || !s.hasState(record.Release) {
					continue
				}
				if record.Err == nil {
					if err := s.ForRelease().LoadAttempts(ctx, record); err != nil {
						return err
					}
				}
				record.Release.Read = nil // It holds the manifests once more, as text.
				see(record)
			}
		}
	}
	return nil
}

// hasState warns of a release that is not deployed, or not settled.
func (s *Session) hasState(head *release.Release) bool {
	if head.Deployed() != nil {
		s.warnUnsettled(head)
	} else if head.Newest().Status != release.Uninstalled {
		s.Warn("%v", NotDeployed(head))
	}
	return head.Deployed() != nil
}

// fetchStates makes the requests for some releases, and returns what decodes each.
func (s *Session) fetchStates(
	ctx context.Context, entries []release.Entry, listedIn func(release.Entry) string,
) ([]func() *release.Record, error) {
	decoders := make([]func() *release.Record, len(entries))
	own := map[string][]*release.Record{}
	fills := &parallel.Memo[string, func(*release.Record)]{}
	fetches := make([]func() error, len(entries))
	for i, e := range entries {
		if e.Tool.Foreign {
			fetches[i] = func() error {
				decode, err := e.Fetch(ctx)
				decoders[i] = func() *release.Record { return s.foreignState(ctx, decode()) }
				return err
			}
			continue
		}
		head, _ := e.Open(ctx) // hull's heads have been read.
		record := &release.Record{Release: head, Revision: *cmp.Or(head.Deployed(), &release.Revision{})}
		where := listedIn(e)
		own[where] = append(own[where], record)
		fetches[i] = func() error {
			fill, err := fills.Get(where, func() (func(*release.Record), error) { return s.Store().Fetch(ctx, where, own[where]) })
			decoders[i] = func() *release.Record {
				fill(record)
				return record
			}
			return err
		}
	}
	return decoders, parallel.All(fetches...)
}

func (s *Session) foreignState(ctx context.Context, head *release.Release) *release.Record {
	if head == nil {
		return nil
	}
	record := &release.Record{Release: head}
	if head.Deployed() != nil {
		record.Revision = *head.Deployed()
		if err := s.readForeign(ctx, record); err != nil && record.Err == nil {
			record.Err = &release.CorruptError{Owner: head.Owner, Err: err}
		}
	}
	return record
}
