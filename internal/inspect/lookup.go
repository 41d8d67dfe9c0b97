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

// lookup answers a template's function of that name.
func (s *Session) lookup(ctx context.Context, ref object.Ref) (*document.Node, error) {
	found, err := s.getOrList(ctx, ref)
	if err != nil || found == nil {
		return nil, err
	}
	if s.inspector.Secrets != ReadSecrets {
		s.LearnOwners(ctx, found...)
	}
	for i, o := range found {
		s.Masker.LearnDocuments(o.Node)
		if found[i], err = s.forTemplate(o); err != nil {
			return nil, err
		}
	}
	if ref.Name != "" {
		return found[0].Node, nil
	}
	return object.List(ref.APIVersion, ref.Kind, found), nil
}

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

// forTemplate keeps an object's secrets from a stranger's template, which could print them in any spelling.
func (s *Session) forTemplate(o object.Object) (object.Object, error) {
	if s.inspector.Secrets == ReadSecrets {
		return o, nil
	}
	shown, masked := s.Masker.Document(o.Node)
	isHelmsRecord := object.ConfigMap.Is(o) && o.Get("data", "release") != nil && o.Label("owner") != ""
	if object.Secret.Is(o) || isHelmsRecord {
		shown, masked = standin.Secret(mask.Keyless, o).Node, true
	}
	if masked && s.inspector.Secrets == RefuseSecrets {
		return object.Object{}, fmt.Errorf("%s holds a secret, which a checkout that is not trusted may not read", o.ID())
	}
	return object.Object{Node: shown}, nil
}
