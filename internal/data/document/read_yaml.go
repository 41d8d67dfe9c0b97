package document

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// ParseYAML reads the documents of a user's YAML file, and leaves out the empty
// and null ones. Aliases and << merges are expanded, keys become their text,
// and a value with a custom tag becomes a map from the tag to the value.
func ParseYAML(file string, data []byte, options Options) ([]*Node, error) {
	text, err := Decode(file, data)
	if err := cmp.Or(err, options.checkValues(file, text)); err != nil {
		return nil, err
	}
	// JSON is valid YAML, but the YAML library refuses some of its escapes.
	if isJSON(text) {
		return ParseJSON(file, text, options)
	}
	// The library refuses every version directive but 1.1, and otherwise ignores it. See
	// https://github.com/yaml/go-yaml/blob/v3.0.6/parserc.go#L1197.
	if rest, found := bytes.CutPrefix(text, []byte("%YAML 1.2")); found {
		text = append([]byte("%YAML 1.1"), rest...)
	}

	// Both fast paths fall back to the library, which also produces every error message.
	if options.Shared != nil && len(text) > smallFile {
		if documents, err := options.Shared.parse(text, options.Dialect); err == nil {
			return documents, nil
		}
	}
	r := yamlReader{options: options, origin: &Origin{File: file}}
	if options.Dialect.isApplied() {
		if n, simple := readBlock(text, Applied, r.origin); simple {
			return []*Node{n}, nil
		}
	}
	documents, err := r.all(text)
	if options.Aliased != nil {
		options.Aliased(r.aliased)
	}
	return documents, err
}

// isJSON reports whether text is exactly one JSON object or array.
func isJSON(text []byte) bool {
	start := bytes.TrimSpace(text)
	opensBracket := bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("["))
	return opensBracket && jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
}

// all parses each document of text with the YAML library.
func (r *yamlReader) all(text []byte) ([]*Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var documents []*Node
	for {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, explainYAML(r.origin.File, text, err)
		}
		n, err := r.document(root.Content[0])
		if err != nil {
			return nil, err
		}
		if n.Kind != Null {
			documents = append(documents, n)
		}
	}
}

// yamlReader converts the YAML library's syntax tree to Nodes, and enforces the limits while it does.
type yamlReader struct {
	options Options
	origin  *Origin
	// scalars is Core or Kubectl, for the unquoted scalars of the current document.
	scalars Dialect

	anchors map[*yaml.Node]*anchor
	// values and deepest measure the text read so far, with its aliases expanded.
	values, deepest int
	// aliased is how many of those values came from aliases.
	aliased int
}

// anchor is a value that aliases refer to, and its size. Its node is nil while it is being read, which reveals a cycle.
type anchor struct {
	node           *Node
	values, height int
}

func (r *yamlReader) document(root *yaml.Node) (*Node, error) {
	r.scalars = Core
	if readsAsKubectl(root, r.options.Dialect) {
		r.scalars = Kubectl
	}
	r.anchors = map[*yaml.Node]*anchor{}
	return r.value(root, 0)
}

func readsAsKubectl(root *yaml.Node, dialect Dialect) bool {
	if dialect == ByDocument {
		return hasString(root, "apiVersion") && hasString(root, "kind")
	}
	return dialect != Core
}

func hasString(y *yaml.Node, key string) bool {
	for i := 0; y.Kind == yaml.MappingNode && i < len(y.Content); i += 2 {
		if y.Content[i].Value == key {
			return y.Content[i+1].ShortTag() == "!!str"
		}
	}
	return false
}

func (r *yamlReader) at(y *yaml.Node) Position { return Position{r.origin.File, y.Line} }

// value converts any node, and remembers it if it has an anchor.
func (r *yamlReader) value(y *yaml.Node, depth int) (*Node, error) {
	if y.Kind == yaml.AliasNode {
		return r.alias(y, depth)
	}
	if y.Anchor == "" {
		return r.content(y, depth)
	}
	a := &anchor{}
	r.anchors[y] = a
	values, deepest := r.values, r.deepest
	r.deepest = depth
	n, err := r.content(y, depth)
	*a = anchor{node: n, values: r.values - values, height: r.deepest - depth}
	r.deepest = max(r.deepest, deepest)
	return n, err
}

// alias shares the anchor's subtree, but counts toward the limits as if it were a copy.
func (r *yamlReader) alias(y *yaml.Node, depth int) (*Node, error) {
	if r.anchors[y.Alias] == nil { // The anchor is on a key, or in an earlier document.
		if _, err := r.value(y.Alias, depth); err != nil {
			return nil, err
		}
	}
	a := r.anchors[y.Alias]
	r.values += a.values
	r.aliased += a.values
	r.deepest = max(r.deepest, depth+a.height)
	switch {
	case a.node == nil:
		return nil, Errorf(r.at(y), "an alias refers to a value that contains it")
	case r.aliased > MaxAliasedValues:
		return nil, r.tooManyAliases(y)
	case r.deepest > MaxDepth:
		return nil, tooDeep(r.at(y))
	}
	shared := *a.node
	shared.Line = int32(y.Line)
	return &shared, nil
}

