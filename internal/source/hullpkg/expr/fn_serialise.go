package expr

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"hull.dev/hull/internal/data/document"
)

func serialisingFunctions() []function {
	return []function{
		{names: "toYaml toYAML", takes: "any", run: toYAML},
		{names: "toJson", takes: "any", run: checked(argumentsFit, toJSON)},
		{names: "toRawJson", takes: "any", run: checked(argumentsFit, func(c call) (*document.Node, error) {
			return document.NewString(c.args[0].String()), nil
		})},
		{names: "fromYaml", takes: "text", run: checked(spendOnText, fromYAML)},
		{names: "fromYamlArray", takes: "text", run: checked(spendOnText, fromYAMLStream)},
		{names: "fromJson", takes: "text", run: checked(spendOnText, func(c call) (*document.Node, error) { return parseJSON(c.text(0)) })},
	}
}

func toYAML(c call) (*document.Node, error) {
	size := extent{indent: 2}
	if err := size.add(c.args[0], 0); err != nil {
		return nil, err
	}
	return document.NewString(strings.TrimSuffix(string(c.args[0].YAML()), "\n")), nil
}

func toJSON(c call) (*document.Node, error) {
	var out bytes.Buffer
	jsonv1.HTMLEscape(&out, c.args[0].JSON())
	return document.NewString(out.String()), nil
}

func fromYAMLStream(c call) (*document.Node, error) { return parseText(document.ParseYAML, c.text(0)) }

func fromYAML(c call) (*document.Node, error) {
	documents, err := fromYAMLStream(c)
	if err != nil {
		return nil, err
	}
	if len(documents.Items) > 1 {
		return nil, errors.New("the text holds several documents; use fromYamlArray")
	}
	return orNull(documents.At(0)), nil
}

func parseJSON(text string) (*document.Node, error) {
	documents, err := parseText(document.ParseJSON, text)
	if err != nil {
		return nil, err
	}
	if len(documents.Items) != 1 {
		return nil, errors.New("invalid JSON: the text must hold exactly one value")
	}
	return documents.Items[0], nil
}

// parseText returns a list of the documents in text.
func parseText(parse func(string, []byte, document.Options) ([]*document.Node, error), text string) (*document.Node, error) {
	if len(text) > maxText {
		return nil, errTooMuchText
	}
	// The parser's own complaint would quote the key.
	repeats := false
	documents, err := parse("", []byte(text), document.Options{Duplicate: func(error) { repeats = true }})
	// Its position is in the text, and must not pass for one in a template.
	if inText, ok := errors.AsType[*document.Error](err); ok && inText.At.Line > 0 {
		return nil, fmt.Errorf("line %d of the text: %w", inText.At.Line, inText.Err)
	}
	if err != nil {
		return nil, err
	}
	if repeats {
		return nil, errors.New("a map in the text repeats a key")
	}
	if err := checkTrees(documents...); err != nil {
		return nil, err
	}
	return listOf(documents, withoutPositions), nil
}

func withoutPositions(n *document.Node) *document.Node {
	bare := &document.Node{Kind: n.Kind, Text: n.Text}
	for _, item := range n.Items {
		bare.Items = append(bare.Items, withoutPositions(item))
	}
	for _, f := range n.Fields {
		bare.Fields = append(bare.Fields, document.Field{Key: f.Key, Value: withoutPositions(f.Value)})
	}
	return bare
}
