package release

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/util/validation"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
)

// The labels, types and data keys of a record's Secrets.
const (
	recordLabel = "hull.dev/record" // headRecord or blobRecord
	nameLabel   = "hull.dev/release"
	blobLabel   = "hull.dev/blob"
	headRecord  = "head"
	blobRecord  = "blob"
	secretType  = "hull.dev/release"
	dataKey     = "data"
	namePrefix  = "hull.release."
)

// Store reads and writes records.
type Store struct {
	Client *kube.Client
	// Room, unless it is zero, is about how many bytes of memory the records of
	// one Fill may take together. Those that do not fit get an error.
	Room int64
}

// CheckName refuses a name that no release can have.
func CheckName(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q cannot name a release: use at most 63 lower-case letters, digits and dashes, with no dash at either end", name)
	}
	return nil
}

// Get returns a release's head. If there is no record, it has no revisions.
func (s Store) Get(ctx context.Context, namespace, name string) (*Release, error) {
	secret, err := s.Client.Get(ctx, secretRef(namespace, namePrefix+name))
	if err != nil {
		return nil, fmt.Errorf("read the record of release %s: %w", name, err)
	}
	if !secret.Exists() {
		return &Release{Format: Format, Owner: object.Owner{Tool: object.Hull, Namespace: namespace, Name: name}}, nil
	}
	return decodeHead(secret)
}

// CorruptError is a record that cannot be read.
type CorruptError struct {
	object.Owner
	Err error
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("the record of release %s in namespace %s cannot be read: %v", document.Printable(e.Name), e.Namespace, e.Err)
}

func (e *CorruptError) Unwrap() error { return e.Err }

// List returns the releases of a namespace, or of all for "", and of any name
// for "". A record that cannot be read is returned apart, and hides no other.
func (s Store) List(ctx context.Context, namespace, name string) (releases []*Release, corrupt []error, err error) {
	selector := recordLabel + "=" + headRecord
	if name != "" {
		selector += "," + nameLabel + "=" + name
	}
	secrets, err := s.Client.List(ctx, kube.Secrets, kube.Query{Namespace: namespace, Labels: selector})
	if err != nil {
		return nil, nil, fmt.Errorf("list releases: %w", err)
	}
	for _, secret := range secrets {
		if r, err := decodeHead(secret); err != nil {
			corrupt = append(corrupt, err)
		} else if len(r.Revisions) > 0 {
			releases = append(releases, r)
		}
	}
	Sort(releases)
	return releases, corrupt, nil
}

// Sort orders releases by namespace and name.
func Sort(releases []*Release) {
	slices.SortStableFunc(releases, func(a, b *Release) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

func decodeHead(secret object.Object) (*Release, error) {
	owner := object.Owner{Tool: object.Hull, Namespace: secret.Namespace(), Name: strings.TrimPrefix(secret.Name(), namePrefix)}
	r := &Release{Owner: owner, secret: secret}
	err := json.Unmarshal(payload(secret), r)
	switch {
	case r.Format > Format:
		err = fmt.Errorf("it has format %d, and this hull reads up to %d; upgrade hull", r.Format, Format)
	case err != nil || r.Format < 1 || secret.Name() != namePrefix+secret.Label(nameLabel):
		err = fmt.Errorf("the Secret %s does not hold a release", secret.Name())
	}
	if err != nil {
		return nil, &CorruptError{owner, err}
	}
	return r, nil
}

// encodeHead returns the Secret that replaces the one that r was read from.
// If r would not fit, its free texts are shortened: a head that cannot be
// written would block the release for good.
func encodeHead(r *Release) (object.Object, error) {
	data, err := marshal(r)
	if len(data) > chunkSize {
		for i := range r.Revisions {
			rev := &r.Revisions[i]
			rev.Reason, rev.Description = shorten(rev.Reason), shorten(rev.Description)
		}
		data, err = marshal(r)
	}
	secret := r.secret
	if !secret.Exists() {
		secret = newSecret(r.Owner, namePrefix+r.Name, headRecord)
	}
	return withPayload(secret, data), err
}

func shorten(text string) string {
	const limit = 200
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}

func marshal(value any) ([]byte, error) {
	return json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

func secretRef(namespace, name string) object.Ref {
	return object.Ref{APIVersion: kube.Secrets.APIVersion, Kind: kube.Secrets.Kind, Namespace: namespace, Name: name}
}

func newSecret(owner object.Owner, name, record string) object.Object {
	return secretRef(owner.Namespace, name).Object().
		SetText(secretType, "type").
		SetText(record, "metadata", "labels", recordLabel).
		SetText(owner.Name, "metadata", "labels", nameLabel)
}

func payload(secret object.Object) []byte {
	data, _ := base64.StdEncoding.DecodeString(secret.GetText("data", dataKey)) // The server encoded it.
	return data
}

func withPayload(secret object.Object, data []byte) object.Object {
	return secret.SetText(base64.StdEncoding.EncodeToString(data), "data", dataKey)
}
