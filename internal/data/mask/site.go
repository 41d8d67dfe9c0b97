package mask

import (
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Place locates a field: it is at Path in the two documents that were compared. Either document may be nil.
type Place struct {
	Path     diff.Path
	Old, New *document.Node
}

// sites follows the path through both documents, and returns the field's site in each. It is secret if either site says so.
func (p Place) sites() [2]site {
	var old, next site
	for _, step := range p.Path {
		// One side may be a Secret where the other is not.
		old, next = old.enter(p.Old).enter(p.New), next.enter(p.New).enter(p.Old)
		if step.IsItem {
			old, next = old.item(p.Old, step.Old), next.item(p.New, step.New)
			p.Old, p.New = p.Old.At(step.Old), p.New.At(step.New)
		} else {
			old, next = old.field(p.Old, step.Key), next.field(p.New, step.Key)
			p.Old, p.New = p.Old.Get(step.Key), p.New.Get(step.Key)
		}
	}
	return [2]site{old.enter(p.Old).enter(p.New), next.enter(p.New).enter(p.Old)}
}

// zone is the part of a Secret or a CRD that a value is in.
type zone uint8

const (
	outside zone = iota
	// inSchema is a CRD, where password is only the name of a field.
	inSchema
	// inSecretItems is the items of a SecretList.
	inSecretItems
	// inSecret, inMetadata, inAnnotations and inData are a Secret's root, and the maps below it that lead to secrets.
	inSecret
	inMetadata
	inAnnotations
	inData
	// hidden is a value of a Secret's data or stringData, or kubectl's copy of those in the last-applied annotation.
	hidden
)

// site is all that the way from the root to a value says about whether it is secret.
type site struct {
	zone zone
	// name is the value's key, or the name of the env variable or the flag that it belongs to. An item has the name of its list.
	name string
	// holder is the map with that key.
	holder *document.Node
	// encoded says that the value is in base64, as a Secret's data are.
	encoded bool
	// inCredentials says that the holder has a secret name, as tokens: {ci: …} has.
	inCredentials bool
}

// enter changes the zone if n is a Secret or a CRD. Objects can be nested anywhere, such as in values or in a List.
func (s site) enter(n *document.Node) site {
	if s.zone != outside || !object.Is(n) {
		return s
	}
	o := object.Object{Node: n}
	hasSecretKind := o.Kind() == "Secret" || o.Kind() == "SecretList"
	switch {
	case hasSecretKind && o.APIVersion() == "v1":
		s.zone = inSecret
	case object.CRD.Is(o):
		s.zone = inSchema
	}
	return s
}

// field returns the site of the value at key in holder, which is the map at s.
func (s site) field(holder *document.Node, key string) site {
	child := site{zone: s.zone.field(key), name: key, holder: holder}
	switch s.zone {
	case inSecret:
		child.encoded = key == "data"
	case inData:
		child.encoded = s.encoded
	}
	child.inCredentials = namesCredentials(s.name) && !isReference(holder)
	if key != "value" {
		return child
	}
	// In {name: DB_PASSWORD, value: x} and password: {value: x}, the key "value" says nothing, but the name does.
	if name := holder.GetText("name"); name != "" {
		child.name = name
	} else if isSecretName(s.name) {
		child.name = s.name
	}
	return child
}

// field returns the zone below a key.
func (z zone) field(key string) zone {
	switch z {
	case inSchema:
		return inSchema
	case inData, hidden:
		return hidden
	case inSecret:
		switch key {
		case "items":
			return inSecretItems
		case "data", "stringData":
			return inData
		case "metadata":
			return inMetadata
		}
	case inMetadata:
		if key == "annotations" {
			return inAnnotations
		}
	case inAnnotations:
		if key == object.LastApplied {
			return hidden
		}
	}
	return outside
}

// item returns the site of an item of list, which is at s.
func (s site) item(list *document.Node, index int) site {
	switch s.zone {
	case inSecretItems:
		s.zone = inSecret
	case inData:
		s.zone = hidden
	}
	// In args, the item after --password is its value.
	flag, value := list.At(index-1).GetText(), list.At(index).GetText()
	isBareFlag := strings.HasPrefix(flag, "-") && !strings.ContainsAny(flag, "= ")
	isItsValue := isBareFlag && !strings.HasPrefix(value, "--")
	if isItsValue && isSecretName(flag) {
		s.name = flag
	}
	return s
}

func (s site) eachScalar(n *document.Node, visit func(site, *document.Node)) {
	if n.IsScalar() {
		visit(s, n)
		return
	}
	s = s.enter(n)
	for _, f := range n.Entries() {
		s.field(n, f.Key).eachScalar(f.Value, visit)
	}
	for i, item := range n.Elements() {
		s.item(n, i).eachScalar(item, visit)
	}
}

// isSecretData reports whether a value is a Secret's data, and so is hidden whatever it holds.
func (s site) isSecretData(n *document.Node) bool {
	if s.zone == inData { // The keys of a proper map are shown, but malformed data could be anything.
		return !n.Is(document.Map) && !n.Is(document.Null)
	}
	return s.zone == hidden
}

func (k *knowledge) isNamedSecret(s site, text string) bool {
	return s.zone != inSchema && k.isSecretUnder(s.name, text, s.holder)
}

// holdsUnnamedSecret reports whether a text is secret because of the name of its map, as in tokens: {ci: …}.
func (s site) holdsUnnamedSecret(text string) bool {
	if !s.inCredentials || s.zone == inSchema {
		return false
	}
	if identifies(s.name) || isSecretName(s.name) { // The value's own key decides.
		return false
	}
	return !IsOrdinary(text) && !placeholder().MatchString(text)
}

func (k *knowledge) isSecretByPlace(s site, text string) bool {
	if s.zone == hidden {
		return true
	}
	return k.isNamedSecret(s, text) || s.holdsUnnamedSecret(text)
}
