package format

import (
	"bytes"
	"errors"
	"math/big"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"hull.dev/hull/internal/data/document"
)

// readTOML builds the tree from the parser's syntax nodes. The library's decoder is no use
// here: it rounds floats, and it searches all earlier keys for each new one, which is slow for large files.
func readTOML(file *File, text []byte) error {
	r := tomlReader{file: file}
	r.Reset(text)
	root := &table{}
	for current := root; r.NextExpression(); {
		var err error
		if e := r.Expression(); e.Kind == unstable.KeyValue {
			err = r.assign(current, e)
		} else {
			current, err = r.header(root, e)
		}
		if err != nil {
			return err
		}
	}
	if parseErr, ok := errors.AsType[*unstable.ParserError](r.Error()); ok {
		// Highlight is a slice of text, so its capacity gives its offset. The end of the message may quote a secret.
		offset := min(cap(text)-cap(parseErr.Highlight), len(text))
		cause, _, _ := strings.Cut(parseErr.Message, " U+")
		cause = strings.TrimRight(strings.TrimSuffix(cause, " but got"), ":")
		return file.errorf(1+bytes.Count(text[:offset], []byte("\n")), "%s", cause)
	}
	if len(root.fields) > 0 {
		file.Documents = []*document.Node{root.node()}
	}
	return r.Error()
}

// table is a TOML value that later lines may still add to.
type table struct {
	madeBy origin
	depth  int
	fields map[string]*table
	// items is not nil in a list.
	items  []*table
	scalar *document.Node
}

// origin is the syntax that defined a table. TOML's rules for which later lines may add to it depend on that.
type origin uint8

const (
	longerHeader origin = iota // a in [a.b]
	ownHeader                  // [a]
	listHeader                 // [[a]]
	dottedKey                  // a in a.b = 1
	assignment                 // a = {}
)

type tomlReader struct {
	unstable.Parser
	file *File
}

func (r *tomlReader) errorAt(key *unstable.Node, format string, args ...any) error {
	return r.file.errorf(r.Shape(key.Raw).Start.Line, format, args...)
}

func (r *tomlReader) redefined(key *unstable.Node) error {
	return r.errorAt(key, "the key %q is already defined", key.Data)
}

func (r *tomlReader) newTable(parent *table, key *unstable.Node) (*table, error) {
	if parent.depth >= document.MaxDepth {
		return nil, r.errorAt(key, "nested deeper than the limit of %d levels", document.MaxDepth)
	}
	return &table{depth: parent.depth + 1}, nil
}

// child finds or makes the value of a key.
func (r *tomlReader) child(parent *table, key *unstable.Node) (t *table, isNew bool, err error) {
	if existing := parent.fields[string(key.Data)]; existing != nil {
		return existing, false, nil
	}
	if parent.fields == nil {
		parent.fields = map[string]*table{}
	}
	t, err = r.newTable(parent, key)
	parent.fields[string(key.Data)] = t
	return t, true, err
}

// header returns the table that the lines below [a.b] or [[a.b]] fill.
func (r *tomlReader) header(t *table, e *unstable.Node) (*table, error) {
	for keys := e.Key(); keys.Next(); {
		key := keys.Node()
		child, isNew, err := r.child(t, key)
		if err != nil {
			return nil, err
		}
		switch {
		case !keys.IsLast(): // The a of [a.b] may be anything but an assigned value.
			if child.madeBy == assignment {
				return nil, r.redefined(key)
			}
		case e.Kind == unstable.Table: // [a] must be the first to define a.
			if child.madeBy != longerHeader {
				return nil, r.redefined(key)
			}
			child.madeBy = ownHeader
		default: // [[a]] starts a list, or adds to one that it started.
			if !isNew && child.madeBy != listHeader {
				return nil, r.redefined(key)
			}
			item, err := r.newTable(child, key)
			if err != nil {
				return nil, err
			}
			child.madeBy = listHeader
			child.items = append(child.items, item)
		}
		t = child
		if t.madeBy == listHeader {
			t = t.items[len(t.items)-1]
		}
	}
	return t, nil
}

// assign reads a line such as a.b = value into t.
func (r *tomlReader) assign(t *table, e *unstable.Node) error {
	var key *unstable.Node
	for keys := e.Key(); keys.Next(); {
		key = keys.Node()
		child, isNew, err := r.child(t, key)
		if err != nil {
			return err
		}
		mayExtend := !keys.IsLast() && child.madeBy == dottedKey
		if !isNew && !mayExtend {
			return r.redefined(key)
		}
		child.madeBy = dottedKey
		t = child
	}
	t.madeBy = assignment
	return r.fill(t, key, e.Value())
}

// fill gives t the value of an assignment. The key serves for the line of an error.
func (r *tomlReader) fill(t *table, key, value *unstable.Node) error {
	switch value.Kind {
	case unstable.Array:
		t.items = []*table{}
		for items := value.Children(); items.Next(); {
			item, err := r.newTable(t, key)
			if err == nil {
				err = r.fill(item, key, items.Node())
			}
			if err != nil {
				return err
			}
			t.items = append(t.items, item)
		}
	case unstable.InlineTable:
		for entries := value.Children(); entries.Next(); {
			if err := r.assign(t, entries.Node()); err != nil {
				return err
			}
		}
	default:
		t.scalar = tomlScalar(value.Kind, string(value.Data))
		if t.scalar == nil {
			return r.errorAt(value, "not a valid number, date or time")
		}
	}
	return nil
}

var floatSpellings = strings.NewReplacer("_", "", "+inf", ".inf", "inf", ".inf", "+nan", ".nan", "-nan", ".nan", "nan", ".nan")

// tomlScalar converts a scalar, and spells a date or a time as in RFC 3339. It returns nil for an invalid number or date.
func tomlScalar(kind unstable.Kind, text string) *document.Node {
	switch kind {
	case unstable.String:
		return document.NewString(text)
	case unstable.Bool:
		return document.NewBool(text == "true")
	case unstable.Float:
		return document.NewNumber(floatSpellings.Replace(text))
	case unstable.Integer:
		if i, ok := new(big.Int).SetString(text, 0); ok {
			return document.NewNumber(i.String())
		}
		return nil
	}
	// The parser accepts a date such as February 30, and only the decoder checks it.
	if toml.Unmarshal([]byte("date="+text), &map[string]any{}) != nil {
		return nil
	}
	// TOML lets a time omit the seconds, and RFC 3339 does not.
	if i := strings.IndexByte(text, ':') + len(":00"); i >= len("00:00") && !strings.HasPrefix(text[i:], ":") {
		text = text[:i] + ":00" + text[i:]
	}
	return document.NewString(strings.ToUpper(strings.Replace(text, " ", "T", 1)))
}

func (t *table) node() *document.Node {
	if t.scalar != nil {
		return t.scalar
	}
	if t.items != nil {
		items := make([]*document.Node, len(t.items))
		for i, item := range t.items {
			items[i] = item.node()
		}
		return document.NewList(items...)
	}
	fields := make([]document.Field, 0, len(t.fields))
	for key, value := range t.fields {
		fields = append(fields, document.Field{Key: key, Value: value.node()})
	}
	return document.NewMap(fields...)
}
