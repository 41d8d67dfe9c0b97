package mask

import (
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Place is where a field stands: at Path in the two documents that were compared. Either may be nil.
type Place struct {
	Path     diff.Path
	Old, New *document.Node
}

// sites returns what each of the two documents says of the place. A secret in one of them is enough.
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

// zone is the part of a document that a value is in.
type zone uint8

const (
	outside zone = iota
	// inSchema is a CRD, where password is only the name of a field.
	inSchema
	inSecretItems
	inSecret
	inMetadata
	inAnnotations
	inData
	hidden
)

// site is all that a value's place says of it.
type site struct {
	zone zone
	// name is the value's key or, for that of a variable or a flag, their name. A list's items have the list's.
	name string
	// holder is the map with that key.
	holder *document.Node
	// encoded says that the value is in base64, as a Secret's data are.
	encoded bool
	// inCredentials says that the holder has a secret name, as tokens: {ci: …} has.
	inCredentials bool
}

// enter takes note of a document that begins here.
func (s site) enter(n *document.Node) site {
	if s.zone != outside || !object.Is(n) {
		return s
	}
	o := object.Object{Node: n}
	switch {
	case o.APIVersion() == "v1" && (o.Kind() == "Secret" || o.Kind() == "SecretList"):
		s.zone = inSecret
	case object.CRD.Is(o):
		s.zone = inSchema
	}
	return s
}

func (s site) field(holder *document.Node, key string) site {
	child := site{zone: s.zone.field(key), name: key, holder: holder}
	child.encoded = s.zone == inSecret && key == "data" || s.zone == inData && s.encoded
	child.inCredentials = namesCredentials(s.name) && !isReference(holder)
	if key != "value" {
		return child
	}
	if name := holder.GetText("name"); name != "" {
		child.name = name
	} else if isSecretName(s.name) {
		child.name = s.name
	}
	return child
}

func (z zone) field(key string) zone {
	switch {
	case z == inSchema:
		return inSchema
	case z == inSecret && key == "items":
		return inSecretItems
	case z == inSecret && (key == "data" || key == "stringData"):
		return inData
	case z == inSecret && key == "metadata":
		return inMetadata
	case z == inMetadata && key == "annotations":
		return inAnnotations
	case z == inData, z == hidden, z == inAnnotations && key == object.LastApplied:
		return hidden
	}
	return outside
}

func (s site) item(list *document.Node, index int) site {
	switch s.zone {
	case inSecretItems:
		s.zone = inSecret
	case inData:
		s.zone = hidden
	}
	// In args, the item after --password is its value.
	flag, value := list.At(index-1).GetText(), list.At(index).GetText()
	takesValue := strings.HasPrefix(flag, "-") && !strings.ContainsAny(flag, "= ")
	if takesValue && !strings.HasPrefix(value, "--") && isSecretName(flag) {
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

// isSecretData reports whether a value is a Secret's own, whatever it holds.
func (s site) isSecretData(n *document.Node) bool {
	malformed := s.zone == inData && !n.Is(document.Map) && !n.Is(document.Null)
	return s.zone == hidden || malformed
}

func (k *knowledge) isNamedSecret(s site, text string) bool {
	return s.zone != inSchema && k.isSecretUnder(s.name, text, s.holder)
}

func (s site) holdsUnnamedSecret(text string) bool {
	if !s.inCredentials || s.zone == inSchema || identifies(s.name) || isSecretName(s.name) {
		return false
	}
	return !IsOrdinary(text) && !placeholder().MatchString(text)
}

func (k *knowledge) isSecretByPlace(s site, text string) bool {
	return s.zone == hidden || k.isNamedSecret(s, text) || s.holdsUnnamedSecret(text)
}
