package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// chunkSize leaves room under the 1 MiB that a Secret holds.
const chunkSize = 768 << 10

func chunkName(name, id string, n int) string {
	return fmt.Sprintf("%s%s.%s.%d", namePrefix, name, id, n)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// encodeBlob returns the Secrets that hold value.
func encodeBlob(owner object.Owner, value any) (release.Blob, []object.Object, error) {
	data, err := marshal(value)
	if err != nil {
		return release.Blob{}, nil, err
	}
	if err := release.CheckSize("the release", data); err != nil {
		return release.Blob{}, nil, err
	}
	compressed := release.Deflate(data)
	blob := release.Blob{ID: strings.ToLower(rand.Text()[:16]), SHA256: digest(compressed)}
	var secrets []object.Object
	for chunk := range slices.Chunk(compressed, chunkSize) {
		secret := newSecret(owner, chunkName(owner.Name, blob.ID, blob.Chunks), blobRecord).
			SetText(blob.ID, "metadata", "labels", blobLabel).
			Set(document.NewBool(true), "immutable")
		secrets = append(secrets, withPayload(secret, chunk))
		blob.Chunks++
	}
	return blob, secrets, nil
}

// ErrPartMissing means that a head names a blob which is not there. A writer
// may have replaced it since the head was read.
var ErrPartMissing = errors.New("a part of it is missing")

// chunks holds payloads by the Secret that they came from.
type chunks map[object.Ref][]byte

// unpack returns a blob's JSON.
func (c chunks) unpack(owner object.Owner, blob release.Blob) ([]byte, error) {
	var compressed []byte
	for n := range blob.Chunks {
		name := chunkName(owner.Name, blob.ID, n)
		chunk, found := c[kube.Secrets.Ref(owner.Namespace, name)]
		if !found {
			return nil, fmt.Errorf("%w: the Secret %s", ErrPartMissing, document.Printable(name))
		}
		compressed = append(compressed, chunk...)
	}
	if digest(compressed) != blob.SHA256 {
		return nil, errors.New("its checksum is wrong")
	}
	return release.Inflate(compressed)
}

// Put stores a Content, an Outcome or a Bundle. Until the head names the blob nobody
// reads it, and the next Sweep removes it.
func (w *Writer) Put(ctx context.Context, value any) (release.Blob, error) {
	blob, secrets, err := encodeBlob(w.owner, value)
	if err == nil {
		w.mu.Lock()
		w.put = append(w.put, blob.ID)
		w.mu.Unlock()
		err = parallel.Each(secrets, func(_ int, secret object.Object) error {
			_, err := w.Client().Create(ctx, secret, writeOptions)
			if apierrors.IsAlreadyExists(err) { // The name is random, so an earlier try of this request created it.
				return nil
			}
			return err
		})
	}
	if err != nil {
		return release.Blob{}, fmt.Errorf("store the record of release %s: %w", w.owner.Name, err)
	}
	return blob, nil
}

// QuotaError means that the namespace's quota has no room for the record.
type QuotaError struct{ error }

func (e QuotaError) Unwrap() error { return e.error }

// PutWithin is Put for a run that adds a revision to a history of at most limit. If the namespace's
// quota of Secrets is full, it deletes the bundles, and the old revisions that the run would drop at its end, and tries again.
func (w *Writer) PutWithin(ctx context.Context, value any, limit int) (release.Blob, error) {
	const patience = 10 * time.Second // The quota's controller takes a moment to count again.
	blob, err := w.Put(ctx, value)
	if !kube.OverQuota(err) {
		return blob, err
	}
	keep := release.HistoryLimit(limit)
	if newest := w.Release().Newest(); newest == nil || newest.Status != release.Pending {
		keep-- // Leave room for the revision that this run has yet to add.
	}
	makeRoom := func(head *release.Release) {
		head.Trim(keep)
		head.DropBundles()
	}
	if err := w.Update(ctx, makeRoom); err != nil {
		return release.Blob{}, err
	}
	for start := time.Now(); kube.OverQuota(err) && time.Since(start) < patience; {
		if err := w.Sweep(ctx); err != nil {
			return release.Blob{}, err
		}
		if err := kube.Sleep(ctx, patience/20); err != nil {
			return release.Blob{}, err
		}
		blob, err = w.Put(ctx, value)
	}
	if kube.OverQuota(err) {
		err = QuotaError{err}
	}
	return blob, err
}

// Sweep deletes the blobs that the head does not name: those of trimmed
// revisions, and whatever a killed run had half written.
func (w *Writer) Sweep(ctx context.Context) error {
	named := map[string]bool{}
	for _, revision := range w.Release().Revisions {
		named[revision.Content.ID] = true
		named[revision.Outcome.ID] = true
		named[revision.Bundle.Blob.ID] = true
	}
	if w.wroteOnly(named) {
		return nil // Skip the list, for which the server may have to read every Secret of the namespace.
	}
	selector := fmt.Sprintf("%s=%s,%s=%s", recordLabel, blobRecord, nameLabel, w.owner.Name)
	secrets, err := w.Client().Names(ctx, kube.Secrets, kube.Query{Namespace: w.owner.Namespace, Labels: selector})
	if err == nil {
		inUse := func(secret object.Object) bool { return named[secret.Label(blobLabel)] }
		err = parallel.Each(slices.DeleteFunc(secrets, inUse), func(_ int, secret object.Object) error {
			_, err := w.Client().Delete(ctx, secret, func(now object.Object) bool { return !inUse(now) })
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("clear old parts of the record of release %s: %w", w.owner.Name, err)
	}
	return nil
}

// wroteOnly reports whether the release can have no blobs but these. That is
// known only if this run has created the head, since no blob is written without one.
func (w *Writer) wroteOnly(ids map[string]bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.madeHead && !slices.ContainsFunc(w.put, func(id string) bool { return !ids[id] })
}
