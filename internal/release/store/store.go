// Package store keeps hull's record of a release, and its lock, in Secrets.
//
// A release has one small head, which lists its revisions and holds the lock.
// Everything large lives in blobs, which are written once, before the head
// names them. So every change of a release is a single compare-and-swap: no
// reader sees half a record, two revisions are never deployed at once, and a
// run that has lost the lock cannot record anything.
package store

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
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

	headSelector = recordLabel + "=" + headRecord
)

// Installer describes hull's own records. Every step of a run writes the head, so the blobs need no watch.
var Installer = release.Installer{
	Tool:     object.Hull,
	Storage:  []release.Storage{{APIVersion: "v1", Kind: "Secret", Selector: headSelector, NameLabel: nameLabel}},
	IsRecord: func(o object.Object) bool { return o.Label(recordLabel) != "" },
}

// Store reads and writes records.
type Store struct {
	Client *kube.Client
}

// Get returns a release's head. If there is no record, it has no revisions.
func (s Store) Get(ctx context.Context, namespace, name string) (*release.Release, error) {
	secret, err := s.Client.Get(ctx, kube.Secrets.Ref(namespace, namePrefix+name))
	if err != nil {
		return nil, fmt.Errorf("read the record of release %s: %w", name, err)
	}
	if !secret.Exists() {
		return &release.Release{Format: release.Format, Owner: object.Owner{Tool: object.Hull, Namespace: namespace, Name: name}}, nil
	}
	return decodeHead(secret)
}

// List returns the heads of releases, in order. An empty namespace or name means all.
// A head that cannot be read gives an error in corrupt, and the others are still returned.
func (s Store) List(ctx context.Context, namespace, name string) (releases []*release.Release, corrupt []error, err error) {
	selector := headSelector
	if name != "" {
		selector += "," + nameLabel + "=" + name
	}
	secrets, err := s.Client.List(ctx, kube.Secrets, kube.Query{Namespace: namespace, Labels: selector})
	if err != nil {
		return nil, nil, fmt.Errorf("list releases: %w", err)
	}
	for _, secret := range secrets {
		r, err := decodeHead(secret)
		if err != nil {
			corrupt = append(corrupt, err)
		} else if len(r.Revisions) > 0 { // A head with none is only the lock of an install that has just begun.
			releases = append(releases, r)
		}
	}
	slices.SortFunc(releases, func(a, b *release.Release) int { return a.Compare(b.Owner) })
	return releases, corrupt, nil
}

func decodeHead(secret object.Object) (*release.Release, error) {
	owner := object.Owner{Tool: object.Hull, Namespace: secret.Namespace(), Name: strings.TrimPrefix(secret.Name(), namePrefix)}
	r := &release.Release{Owner: owner, Secret: secret}
	err := json.Unmarshal(payload(secret), r)
	mislabelled := secret.Name() != namePrefix+secret.Label(nameLabel)
	switch {
	case r.Format > release.Format: // This comes first, since a later format need not parse.
		err = fmt.Errorf("it has format %d, and this hull reads up to %d; upgrade hull", r.Format, release.Format)
	case err != nil, r.Format < 1, mislabelled:
		err = fmt.Errorf("the Secret %s does not hold a release", secret.Name())
	}
	if err != nil {
		return nil, &release.CorruptError{Owner: owner, Err: err}
	}
	return r, nil
}

// encodeHead returns the Secret that replaces the one that r was read from.
// If r would not fit, its free texts are shortened and its older logs dropped:
// a head that cannot be written would block the release for good.
func encodeHead(r *release.Release) (object.Object, error) {
	data, err := marshal(r)
	if len(data) > chunkSize {
		for i := range r.Revisions {
			rev := &r.Revisions[i]
			rev.Reason = shorten(rev.Reason)
			rev.Description = shorten(rev.Description)
			if rev != r.Newest() {
				rev.Logs = nil
			}
		}
		data, err = marshal(r)
	}
	secret := r.Secret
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

func newSecret(owner object.Owner, name, record string) object.Object {
	return kube.Secrets.Ref(owner.Namespace, name).Object().
		SetText(secretType, "type").
		SetText(record, "metadata", "labels", recordLabel).
		SetText(owner.Name, "metadata", "labels", nameLabel)
}

// payload returns the data in a Secret of a record.
func payload(secret object.Object) []byte {
	data, _ := base64.StdEncoding.DecodeString(secret.GetText("data", dataKey)) // The server stores only valid base64.
	return data
}

func withPayload(secret object.Object, data []byte) object.Object {
	return secret.SetText(base64.StdEncoding.EncodeToString(data), "data", dataKey)
}
