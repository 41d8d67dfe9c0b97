package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
)

// blobsPerList keeps a selector within the length that proxies allow a URL.
const blobsPerList = 200

// Record is a revision with its blobs.
type Record struct {
	Release  *Release
	Revision Revision
	Content  Content
	// Outcome is empty if the revision's run did not come to its end.
	Outcome Outcome
	// Err is a *CorruptError if the blobs cannot be read.
	Err error
}

// Holdings returns what the release may have had in the cluster after this revision.
func (r *Record) Holdings() []Holding {
	if r.Revision.Outcome.ID == "" {
		return r.Content.Holdings
	}
	return r.Outcome.Holdings
}

// Load reads one revision.
func (s Store) Load(ctx context.Context, r *Release, revision Revision) (*Record, error) {
	record := &Record{Release: r, Revision: revision}
	if err := s.Fill(ctx, r.Namespace, []*Record{record}); err != nil {
		return nil, err
	}
	return record, record.Err
}

// Fill reads the blobs of many records in a namespace, or in all for "", with
// one request for each hundred.
func (s Store) Fill(ctx context.Context, namespace string, records []*Record) error {
	var ids []string
	for _, record := range records {
		ids = append(ids, record.Revision.Content.ID, record.Revision.Outcome.ID)
	}
	// One forged ID must not spoil the selector for everyone.
	ids = slices.DeleteFunc(ids, func(id string) bool { return CheckName(id) != nil })

	var mu sync.Mutex
	found := chunks{}
	err := parallel.Each(slices.Collect(slices.Chunk(ids, blobsPerList)), func(_ int, ids []string) error {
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
		return fmt.Errorf("read release records: %w", err)
	}
	var taken atomic.Int64
	read := func(owner object.Owner, blob Blob, into any) error {
		data, err := found.unpack(owner, blob)
		if err != nil {
			return err
		}
		if s.Room > 0 {
			if size := memoryOf(data); taken.Add(size) > s.Room {
				taken.Add(-size) // Smaller ones may still fit.
				return errors.New("there is no room for it beside the others")
			}
		}
		return Unmarshal(data, into)
	}
	return parallel.Each(records, func(_ int, record *Record) error {
		record.decode(read)
		return nil
	})
}

// memoryOf estimates the bytes that JSON takes once it is parsed.
func memoryOf(data []byte) int64 {
	const perValue = 120
	return int64(len(data)) + perValue*int64(document.EstimateValues(data))
}

func (r *Record) decode(read func(owner object.Owner, blob Blob, into any) error) {
	owner := r.Release.Owner
	err := parallel.All(
		func() (err error) {
			if r.Release.Read != nil {
				r.Content, err = r.Release.Read(r.Revision.Number)
				return err
			}
			return read(owner, r.Revision.Content, &r.Content)
		},
		func() error {
			if r.Revision.Outcome.ID == "" {
				return nil
			}
			return read(owner, r.Revision.Outcome, &r.Outcome)
		})
	if err == nil && slices.ContainsFunc(slices.Concat(r.Content.Lists()...), func(o object.Object) bool { return !object.Is(o.Node) || o.Name() == "" }) {
		err = errors.New("its manifest holds something that is not an object")
	}
	if err != nil {
		r.Err = &CorruptError{owner, fmt.Errorf("revision %d: %w", r.Revision.Number, err)}
	}
}
