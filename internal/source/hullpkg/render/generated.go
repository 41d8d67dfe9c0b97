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

// A generator keeps the random values and times of a render, so that a later render can replay them.
//
// A generated value is recorded under its object and field, and neither is
// known until the document around it has been evaluated. So the first time an
// expression asks for one, a placeholder takes its slot. The placeholders are
// then found in the finished document, and it is evaluated again.
//
// The key is a JSON list, and release records keep it for ever:
//
//	[group, kind, namespace, name, field, call, n]
//
// The namespace is "" for the release's own, and n counts equal keys from 0.
// Where there is no name, because it is what is being generated or because the
// value is generated outside any object, "?" and a digest of site.fingerprint
// take its place.
type generator struct {
	generated map[string]*document.Node
	// keyCounts has the next n for each key.
	keyCounts map[string]int

	// The sites of the document being evaluated, by address.
	sites map[string]*site
	// waiting is the site whose errPostponed is on its way up to a slot.
	waiting *site
}

// placeholder is the kind of node that holds a site's address as its text.
const placeholder document.Kind = 255

var errPostponed = errors.New("the value is generated once its field is known")

// A unit is an expression or operand that is being evaluated, and is part of no other.
type unit struct {
	term term
	// frames is the length of the trail that led to it.
	frames int
	// calls counts how often it has made each generating call.
	calls map[string]int
}

// A site is a unit that generates values, at the end of one trail.
type site struct {
	// address identifies the site within this render.
	address string
	// fingerprint is a hash of the unit's literal text and of the loop elements that led to it.
	// Unlike the address, it stays the same when the template grows or is reordered.
	fingerprint []byte

	// placed says that the site's object and field are known.
	placed bool
	id     object.ID
	name   string
	field  string
	values map[string][]*document.Node
}

// evalDocument evaluates a document again and again, until no placeholder is left.
func (r *renderer) evalDocument(file *pack.File, t term) (*document.Node, error) {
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

// postpone returns the placeholder for the site that is waiting.
func (r *renderer) postpone() *document.Node {
	address := r.waiting.address
	r.waiting = nil
	return &document.Node{Kind: placeholder, Text: address, Origin: &document.Origin{}}
}

func (h *host) Generate(call string, generate func() (*document.Node, error)) (*document.Node, error) {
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
	if value == nil || h.mustRegenerate(s) {
		var err error
		if value, err = generate(); err != nil {
			return nil, err
		}
	}
	h.generated[key] = value
	s.values[call] = append(s.values[call], value)
	return value, h.output.spend(nodeCost + len(key))
}

func (r *renderer) mustRegenerate(s *site) bool {
	return r.in.Regenerate != nil && r.in.Regenerate(s.id, s.field)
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
	uncounted := document.NewList(parts...).String()
	n := r.keyCounts[uncounted]
	r.keyCounts[uncounted]++
	return document.NewList(append(parts, document.NewInt(int64(n)))...).String()
}

// IsPassword reports whether the key of a generated value is that of a password or a
// private key, and not of a time, a hash or a certificate.
func IsPassword(key string) bool {
	function := functionOf(key)
	return strings.HasPrefix(function, "rand") || slices.Contains([]string{"uuidv4", "genPrivateKey"}, function)
}

// PasswordValue turns the text of a password into the value to replay under its key. That is a number for randInt.
func PasswordValue(key, text string) *document.Node {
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
	trail := r.trail[:r.unit.frames]
	address := fmt.Appendf(nil, "%p", r.unit.term)
	for _, t := range trail {
		address = fmt.Appendf(address, " %p %d", t.by, t.index)
	}
	s := r.sites[string(address)]
	if s == nil {
		s = &site{address: string(address), fingerprint: fingerprint(r.unit.term, trail), values: map[string][]*document.Node{}}
		r.sites[s.address] = s
	}
	return s
}

// fingerprint returns a hash, since a loop's element may be large or secret.
func fingerprint(t term, trail []frame) []byte {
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

// placeSites tells the sites of a document's placeholders where they are, and returns how many there were.
func (r *renderer) placeSites(file *pack.File, d *document.Node) (count int) {
	known := func(keys ...string) string {
		if n := d.Get(keys...); !n.Is(placeholder) {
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
			s.name = fmt.Sprintf("?%.12x", sha256.Sum256(slices.Concat([]byte(file.Path), s.fingerprint)))
		}
		count++
	}

	// The object's identity is part of every key. So if that is generated,
	// it goes first, and the other fields wait for the next evaluation.
	for _, field := range []string{"apiVersion", "kind", "metadata", "metadata.namespace", "metadata.name"} {
		if n := d.Get(strings.Split(field, ".")...); n.Is(placeholder) {
			assign(n, field)
			return count
		}
	}
	eachPlaceholder(d, nil, assign)
	return count
}

func eachPlaceholder(n *document.Node, field []byte, visit func(n *document.Node, field string)) {
	if n.Kind == placeholder {
		visit(n, strings.TrimPrefix(string(field), "."))
	}
	for i, item := range n.Items {
		if name := item.Get("name"); name.GetText() != "" && name.Kind != placeholder {
			eachPlaceholder(item, fmt.Appendf(field, "[name=%s]", name.Text), visit)
		} else {
			eachPlaceholder(item, fmt.Appendf(field, ".%d", i), visit)
		}
	}
	for _, f := range n.Fields {
		eachPlaceholder(f.Value, append(append(field, '.'), f.Key...), visit)
	}
}
