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

// yamlNumber keeps a spelling that both dialects read as that number.
func yamlNumber(spelling string) string {
	core, _ := resolvePlain(spelling, Core)
	kubectl, text := resolvePlain(spelling, Kubectl)
	if core == Number && kubectl == Number && canonicalNumber(text) == canonicalNumber(spelling) {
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

func needsQuotes(text string) bool {
	core, _ := resolvePlain(text, Core)
	kubectl, _ := resolvePlain(text, Kubectl)
	if core != String || kubectl != String || text == "<<" || text == "=" {
		return true
	}
	// YAML 1.1 reads 12:30 as a number in base 60.
	if strings.Contains(text, ":") && strings.Trim(text, "0123456789:._+-") == "" {
		return true
	}
	// The encoder misplaces the indentation of a block that starts with white
	// space, and the parser folds the line breaks of Unicode.
	return strings.ContainsAny(text[:1], " \t\n") || strings.HasPrefix(text, "\u00a0") || strings.ContainsFunc(text, func(r rune) bool {
		return r == '\u2028' || r == '\u2029' || isControl(r) && r != '\n' && r != '\t'
	})
}
