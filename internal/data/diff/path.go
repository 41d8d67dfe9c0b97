package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Path leads from a document's root to a value.
type Path []Step

// Step is a map's key or a list's item.
type Step struct {
	Key    string
	IsItem bool
	Pair
}

// Field returns the step to a map's key.
func Field(key string) Step { return Step{Key: key} }

// Item returns the step to a list's item.
func Item(pair Pair) Step { return Step{IsItem: true, Pair: pair} }

// Fields returns the path through nested maps.
func Fields(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i] = Field(key)
	}
	return path
}

// Then returns p with one more step. It never writes to the array behind p.
func (p Path) Then(step Step) Path { return append(slices.Clip(p), step) }

// Last returns the last step, or the zero Step for the root.
func (p Path) Last() Step {
	if len(p) == 0 {
		return Step{}
	}
	return p[len(p)-1]
}

// HasPrefix reports whether the path starts with the given map keys.
func (p Path) HasPrefix(keys ...string) bool {
	return len(p) >= len(keys) && slices.EqualFunc(p[:len(keys)], keys, func(s Step, key string) bool {
		return !s.IsItem && s.Key == key
	})
}

// Is reports whether the path consists of exactly the given map keys.
func (p Path) Is(keys ...string) bool { return len(p) == len(keys) && p.HasPrefix(keys...) }

// InOld returns the value at the path in the old document of its comparison.
func (p Path) InOld(root *document.Node) *document.Node {
	for _, step := range p {
		root = step.child(root, step.Old)
	}
	return root
}

// InNew returns the value at the path in the new document of its comparison.
func (p Path) InNew(root *document.Node) *document.Node {
	for _, step := range p {
		root = step.child(root, step.New)
	}
	return root
}

func (s Step) child(parent *document.Node, index int) *document.Node {
	if s.IsItem {
		return parent.At(index)
	}
	return parent.Get(s.Key)
}

// OldPointer spells the path as a JSON pointer into the old document of its comparison.
func (p Path) OldPointer() string { return p.pointer(func(s Step) int { return s.Old }) }

// NewPointer spells the path as a JSON pointer into the new document of its comparison.
func (p Path) NewPointer() string { return p.pointer(func(s Step) int { return s.New }) }

func (p Path) pointer(index func(Step) int) (pointer string) {
	for _, step := range p {
		if step.IsItem {
			pointer += "/" + strconv.Itoa(index(step))
		} else {
			pointer += Pointer(step.Key)
		}
	}
	return pointer
}

var (
	pointerEscapes   = strings.NewReplacer("~", "~0", "/", "~1")
	pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")
)

// Pointer returns the JSON pointer through nested maps.
func Pointer(keys ...string) (pointer string) {
	for _, key := range keys {
		pointer += "/" + pointerEscapes.Replace(key)
	}
	return pointer
}

// KeysOfPointer is the reverse of [Pointer].
func KeysOfPointer(pointer string) []string {
	keys := strings.Split(pointer, "/")[1:]
	for i, key := range keys {
		keys[i] = pointerUnescapes.Replace(key)
	}
	return keys
}

// String gives datadiff's spelling: spec.ports[port=53,protocol=UDP].name, args[2], $[id=7].
func (p Path) String() string {
	if len(p) == 0 || p[0].IsItem {
		return "$" + p.spell(Step.bracket)
	}
	return p.spell(Step.bracket)
}

// Dotted gives drift's spelling: an item is [name=api] where the list has one
// string key, and otherwise its index, as in spec.ports.0.port.
func (p Path) Dotted() string {
	return p.spell(func(s Step) string {
		if s.named() {
			return s.bracket()
		}
		return "." + strconv.Itoa(s.Index())
	})
}

// spell joins the keys with dots, and has item spell each step into a list.
func (p Path) spell(item func(Step) string) string {
	var out strings.Builder
	for i, step := range p {
		if step.IsItem {
			out.WriteString(item(step))
			continue
		}
		if i > 0 {
			out.WriteByte('.')
		}
		out.WriteString(document.Printable(step.Key))
	}
	return out.String()
}

// named reports whether the step is to an item whose key is a single string.
func (s Step) named() bool { return len(s.ID) == 1 && s.ID[0].Value.Is(document.String) }

func (s Step) bracket() string {
	if s.ID == nil {
		return "[" + strconv.Itoa(s.Index()) + "]"
	}
	parts := make([]string, len(s.ID))
	for i, f := range s.ID {
		parts[i] = f.Key + "=" + keyText(f.Value)
	}
	return "[" + document.Printable(strings.Join(parts, ",")) + "]"
}

// Compare orders paths as [Path.Dotted] spells them, with indexes as numbers.
func (p Path) Compare(other Path) int {
	return slices.CompareFunc(p, other, func(a, b Step) int {
		if a.named() && b.named() {
			return cmp.Compare(a.ID[0].Value.Text, b.ID[0].Value.Text)
		}
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Index(), b.Index()))
	})
}