func (r *yamlReader) tooManyAliases(y *yaml.Node) error {
	return Errorf(r.at(y), "aliases expand to more than the limit of %d values", MaxAliasedValues)
}

// content converts a map, a list or a scalar.
func (r *yamlReader) content(y *yaml.Node, depth int) (*Node, error) {
	if depth > MaxDepth {
		return nil, tooDeep(r.at(y))
	}
	r.values += 1 + len(y.Value)/bytesPerValue
	r.deepest = max(r.deepest, depth)

	n := &Node{Line: int32(y.Line), Origin: r.origin}
	var err error
	switch y.Kind {
	case yaml.MappingNode:
		n.Kind = Map
		n.Fields, err = r.fields(y, depth)
	case yaml.SequenceNode:
		n.Kind = List
		n.Items = make([]*Node, len(y.Content))
		for i := 0; i < len(y.Content) && err == nil; i++ {
			n.Items[i], err = r.value(y.Content[i], depth+1)
		}
	default:
		n.Kind, n.Text, err = resolveScalar(y, r.scalars)
		if err != nil {
			err = &Error{r.at(y), err}
		}
	}
	if y.Style&yaml.TaggedStyle != 0 {
		n = r.applyTag(n, y)
	}
	return n, err
}

// kindTags are the tags that only state a value's kind, so that dropping them loses nothing.
var kindTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}

// applyTag reports the explicit tag of y, and returns what its node n becomes under that tag.
func (r *yamlReader) applyTag(n *Node, y *yaml.Node) *Node {
	if r.options.Tagged != nil && !slices.Contains(kindTags, y.Tag) {
		r.options.Tagged(y.Tag)
	}
	switch {
	case strings.HasPrefix(y.Tag, "!!"): // resolveScalar has handled the standard tags.
		return n
	case !r.options.Dialect.isApplied():
		return n.WithFields([]Field{{y.Tag, n}})
	case n.IsScalar(): // kubectl drops a custom tag, and reads its scalar as a string.
		return n.WithText(y.Value)
	}
	return n
}

func (r *yamlReader) fields(y *yaml.Node, depth int) ([]Field, error) {
	own := make([]Field, 0, len(y.Content)/2)
	var merges []merge
	for i := 0; i < len(y.Content); i += 2 {
		key := y.Content[i]
		value, err := r.value(y.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		value.Line = int32(key.Line)
		if key.Kind == yaml.AliasNode {
			r.aliased += len(key.Alias.Value) / bytesPerValue
			if r.aliased > MaxAliasedValues {
				return nil, r.tooManyAliases(key)
			}
			key = key.Alias
		}
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, Errorf(r.at(key), "a map's key must be text, not a list or a map; a value that starts with {{ needs quotes")
		case startsWithNoBreakSpace(key) && r.options.Dialect != Applied:
			// YAML does not count that as an indent, so the key would silently land in the parent map.
			return nil, Errorf(r.at(key), "the line is indented with a no-break space; YAML needs plain spaces")
		case key.Tag != "!!merge":
			r.values += len(key.Value) / bytesPerValue
			own = append(own, Field{r.keyText(key), value})
		default:
			more, err := mergedFields(value)
			if err != nil {
				return nil, err
			}
			merges = append(merges, merge{len(own), more})
		}
	}
	if merges == nil {
		return r.options.sortFields(own)
	}
	all := r.byPrecedence(own, merges)
	_, err := r.options.sortFields(own) // Only the map's own keys can be repeats, since overriding a merged key is normal.
	return NewMap(all...).Fields, err
}

func startsWithNoBreakSpace(key *yaml.Node) bool {
	unquoted := key.Style == 0
	return unquoted && strings.HasPrefix(key.Value, "\u00a0")
}

// merge is one << key of a map.
type merge struct {
	// after is how many of the map's own keys come before it.
	after  int
	fields []Field
}

// byPrecedence returns all the fields of a map, weakest first.
//
// In YAML a map's own keys win, and then the earlier merge. kubectl's library applies each << where it
// is written, so whatever comes later wins. See mapping in https://github.com/yaml/go-yaml/blob/v2.4.4/decode.go.
func (r *yamlReader) byPrecedence(own []Field, merges []merge) (all []Field) {
	if !r.options.Dialect.isApplied() {
		for _, m := range slices.Backward(merges) {
			all = append(all, m.fields...)
		}
		return append(all, own...)
	}
	taken := 0
	for _, m := range merges {
		all = append(append(all, own[taken:m.after]...), m.fields...)
		taken = m.after
	}
	return append(all, own[taken:]...)
}

// mergedFields returns the fields that a << adds, weakest first. In a list of maps, the earlier map wins.
func mergedFields(value *Node) (fields []Field, err error) {
	sources := []*Node{value}
	if value.Kind == List {
		sources = value.Items
	}
	for _, source := range slices.Backward(sources) {
		if source.Kind != Map {
			return nil, Errorf(source.Position(), "<< merges maps, not a %s", source.Kind)
		}
		fields = append(fields, source.Fields...)
	}
	return fields, nil
}

func (r *yamlReader) keyText(key *yaml.Node) string {
	if r.options.Dialect.isApplied() {
		return appliedKey(key)
	}
	return key.Value
}
