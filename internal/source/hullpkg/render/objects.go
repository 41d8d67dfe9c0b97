package render

import (
	"cmp"
	"encoding/base64"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/source/hullpkg/expr"
	"hull.dev/hull/internal/source/hullpkg/pack"
)

func (r *renderer) compileFile(file *pack.File) ([]term, error) {
	c, documents, err := parse(file.Name, file.Data, r.output)
	if err != nil {
		return nil, err
	}
	return c.compileAll(documents)
}

// documents evaluates a file, and leaves out the empty documents.
func (r *renderer) documents(file *pack.File, terms []term) ([]*document.Node, error) {
	var documents []*document.Node
	for _, t := range terms {
		n, err := r.evalDocument(file, t)
		if err != nil {
			return nil, err
		}
		for _, d := range itemsOrSelf(n) {
			isEmptyMap := d.Kind == document.Map && len(d.Fields) == 0
			if d.Kind != document.Null && !isEmptyMap {
				documents = append(documents, d)
			}
		}
	}
	return documents, nil
}

func itemsOrSelf(n *document.Node) []*document.Node {
	if n == nil || n.Kind == document.List {
		return n.Elements()
	}
	return []*document.Node{n}
}

func (r *renderer) renderTemplates(out *Output, manifest objectSet) error {
	compiled, err := inParallel(r.content.Templates, r.compileFile)
	if err != nil {
		return err
	}
	for i, file := range r.content.Templates {
		documents, err := r.documents(file, compiled[i])
		if err != nil {
			return err
		}
		objects, notes, err := manifest.addAll(documents)
		if err != nil {
			return err
		}
		if notes != nil {
			out.Notes = notes.Text
		}
		for _, o := range objects {
			out.Objects = append(out.Objects, o)
			out.Templates[o.ID()] = file.Path
		}
	}
	return nil
}

func (r *renderer) objectsOf(file *pack.File, set objectSet) ([]object.Object, error) {
	terms, err := r.compileFile(file)
	if err != nil {
		return nil, err
	}
	documents, err := r.documents(file, terms)
	if err != nil {
		return nil, err
	}
	objects, _, err := set.addAll(documents)
	return objects, err
}

func (r *renderer) renderTests() ([]Test, error) {
	var tests []Test
	for _, file := range r.content.Tests {
		objects, err := r.objectsOf(file, r.newObjectSet())
		if err != nil {
			return nil, err
		}
		if len(objects) > 0 {
			tests = append(tests, Test{strings.TrimPrefix(file.Path, "tests/"), objects})
		}
	}
	return tests, nil
}

func (r *renderer) readCRDs(out *Output, manifest objectSet) error {
	parsed, err := inParallel(r.content.CRDs, func(file *pack.File) ([]*document.Node, error) {
		if err := r.output.spend(0); err != nil {
			return nil, err
		}
		documents, err := document.ParseYAML(file.Name, file.Data, document.Options{Dialect: document.Kubectl})
		if err != nil {
			return nil, err
		}
		if err := r.spendOn(document.NewList(documents...)); err != nil {
			return nil, &document.Error{At: document.Position{File: file.Name}, Err: err}
		}
		return documents, nil
	})
	if err != nil {
		return err
	}
	for i, file := range r.content.CRDs {
		for _, d := range parsed[i] {
			o, err := manifest.add(d)
			if err != nil {
				return err
			}
			// Objects in crds/ are applied without a check of who owns them, so nothing else may hide there.
			if !object.CRD.Is(o) {
				return document.Errorf(o.Position(), "%s is not a CustomResourceDefinition; move it to templates/", o.ID())
			}
			out.CRDs = append(out.CRDs, o)
			out.Templates[o.ID()] = file.Path
		}
	}
	return nil
}

// spendOn counts a tree with its aliases expanded.
func (r *renderer) spendOn(n *document.Node) error {
	size := nodeCost + len(n.Text)
	for _, item := range n.Items {
		if err := r.spendOn(item); err != nil {
			return err
		}
	}
	for _, f := range n.Fields {
		size += len(f.Key)
		if err := r.spendOn(f.Value); err != nil {
			return err
		}
	}
	return r.output.spend(size)
}

// An objectSet holds objects that are applied together, and so must all be different.
type objectSet struct {
	namespace string
	seen      map[object.ID]*document.Node
}

func (r *renderer) newObjectSet() objectSet {
	return objectSet{r.in.Release.Namespace, map[object.ID]*document.Node{}}
}

func (s objectSet) id(o object.Object) object.ID {
	id := o.ID()
	id.Namespace = cmp.Or(id.Namespace, s.namespace)
	return id
}

func (s objectSet) find(o object.Object) *document.Node { return s.seen[s.id(o)] }

// addAll adds the objects among the documents, and returns the last of the notes.
func (s objectSet) addAll(documents []*document.Node) (objects []object.Object, notes *document.Node, err error) {
	for _, d := range documents {
		if message := d.Get("message"); len(d.Fields) == 1 && message.Is(document.String) {
			notes = message
			continue
		}
		o, err := s.add(d)
		if err != nil {
			return nil, nil, err
		}
		objects = append(objects, o)
	}
	return objects, notes, nil
}

func (s objectSet) add(d *document.Node) (object.Object, error) {
	o := object.Object{Node: d}
	if d.Kind != document.Map {
		return o, document.Errorf(d.Position(), "a document must be a Kubernetes object, not a %s", d.Kind)
	}
	for _, keys := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}} {
		field := d.Get(keys...)
		hasType := field.Is(document.String) || keys[0] == "metadata" // A name such as 2048 is applied as its text.
		if field.GetText() == "" || !hasType {
			at := cmp.Or(field, d).Position()
			return o, document.Errorf(at, "the object needs %s, as text that is not empty", strings.Join(keys, "."))
		}
	}
	if first := s.find(o); first != nil {
		return o, document.Errorf(d.Position(), "%s is rendered twice: here and at %s", o.ID(), first.Position())
	}
	s.seen[s.id(o)] = d
	return withBytesEncoded(o)
}

// binaryFields has, for each kind that can hold bytes, its field for text and its field for base64.
var binaryFields = map[object.GroupKind]struct{ text, base64 string }{
	object.ConfigMap: {"data", "binaryData"},
	object.Secret:    {"stringData", "data"},
}

// withBytesEncoded moves each value that is not UTF-8 to the base64 field of a ConfigMap
// or a Secret, as kubectl create does. Anywhere else, such a value is an error.
func withBytesEncoded(o object.Object) (object.Object, error) {
	if !o.HasBytes() {
		return o, nil
	}
	isBinary := func(n *document.Node) bool { return n.IsScalar() && n.HasBytes() }
	if fields, ok := binaryFields[o.ID().GroupKind]; ok {
		for _, f := range o.Get(fields.text).Entries() {
			if isBinary(f.Value) && o.Get(fields.base64, f.Key) == nil {
				encoded := f.Value.WithText(base64.StdEncoding.EncodeToString([]byte(f.Value.Text)))
				o = o.Set(nil, fields.text, f.Key).Set(encoded, fields.base64, f.Key)
			}
		}
	}
	for n := range o.All() {
		if isBinary(n) {
			return o, &document.Error{At: n.Position(), Err: expr.ErrNotText}
		}
	}
	return o, nil
}
