package inspect

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/source/standin"
)

// lookup implements the template function lookup. It returns one object, a list for a ref with no name, or nil.
func (s *Session) lookup(ctx context.Context, ref object.Ref) (*document.Node, error) {
	found, err := s.getOrList(ctx, ref)
	if err == nil && len(found) == 0 {
		s.missed.Store(ref, true)
	}
	if err != nil || found == nil {
		return nil, err
	}
	if s.untrusted() {
		s.LearnOwners(ctx, found...)
	}
	for i, o := range found {
		s.Masker.LearnDocuments(o.Node)
		found[i], err = s.forTemplate(o)
		if err != nil {
			return nil, err
		}
	}
	if ref.Name != "" {
		return found[0].Node, nil
	}
	return object.List(ref.APIVersion, ref.Kind, found), nil
}

// Missed returns what the templates have looked up, and not found.
func (s *Session) Missed() (refs []object.Ref) {
	for ref := range s.missed.Range {
		refs = append(refs, ref.(object.Ref))
	}
	return refs
}

// MissedLookupError is that of a render in which a lookup found nothing. It may go away once the object exists.
type MissedLookupError struct{ error }

func (e *MissedLookupError) Unwrap() error { return e.error }

// getOrList returns nil if the cluster has no such kind or object, and an empty list for a kind with no objects.
func (s *Session) getOrList(ctx context.Context, ref object.Ref) ([]object.Object, error) {
	resource, err := s.Client.Resolve(ctx, ref.APIVersion, ref.Kind)
	if _, absent := errors.AsType[*kube.NotServedError](err); absent {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if ref.Name != "" {
		found, err := s.Client.Get(ctx, ref)
		if !found.Exists() {
			return nil, err
		}
		return []object.Object{found}, err
	}
	found, err := s.Client.List(ctx, resource, kube.Query{Namespace: ref.Namespace})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return append([]object.Object{}, found...), err
}

// forTemplate returns an object as a template may see it. An untrusted template gets no
// secret, since it could print one in an encoding that the masker does not know.
func (s *Session) forTemplate(o object.Object) (object.Object, error) {
	if !s.untrusted() {
		return o, nil
	}
	shown, masked := s.Masker.Document(o.Node)
	if object.Secret.Is(o) || looksLikeRecord(o) {
		shown = standin.Secret(mask.Keyless, o).Node
		masked = true
	}
	if masked && s.inspector.Secrets == RefuseSecrets {
		return object.Object{}, fmt.Errorf("%s holds a secret, which a checkout that is not trusted may not read", o.ID())
	}
	return object.Object{Node: shown}, nil
}

// looksLikeRecord reports whether an object is a ConfigMap with one of Helm's records, or a copy of one under
// any name. A record holds all its release's Secrets.
func looksLikeRecord(o object.Object) bool {
	if !object.ConfigMap.Is(o) {
		return false
	}
	return o.Get("data", "release") != nil && o.Label("owner") != ""
}
