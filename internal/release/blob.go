package release

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
)

const (
	// chunkSize leaves room under the 1 MiB that a Secret holds.
	chunkSize = 768 << 10
	// MaxRecordSize is the most that one blob may hold once it is decompressed.
	MaxRecordSize = 64 << 20
	// blobsPerList keeps a selector within the length that proxies allow a URL.
	blobsPerList = 200
)

// Blob names gzipped JSON that is cut into chunks, one to a Secret.
type Blob struct {
	ID     string `json:"id"`
	Chunks int    `json:"chunks"`
	SHA256 string `json:"sha256"`
}

func chunkName(release, id string, n int) string {
	return fmt.Sprintf("%s%s.%s.%d", namePrefix, release, id, n)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// encodeBlob returns the Secrets that hold value.
func encodeBlob(owner object.Owner, value any) (Blob, []object.Object, error) {
	data, err := marshal(value)
	if err != nil {
		return Blob{}, nil, err
	}
	if len(data) > MaxRecordSize {
		return Blob{}, nil, fmt.Errorf("the release is larger than the limit of %d MiB", MaxRecordSize>>20)
	}
	var compressed bytes.Buffer
	zip := gzip.NewWriter(&compressed)
	if _, err := zip.Write(data); err != nil {
		return Blob{}, nil, err
	}
	if err := zip.Close(); err != nil {
		return Blob{}, nil, err
	}

	blob := Blob{ID: strings.ToLower(rand.Text()[:16]), SHA256: digest(compressed.Bytes())}
	var secrets []object.Object
	for chunk := range slices.Chunk(compressed.Bytes(), chunkSize) {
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

func (c chunks) decode(owner object.Owner, blob Blob, into any) error {
	var compressed []byte
	for n := range blob.Chunks {
		name := chunkName(owner.Name, blob.ID, n)
		chunk, found := c[secretRef(owner.Namespace, name)]
		if !found {
			return fmt.Errorf("%w: the Secret %s", ErrPartMissing, document.Printable(name))
		}
		compressed = append(compressed, chunk...)
	}
	if digest(compressed) != blob.SHA256 {
		return errors.New("its checksum is wrong")
	}
	return Inflate(compressed, into)
}

// Inflate decodes gzipped JSON, up to MaxRecordSize. Its errors quote nothing of the content.
func Inflate(compressed []byte, into any) error {
	zip, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(zip, MaxRecordSize+1))
	switch {
	case err != nil:
		return err
	case len(data) > MaxRecordSize:
		return fmt.Errorf("it is larger than the limit of %d MiB", MaxRecordSize>>20)
	case json.Unmarshal(data, into) != nil:
		return errors.New("it does not hold the JSON of a release")
	}
	return nil
}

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
	return parallel.Each(records, func(_ int, record *Record) error {
		record.decode(found)
		return nil
	})
}

func (r *Record) decode(found chunks) {
	owner := r.Release.Owner
	err := parallel.All(
		func() (err error) {
			if r.Release.Read != nil {
				r.Content, err = r.Release.Read(r.Revision.Number)
				return err
			}
			return found.decode(owner, r.Revision.Content, &r.Content)
		},
		func() error {
			if r.Revision.Outcome.ID == "" {
				return nil
			}
			return found.decode(owner, r.Revision.Outcome, &r.Outcome)
		})
	if err == nil && slices.ContainsFunc(r.Content.Objects, func(o object.Object) bool { return !object.Is(o.Node) || o.Name() == "" }) {
		err = errors.New("its manifest holds something that is not an object")
	}
	if err != nil {
		r.Err = &CorruptError{owner, fmt.Errorf("revision %d: %w", r.Revision.Number, err)}
	}
}

// Put stores a Content or an Outcome. Until the head names the blob nobody
// reads it, and the next Sweep removes it.
func (w *Writer) Put(ctx context.Context, value any) (Blob, error) {
	blob, secrets, err := encodeBlob(w.owner, value)
	if err == nil {
		err = parallel.Each(secrets, func(_ int, secret object.Object) error {
			_, err := w.Client().Create(ctx, secret, writeOptions)
			if apierrors.IsAlreadyExists(err) { // The name is random, so that was this request.
				return nil
			}
			return err
		})
	}
	if err != nil {
		return Blob{}, fmt.Errorf("store the record of release %s: %w", w.owner.Name, err)
	}
	return blob, nil
}

// Sweep deletes the blobs that the head does not name: those of trimmed
// revisions, and whatever a killed run had half written.
func (w *Writer) Sweep(ctx context.Context) error {
	named := map[string]bool{}
	for _, revision := range w.Release().Revisions {
		named[revision.Content.ID], named[revision.Outcome.ID] = true, true
	}
	selector := fmt.Sprintf("%s=%s,%s=%s", recordLabel, blobRecord, nameLabel, w.owner.Name)
	secrets, err := w.Client().Names(ctx, kube.Secrets, kube.Query{Namespace: w.owner.Namespace, Labels: selector})
	if err == nil {
		secrets = slices.DeleteFunc(secrets, func(secret object.Object) bool { return named[secret.Label(blobLabel)] })
		err = parallel.Each(secrets, func(_ int, secret object.Object) error { return w.Client().Delete(ctx, secret) })
	}
	if err != nil {
		return fmt.Errorf("clear old parts of the record of release %s: %w", w.owner.Name, err)
	}
	return nil
}
