package pods

import (
	"path"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Way is how a container gets a value that it then keeps until it restarts. The files of a mounted folder are refreshed, so that is none.
type Way string

// The ways.
const (
	Env     Way = "env"
	EnvFrom Way = "envFrom"
	SubPath Way = "subPath"
)

// use is a container's reference to a ConfigMap or a Secret.
type use struct {
	config object.ID
	way    Way
	// key is empty for envFrom, which reads every key into a variable that starts with prefix.
	key, prefix string
}

// usesOf returns what a container reads when it starts, and for one with envFrom the variables that env sets.
func usesOf(pod object.Object, spec *document.Node) (uses []use, variables []string) {
	add := func(kind object.GroupKind, name string, u use) {
		if name != "" {
			u.config = object.ID{GroupKind: kind, Namespace: strings.Clone(pod.Namespace()), Name: strings.Clone(name)}
			u.key, u.prefix = strings.Clone(u.key), strings.Clone(u.prefix)
			uses = append(uses, u)
		}
	}
	sources, env := spec.Get("envFrom").Elements(), spec.Get("env").Elements()
	for _, from := range sources {
		u := use{way: EnvFrom, prefix: from.GetText("prefix")}
		add(object.ConfigMap, from.GetText("configMapRef", "name"), u)
		add(object.Secret, from.GetText("secretRef", "name"), u)
	}
	for i, variable := range env {
		name := variable.GetText("name")
		if len(sources) > 0 {
			variables = append(variables, strings.Clone(name))
		}
		if overridden := named(document.NewList(env[i+1:]...), name) != nil; overridden {
			continue
		}
		configMap, secret := variable.Get("valueFrom", "configMapKeyRef"), variable.Get("valueFrom", "secretKeyRef")
		add(object.ConfigMap, configMap.GetText("name"), use{way: Env, key: configMap.GetText("key")})
		add(object.Secret, secret.GetText("name"), use{way: Env, key: secret.GetText("key")})
	}
	for _, mount := range spec.Get("volumeMounts").Elements() {
		subPath := path.Clean(mount.GetText("subPath") + expand(mount.GetText("subPathExpr"), pod, env))
		if subPath == "." {
			continue
		}
		volume := named(pod.Get("spec", "volumes"), mount.GetText("name"))
		for _, source := range append([]*document.Node{volume}, volume.Get("projected", "sources").Elements()...) {
			configMap, secret := source.Get("configMap"), source.Get("secret")
			for _, key := range keysAt(configMap, subPath) {
				add(object.ConfigMap, configMap.GetText("name"), use{way: SubPath, key: key})
			}
			for _, key := range keysAt(secret, subPath) { // A projected Secret has a name, and any other a secretName.
				add(object.Secret, secret.GetText("name")+secret.GetText("secretName"), use{way: SubPath, key: key})
			}
		}
	}
	return uses, variables
}

// keysAt returns the keys that a volume's source puts at a path, or in the folder there.
func keysAt(source *document.Node, subPath string) (keys []string) {
	items := source.Get("items").Elements()
	if len(items) == 0 {
		return []string{subPath}
	}
	for _, item := range items {
		if strings.HasPrefix(path.Clean(item.GetText("path"))+"/", subPath+"/") {
			keys = append(keys, item.GetText("key"))
		}
	}
	return keys
}

// expand fills in a subPathExpr's variables, as far as the pod itself tells their values. What is left then matches no key.
func expand(expression string, pod object.Object, env []*document.Node) string {
	if expression == "" {
		return ""
	}
	for _, variable := range slices.Backward(env) {
		value := variable.GetText("value")
		if field := variable.GetText("valueFrom", "fieldRef", "fieldPath"); field != "" {
			dotted, subscript, hasSubscript := strings.Cut(strings.TrimSuffix(field, "']"), "['")
			keys := strings.Split(dotted, ".")
			if hasSubscript {
				keys = append(keys, subscript)
			}
			value = pod.GetText(keys...)
		}
		if value != "" {
			expression = strings.ReplaceAll(expression, "$("+variable.GetText("name")+")", value)
		}
	}
	return expression
}

// IsConfig reports whether an object is a ConfigMap or a Secret.
func IsConfig(id object.ID) bool {
	return id.GroupKind == object.ConfigMap || id.GroupKind == object.Secret
}

// valueOf returns what a key gives a container, or nil. The object's stringData must have been turned into data.
func valueOf(config object.Object, key string, way Way) *document.Node {
	value := config.Get("data", key)
	if value == nil && way == SubPath { // Variables are never made from binaryData.
		value = config.Get("binaryData", key)
	}
	if value.Is(document.Null) {
		return document.NewString("")
	}
	return value
}

// sameValue reports whether a key gives a container the same in two forms of an object.
func sameValue(a, b object.Object, key string, way Way) bool {
	return document.Equal(valueOf(a, key, way), valueOf(b, key, way))
}

// keysOf returns the keys that any of the objects has, in order.
func keysOf(configs ...object.Object) (keys []string) {
	for _, config := range configs {
		for _, f := range slices.Concat(config.Get("data").Entries(), config.Get("binaryData").Entries()) {
			keys = append(keys, f.Key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// reads reports whether the container's use at an index gives it a key. It does not where env, or a later
// envFrom, sets the same variable. Only the sources among the given ones are known to.
func (c container) reads(index int, key string, configs map[object.ID]object.Object) bool {
	u := c.uses[index]
	if u.way != EnvFrom {
		return u.key == key
	}
	variable := u.prefix + key
	overrides := func(later use) bool {
		laterKey, hasPrefix := strings.CutPrefix(variable, later.prefix)
		fits := later.way == EnvFrom && hasPrefix
		return fits && valueOf(configs[later.config], laterKey, EnvFrom) != nil
	}
	return !slices.Contains(c.variables, variable) && !slices.ContainsFunc(c.uses[index+1:], overrides)
}
