package render

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/source/hullpkg/pack"
)

// A generated value is recorded under its object and field, and neither is
// known until the document around it has been evaluated. So the first time an
// expression asks for one, a stand-in takes its slot. The stand-ins are then
// found in the finished document, and it is evaluated again.
//
// The key is a JSON list, and release records keep it for ever:
//
//	[group, kind, namespace, name, field, call, n]
//
// The namespace is "" for the release's own, and n counts equal keys from 0.
// Where there is no name, because it is what is being generated or because the
// value is drawn outside any object, "?" and a digest of site.whereabouts
// stand for it.
type generator struct {
	generated map[string]*document.Node
	taken     map[string]int

	// The sites of the document being evaluated, by address.
	sites map[string]*site
	// waiting is the site whose errPostponed is on its way up to a slot.
	waiting *site
}

// standIn is the kind of node that holds a site's address as its text.
const standIn document.Kind = 255

var errPostponed = errors.New("the value is generated once its field is known")

// A unit is an expression or operand that is being evaluated, and is part of no other.
type unit struct {
	term term
	// turns is the length of the trail that led to it.
	turns int
	calls map[string]int
}

// A site is a unit that generates values, at the end of one trail.
type site struct {
	address string
	// whereabouts are the unit's literal text and the loop elements that led to it.
	// Unlike the address, they survive additions and reordering.
	whereabouts []byte

	placed bool
	id     object.ID
	name   string
	field  string
	values map[string][]*document.Node
}

// settle evaluates a document until no stand-in is left.
func (r *renderer) settle(file *pack.File, t term) (*document.Node, error) {
	r.sites = map[string]*site{}
	for {
		res, err := r.slot(t, r.scope)
		if err != nil || len(r.sites) == 0 {
			return res.node, err
		}
		placed := 0
		for _, d := range itemsOrSelf(res.node) {
			placed += r.placeSites(file, d)
		}
		if placed == 0 {
			return res.node, nil
		}
	}
}

func (r *renderer) postpone() *document.Node {
	n := r.waiting.address
	r.waiting = nil
	return &document.Node{Kind: standIn, Text: n, Origin: &document.Origin{}}
}

func (h *host) Generate(call string, draw func() (*document.Node, error)) (*document.Node, error) {
	s := h.currentSite()
	if !s.placed {
		h.waiting = s
		return nil, errPostponed
	}
	if h.unit.calls == nil {
		h.unit.calls = map[string]int{}
	}
	nth := h.unit.calls[call]
	h.unit.calls[call]++
	if nth < len(s.values[call]) {
		return s.values[call][nth], nil
	}

	key := h.keyFor(s, call)
	value := h.in.Generated[key]
	if value == nil || h.in.Regenerate != nil && h.in.Regenerate(s.id, s.field) {
		var err error
		if value, err = draw(); err != nil {
			return nil, err
		}
	}
	h.generated[key] = value
	s.values[call] = append(s.values[call], value)
	return value, h.output.spend(nodeCost + len(key))
}

func (r *renderer) keyFor(s *site, call string) string {
	namespace := s.id.Namespace
	if namespace == r.in.Release.Namespace {
		namespace = ""
	}
	var parts []*document.Node
	for _, text := range []string{s.id.Group, s.id.Kind, namespace, s.name, s.field, call} {
		parts = append(parts, document.NewString(text))
	}
	equal := document.NewList(parts...).String()
	n := r.taken[equal]
	r.taken[equal]++
	return document.NewList(append(parts, document.NewInt(int64(n)))...).String()
}

// IsDraw reports whether the key of a generated value is that of a password or a
// private key, and not of a time, a hash or a certificate.
func IsDraw(key string) bool {
	function := functionOf(key)
	return strings.HasPrefix(function, "rand") || function == "uuidv4" || function == "genPrivateKey"
}

// Draw returns the generated value that has a text, under such a key.
func Draw(key, text string) *document.Node {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && functionOf(key) == "randInt" {
		return document.NewInt(number)
	}
	return document.NewString(text)
}

func functionOf(key string) string {
	const call = 5
	parts, _ := document.FromJSON([]byte(key))
	function, _, _ := strings.Cut(parts.At(call).GetText(), ":")
	return function
}

func (r *renderer) currentSite() *site {
	trail := r.trail[:r.unit.turns]
	address := fmt.Appendf(nil, "%p", r.unit.term)
	for _, t := range trail {
		address = fmt.Appendf(address, " %p %d", t.by, t.index)
	}
	s := r.sites[string(address)]
	if s == nil {
		s = &site{address: string(address), whereabouts: whereabouts(r.unit.term, trail), values: map[string][]*document.Node{}}
		r.sites[s.address] = s
	}
	return s
}

// whereabouts returns a digest, since a loop's element may be large or secret.
func whereabouts(t term, trail []turn) []byte {
	digest := sha256.New()
	if s, ok := t.(*scalar); ok {
		for _, p := range s.parts {
			if p.expression == nil {
				fmt.Fprintf(digest, "%q", p.text)
			}
		}
	}
	for _, step := range trail {
		if step.element != nil {
			fmt.Fprintf(digest, "/%q", cmp.Or(step.element.Text, step.element.GetText("name"), strconv.Itoa(step.index)))
		}
	}
	return digest.Sum(nil)
}

// placeSites tells the sites of a document's stand-ins where they are, and returns how many there were.
func (r *renderer) placeSites(file *pack.File, d *document.Node) (count int) {
	known := func(keys ...string) string {
		if n := d.Get(keys...); !n.Is(standIn) {
			return n.GetText()
		}
		return ""
	}
	ref := object.Ref{APIVersion: known("apiVersion"), Kind: known("kind"), Name: known("metadata", "name")}
	if ref.Kind != "" {
		ref.Namespace = cmp.Or(known("metadata", "namespace"), r.in.Release.Namespace)
	}
	assign := func(n *document.Node, field string) {
		s := r.sites[n.Text]
		s.placed = true
		s.id = ref.ID()
		s.name = ref.Name
		s.field = field
		if s.name == "" {
			s.name = fmt.Sprintf("?%.12x", sha256.Sum256(slices.Concat([]byte(file.Path), s.whereabouts)))
		}
		count++
	}

	// The other fields wait for a round in which the object has its identity.
	for _, field := range []string{"apiVersion", "kind", "metadata", "metadata.namespace", "metadata.name"} {
		if n := d.Get(strings.Split(field, ".")...); n.Is(standIn) {
			assign(n, field)
			return count
		}
	}
	eachStandIn(d, nil, assign)
	return count
}

func eachStandIn(n *document.Node, field []byte, visit func(n *document.Node, field string)) {
	if n.Kind == standIn {
		visit(n, strings.TrimPrefix(string(field), "."))
	}
	for i, item := range n.Items {
		if name := item.Get("name"); name.GetText() != "" && name.Kind != standIn {
			eachStandIn(item, fmt.Appendf(field, "[name=%s]", name.Text), visit)
		} else {
			eachStandIn(item, fmt.Appendf(field, ".%d", i), visit)
		}
	}
	for _, f := range n.Fields {
		eachStandIn(f.Value, append(append(field, '.'), f.Key...), visit)
	}
}
