package document

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ParseJSON reads the JSON documents of a user's file, with their positions.
func ParseJSON(file string, data []byte, options Options) ([]*Node, error) {
	text, err := Decode(file, data)
	if err := cmp.Or(err, options.checkValues(file, text)); err != nil {
		return nil, err
	}
	r := newJSONReader(text)
	r.origin = &Origin{File: file}
	r.options = options
	var documents []*Node
	for {
		n, err := r.value(0)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, r.explain(err)
		}
		documents = append(documents, n)
	}
}

// FromJSON reads one value that a program wrote, without positions.
func FromJSON(data []byte) (*Node, error) {
	r := newJSONReader(data)
	r.options.Duplicate = func(error) {}
	return r.value(0)
}

// UnmarshalJSON lets a struct hold a tree.
func (n *Node) UnmarshalJSON(data []byte) error {
	parsed, err := FromJSON(data)
	if err == nil {
		*n = *parsed
	}
	return err
}

type jsonReader struct {
	decoder *jsontext.Decoder
	text    []byte
	origin  *Origin
	options Options

	// line is the line number at the byte offset counted, so that no line break is counted twice.
	line, counted int
	// fields and items are stacks of the content of all open maps and lists, so that each one's slice is allocated once.
	fields []Field
	items  []*Node
}

func newJSONReader(text []byte) *jsonReader {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return &jsonReader{decoder: decoder, text: text, line: 1}
}

func (r *jsonReader) currentLine() int32 {
	if r.origin == nil {
		return 0
	}
	offset := int(r.decoder.InputOffset())
	r.line += bytes.Count(r.text[r.counted:offset], []byte("\n"))
	r.counted = offset
	return int32(r.line)
}

func (r *jsonReader) value(depth int) (*Node, error) {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &Node{Line: r.currentLine(), Origin: r.origin}
	if depth > MaxDepth {
		return nil, tooDeep(n.Position())
	}
	switch token.Kind() {
	case '{':
		n.Kind = Map
		n.Fields, err = r.members(depth)
	case '[':
		n.Kind = List
		n.Items, err = r.elements(depth)
	case '"':
		n.Kind = String
		n.Text = token.String()
	case '0':
		n.Kind = Number
		n.Text = token.String()
	case 't', 'f':
		n.Kind = Bool
		n.Text = token.String()
	}
	return n, err
}

func (r *jsonReader) members(depth int) ([]Field, error) {
	start := len(r.fields)
	for {
		token, err := r.decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		if token.Kind() == '}' {
			fields := slices.Clone(r.fields[start:])
			r.fields = r.fields[:start]
			return r.options.sortFields(fields)
		}
		key := token.String()
		line := r.currentLine()
		value, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		value.Line = line
		r.fields = append(r.fields, Field{key, value})
	}
}

func (r *jsonReader) elements(depth int) ([]*Node, error) {
	start := len(r.items)
	for r.decoder.PeekKind() != ']' {
		item, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		r.items = append(r.items, item)
	}
	items := slices.Clone(r.items[start:])
	r.items = r.items[:start]
	_, err := r.decoder.ReadToken()
	return items, err
}

// explain adds the line to a syntax error, and removes any text that it quotes from the file, which may be secret.
func (r *jsonReader) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	at := Position{r.origin.File, lineAt(bytes.TrimRight(r.text, " \t\n"), int(syntax.ByteOffset))}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return Errorf(at, "invalid JSON: the file ends in the middle of a value")
	}
	rest := r.text[min(int(syntax.ByteOffset), len(r.text)):]
	switch {
	case bytes.HasPrefix(rest, []byte("//")), bytes.HasPrefix(rest, []byte("/*")), bytes.HasPrefix(rest, []byte("#")):
		return &Error{at, notStrict("invalid JSON: comments are not allowed")}
	case regexp.MustCompile(`^,\s*[}\]]`).Match(rest):
		return &Error{at, notStrict("invalid JSON: a trailing comma is not allowed")}
	}
	quoted := regexp.MustCompile(`^invalid (character|escape sequence|surrogate pair) ('.+?'|".+?"|` + "`.+?`) ")
	cause := quoted.ReplaceAllString(syntax.Err.Error(), "unexpected $1 ")
	cause, _, _ = strings.Cut(cause, " in literal")
	return Errorf(at, "invalid JSON: %s", cause)
}

// ErrNotStrictJSON marks the error for a comment or a trailing comma.
var ErrNotStrictJSON = errors.New("not strict JSON")

// notStrict is an error with its own message that matches ErrNotStrictJSON.
type notStrict string

func (e notStrict) Error() string { return string(e) }

func (e notStrict) Unwrap() error { return ErrNotStrictJSON }
