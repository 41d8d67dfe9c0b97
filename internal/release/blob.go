package release

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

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
	// MaxRecordValues is the most values that it may hold, by the count of document.EstimateValues.
	MaxRecordValues = 2_000_000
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
	if err := checkSize("the release", data); err != nil {
		return Blob{}, nil, err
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

// unpack returns a blob's JSON.
func (c chunks) unpack(owner object.Owner, blob Blob) ([]byte, error) {
	var compressed []byte
	for n := range blob.Chunks {
		name := chunkName(owner.Name, blob.ID, n)
		chunk, found := c[secretRef(owner.Namespace, name)]
		if !found {
			return nil, fmt.Errorf("%w: the Secret %s", ErrPartMissing, document.Printable(name))
		}
		compressed = append(compressed, chunk...)
	}
	if digest(compressed) != blob.SHA256 {
		return nil, errors.New("its checksum is wrong")
	}
	return Inflate(compressed)
}

// inflating lets few records be unpacked at once, since a few kilobytes can grow to MaxRecordSize.
var inflating = make(chan struct{}, 2)

// Inflate decompresses a record, and refuses one that is past the limits.
func Inflate(compressed []byte) ([]byte, error) {
	inflating <- struct{}{}
	defer func() { <-inflating }()
	zip, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(zip, MaxRecordSize+1))
	if err := cmp.Or(err, checkSize("it", data)); err != nil {
		return nil, err
	}
	return data, nil
}

func checkSize(subject string, data []byte) error {
	switch {
	case len(data) > MaxRecordSize:
		return fmt.Errorf("%s is larger than the limit of %d MiB", subject, MaxRecordSize>>20)
	case len(data) > MaxRecordValues && document.EstimateValues(data) > MaxRecordValues:
		return fmt.Errorf("%s holds more than the limit of %d values", subject, MaxRecordValues)
	}
	return nil
}

// Unmarshal reads a record's JSON. Its error quotes nothing of the content.
func Unmarshal(data []byte, into any) error {
	if json.Unmarshal(data, into) != nil {
		return errors.New("it does not hold the JSON of a release")
	}
	return nil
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
