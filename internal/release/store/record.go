package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"hull.dev/hull/internal/data/document"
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
	if err := s.Fill(ctx, r.Namespace, []*release.Record{record}); err != nil {
		return nil, err
	}
	return record, record.Err
}

// Fill reads the blobs of many records in a namespace, or in all for "".
func (s Store) Fill(ctx context.Context, namespace string, records []*release.Record) error {
	fill, err := s.Fetch(ctx, namespace, records)
	if err == nil {
		parallel.Compute(records, func(_ int, record *release.Record) { fill(record) })
	}
	return err
}

// Fetch makes Fill's requests, one for each hundred records. What it returns decodes one record, which takes far more memory.
func (s Store) Fetch(ctx context.Context, namespace string, records []*release.Record) (fill func(*release.Record), err error) {
	var ids []string
	for _, record := range records {
		ids = append(ids, record.Revision.Content.ID, record.Revision.Outcome.ID)
	}
	// One forged ID must not spoil the selector for everyone.
	ids = slices.DeleteFunc(ids, func(id string) bool { return release.CheckName(id) != nil })

	var mu sync.Mutex
	found := chunks{}
	err = parallel.Each(slices.Collect(slices.Chunk(ids, blobsPerList)), func(_ int, ids []string) error {
		selector := fmt.Sprintf("%s in (%s)", blobLabel, strings.Join(ids, ","))
		secrets, err := s.Client.List(ctx, kube.Secrets, kube.Query{Namespace: namespace, Labels: selector})
		mu.Lock()
		defer mu.Unlock()
		for _, secret := range secrets {
			found[secret.Ref()] = payload(secret)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read release records: %w", err)
	}
	var taken atomic.Int64
	read := func(owner object.Owner, blob release.Blob, into any) error {
		data, err := found.unpack(owner, blob)
		if err != nil {
			return err
		}
		if s.MemoryLimit > 0 {
			if size := memoryOf(data); taken.Add(size) > s.MemoryLimit {
				taken.Add(-size) // Smaller ones may still fit.
				return errors.New("it does not fit in memory beside the others")
			}
		}
		return release.Unmarshal(data, into)
	}
	return func(record *release.Record) { record.Finish(decode(record, read)) }, nil
}

// memoryOf estimates the bytes that JSON takes once it is parsed.
func memoryOf(data []byte) int64 {
	const perValue = 120
	return int64(len(data)) + perValue*int64(document.EstimateValues(data))
}

func decode(r *release.Record, read func(owner object.Owner, blob release.Blob, into any) error) error {
	owner := r.Release.Owner
	return parallel.All(
		func() error {
			err := read(owner, r.Revision.Content, &r.Content)
			r.ContentLost = err != nil
			return err
		},
		func() error {
			if r.Revision.Outcome.ID == "" {
				return nil
			}
			err := read(owner, r.Revision.Outcome, &r.Outcome)
			r.OutcomeLost = err != nil
			return err
		})
}
