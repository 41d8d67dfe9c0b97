package compare

import (
	"slices"

	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
)

func (o Options) matcher(kubernetes bool) diff.Matcher {
	return func(path diff.Path, old, new []*document.Node) []diff.Pair {
		var keys []diff.Key
		if o.Key != "" {
			keys = append(keys, keyOf(o.Key))
		}
		if kubernetes && !o.ByPosition {
			keys = append(keys, kubernetesKeys(path.Last().Key)...)
		}
		for _, key := range keys {
			if pairs, fits := diff.ByKey(old, new, key); fits {
				return pairs
			}
		}
		if o.ByPosition {
			return diff.ByPosition(old, new)
		}
		if kubernetes && len(path) >= 2 && path[len(path)-2:].Is("metadata", "finalizers") {
			if pairs := diff.AsSet(old, new); !slices.ContainsFunc(pairs, isAlone) {
				return pairs
			}
		}
		return diff.ByContent(old, new)
	}
}

func isAlone(pair diff.Pair) bool { return pair.Old == diff.None || pair.New == diff.None }

// kubernetesKeys returns the keys that a list of this name may have, the likelier first.
func kubernetesKeys(list string) []diff.Key {
	switch list {
	case "containers", "initContainers", "ephemeralContainers", "env", "volumes", "imagePullSecrets", "secrets",
		"schedulingGates", "resourceClaims", "claims", "webhooks", "matchConditions":
		return []diff.Key{keyOf("name")}
	case "volumeMounts":
		return []diff.Key{keyOf("mountPath")}
	case "volumeDevices":
		return []diff.Key{keyOf("devicePath")}
	case "hostAliases", "podIPs":
		return []diff.Key{keyOf("ip")}
	case "conditions":
		return []diff.Key{keyOf("type")}
	case "ownerReferences":
		return []diff.Key{keyOf("uid")}
	case "topologySpreadConstraints":
		return []diff.Key{keyOf("topologyKey", "whenUnsatisfiable")}
	case "ports":
		return []diff.Key{keyOf("containerPort", "protocol"), keyOf("port", "protocol")}
	}
	return nil
}

// keyOf takes the absent protocol of a port for TCP.
func keyOf(fields ...string) diff.Key {
	key := make(diff.Key, len(fields))
	for i, name := range fields {
		if key[i].Key = name; name == "protocol" && len(fields) > 1 {
			key[i].Value = document.NewString("TCP")
		}
	}
	return key
}
