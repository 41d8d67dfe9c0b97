package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// blobsPerList keeps a selector within the length that proxies allow a URL.
const blobsPerList = 200

// Load reads one revision. With a *CorruptError it still returns what can be read.
func (s Store) Load(ctx context.Context, r *release.Release, revision release.Revision) (*release.Record, error) {
	record := &release.Record{Release: r, Revision: revision}
	fetched, err := s.Fetch(ctx, r.Namespace, []*release.Record{record})
	if err != nil {
		return nil, err
	}
	fetched.Decode(record)
	return record, record.Err
}

// Fetched holds the blobs of some records, still compressed. It is safe for concurrent use.
type Fetched struct {
	// MemoryLimit, unless it is zero, is about how many bytes all the decoded records may
	// take together. A record that does not fit gets an error, and is not parsed.
	MemoryLimit int64

	chunks     chunks
	memoryUsed atomic.Int64
}

// Fetch downloads the blobs of many records in a namespace, or in all for "", with one request for each hundred records.
// Decoding takes far more memory, so the caller decides when to do that.
func (s Store) Fetch(ctx context.Context, namespace string, records []*release.Record) (*Fetched, error) {
	var ids []string
	for _, record := range records {
		ids = append(ids, record.Revision.Content.ID, record.Revision.Outcome.ID)
	}
	return s.fetchBlobs(ctx, namespace, ids)
}

func (s Store) fetchBlobs(ctx context.Context, namespace string, ids []string) (*Fetched, error) {
	// An ID that is no valid label value would make the server refuse the whole selector.
	ids = slices.DeleteFunc(ids, func(id string) bool { return release.CheckName(id) != nil })

	var mu sync.Mutex
	fetched := &Fetched{chunks: chunks{}}
	err := parallel.Each(slices.Collect(slices.Chunk(ids, blobsPerList)), func(_ int, ids []string) error {
		selector := fmt.Sprintf("%s in (%s)", blobLabel, strings.Join(ids, ","))
		secrets, err := s.Client.List(ctx, kube.Secrets, kube.Query{Namespace: namespace, Labels: selector})
		mu.Lock()
		defer mu.Unlock()
		for _, secret := range secrets {
			fetched.chunks[secret.Ref()] = payload(secret)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read release records: %w", err)
	}
	return fetched, nil
}

// Decode fills in one of the records that were given to Fetch. What goes wrong is in the record's Err.
func (f *Fetched) Decode(r *release.Record) {
	var contentMemory, outcomeMemory int64
	err := parallel.All(
		func() (err error) {
			contentMemory, err = f.decodeBlob(r.Release.Owner, r.Revision.Content, &r.Content)
			r.ContentLost = err != nil
			return err
		},
		func() (err error) {
			if r.Revision.Outcome.ID == "" {
				return nil
			}
			outcomeMemory, err = f.decodeBlob(r.Release.Owner, r.Revision.Outcome, &r.Outcome)
			r.OutcomeLost = err != nil
			return err
		})
	r.Memory = contentMemory + outcomeMemory
	r.Finish(err)
}

// decodeBlob parses a blob into a Content, an Outcome or a Bundle, and returns about how much memory that takes.
func (f *Fetched) decodeBlob(owner object.Owner, blob release.Blob, into any) (memory int64, err error) {
	data, err := f.chunks.unpack(owner, blob)
	if err != nil {
		return 0, err
	}
	memory = release.EstimateMemory(data)
	if err := f.reserve(memory); err != nil {
		return 0, err
	}
	return memory, release.Unmarshal(data, into)
}

func (f *Fetched) reserve(memory int64) error {
	used := f.memoryUsed.Add(memory)
	if f.MemoryLimit == 0 || used <= f.MemoryLimit {
		return nil
	}
	f.memoryUsed.Add(-memory) // Smaller blobs may still fit.
	return errors.New("it does not fit in memory beside the others")
}
