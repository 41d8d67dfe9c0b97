package standin

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/source"
)

func isSecret(ref object.Ref) bool { return ref.ID().GroupKind == object.Secret }

// Secret returns a Secret with stand-ins for its data, and for the annotations in which tools keep copies of that.
func Secret(set mask.StandIns, secret object.Object) object.Object {
	address := "Secret/" + secret.Namespace() + "/" + secret.Name() + " "
	for _, f := range secret.Get("data").Entries() {
		secret = secret.SetText(base64.StdEncoding.EncodeToString([]byte(set.Text(address+f.Key))), "data", f.Key)
	}
	for _, f := range secret.Get("metadata", "annotations").Entries() {
		if prefix, _, _ := strings.Cut(f.Key, "/"); !slices.Contains([]string{"helm.sh", "meta.helm.sh", "hull.dev"}, prefix) {
			secret = secret.SetText(set.Text(address+f.Key), "metadata", "annotations", f.Key)
		}
	}
	return secret
}

// lookupAfterDeploy wraps lookup so that each Secret comes with stand-ins. The release's own Secrets
// are found as if the first render were deployed already. So a chart that generates a password
// once, and looks it up from then on, renders the same before and after its install.
func lookupAfterDeploy(lookup source.Lookup, first *source.Rendered, releaseNamespace string) source.Lookup {
	own := map[object.ID]object.Object{}
	for _, o := range first.AllObjects() {
		if object.Secret.Is(o) {
			o = manifest.Normalize(o, nil).SetText(cmp.Or(o.Namespace(), releaseNamespace), "metadata", "namespace")
			own[o.ID()] = o
		}
	}
	return func(apiVersion, kind, namespace, name string) (*document.Node, error) {
		ref := object.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
		if secret := own[ref.ID()]; secret.Exists() {
			return Secret(mask.Recorded, secret).Node, nil
		}
		found, err := lookup(apiVersion, kind, namespace, name)
		if found == nil || !isSecret(ref) {
			return found, err
		}
		if name != "" {
			return Secret(mask.Recorded, object.Object{Node: found}).Node, err
		}
		// With no name, the result is a list.
		var items []*document.Node
		for _, item := range found.Get("items").Elements() {
			items = append(items, Secret(mask.Recorded, object.Object{Node: item}).Node)
		}
		return found.With("items", document.NewList(items...)), err
	}
}

func lookupWithoutSecrets(lookup source.Lookup) source.Lookup {
	return func(apiVersion, kind, namespace, name string) (*document.Node, error) {
		if isSecret(object.Ref{APIVersion: apiVersion, Kind: kind}) {
			return nil, nil
		}
		return lookup(apiVersion, kind, namespace, name)
	}
}
