package document

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML returns block YAML with sorted keys, two spaces of indent and a final
// line break. It quotes so that YAML 1.1 and 1.2 readers see the same data.
func (n *Node) YAML() []byte {
	if out, simple := n.appendBlock(make([]byte, 0, 1<<10), 0); simple {
		return out
	}
	return n.encoded()
}

// JoinYAML returns the text of a file with those documents.
func JoinYAML(documents []*Node) []byte {
	texts := make([][]byte, len(documents))
	for i, d := range documents {
		texts[i] = d.YAML()
	}
	return bytes.Join(texts, []byte("---\n"))
}

// encoded returns the YAML that the library's encoder writes.
func (n *Node) encoded() []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	// Neither can fail: the tree is well formed and the buffer takes everything.
	_ = encoder.Encode(n.yamlNode())
	_ = encoder.Close()
	return out.Bytes()
}

func (n *Node) yamlNode() *yaml.Node {
	switch {
	case n == nil || n.Kind == Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case n.Kind == String:
		return yamlString(n.Text)
	case n.Kind == Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: yamlNumber(n.Text)}
	case n.Kind == Bool:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	case n.Kind == List:
		y := &yaml.Node{Kind: yaml.SequenceNode, Content: make([]*yaml.Node, len(n.Items))}
		for i, item := range n.Items {
			y.Content[i] = item.yamlNode()
		}
		return y
	}
	y := &yaml.Node{Kind: yaml.MappingNode, Content: make([]*yaml.Node, 0, 2*len(n.Fields))}
	for _, f := range n.Fields {
		y.Content = append(y.Content, yamlString(f.Key), f.Value.yamlNode())
	}
	return y
}

// yamlNumber keeps a number's spelling if both dialects read it as the same number, and otherwise respells it in decimal.
func yamlNumber(spelling string) string {
	core, _ := resolvePlain(spelling, Core)
	kubectl, text := resolvePlain(spelling, Kubectl)
	isNumberInBoth := core == Number && kubectl == Number
	if isNumberInBoth && canonicalNumber(text) == canonicalNumber(spelling) {
		return spelling
	}
	return decimal(spelling)
}

func yamlString(text string) *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\uFFFD")}
	if needsQuotes(y.Value) {
		y.Style = yaml.DoubleQuotedStyle
	}
	return y
}

// needsQuotes reports whether a string must be in double quotes for every YAML reader to get it back unchanged.
func needsQuotes(text string) bool {
	core, _ := resolvePlain(text, Core)
	kubectl, _ := resolvePlain(text, Kubectl)
	switch {
	case core != String || kubectl != String:
		return true
	case text == "<<" || text == "=": // YAML 1.1 gives these two a meaning of their own.
		return true
	case strings.Contains(text, ":") && strings.Trim(text, "0123456789:._+-") == "": // YAML 1.1 reads 12:30 as a number in base 60.
		return true
	case strings.ContainsAny(text[:1], " \t\n"): // The encoder misplaces the indent of a block that starts with white space.
		return true
	case strings.HasPrefix(text, "\u00a0"): // ParseYAML would take that for a wrong indent.
		return true
	}
	return strings.ContainsFunc(text, needsEscape)
}

// needsEscape reports whether YAML can hold a character only as an escape.
func needsEscape(r rune) bool {
	switch r {
	case '\n', '\t':
		return false
	case '\u2028', '\u2029': // The parser would fold these line breaks of Unicode.
		return true
	}
	return isControl(r)
}
