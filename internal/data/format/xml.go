package format

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"hull.dev/hull/internal/data/document"
)

// textKey holds an element's text. An element becomes a map of that, of its attributes as @name, and of its children by name.
const textKey = "$text"

// element is an element whose end tag has not been read yet.
type element struct {
	name     string
	children map[string][]*document.Node
	// pieces is the text between its children.
	pieces [][]byte
	// path leads to it from the root, and order has the last step to each of its children.
	path  string
	order []string
}

// decodeXML converts a file to UTF-8 from the encoding that it declares. The UTF encodings are told by the byte order mark instead.
func decodeXML(name string, data []byte) ([]byte, error) {
	declared := regexp.MustCompile(`^<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)`).FindSubmatch(data)
	if declared != nil && !bytes.HasPrefix(bytes.ToLower(declared[1]), []byte("utf")) {
		charset, err := htmlindex.Get(string(declared[1]))
		if err == nil {
			data, err = charset.NewDecoder().Bytes(data)
		}
		if err != nil {
			at := document.Position{File: name, Line: 1}
			return nil, document.Errorf(at, "the encoding %s is not known; save the file as UTF-8", declared[1])
		}
	}
	return document.Decode(name, data)
}

// readXML reads raw tokens, which keep namespace prefixes as they are written. The price is that it must match the end tags itself.
func readXML(file *File, text []byte) error {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // The text is already UTF-8.
	file.order = map[string][]string{}
	file.padding = map[string][2]string{}
	r := xmlReader{file: file, open: []*element{newElement(xml.StartElement{})}}
	for {
		token, err := decoder.RawToken()
		line, _ := decoder.InputPos()
		switch {
		case errors.Is(err, io.EOF) && r.atTop():
			return nil
		case errors.Is(err, io.EOF):
			return file.errorf(line, "<%s> is not closed", r.current().name)
		case err != nil:
			return file.errorf(line, "%s", xmlCause(err))
		}
		switch token := token.(type) {
		case xml.StartElement:
			err = r.start(token)
		case xml.CharData:
			err = r.text(token)
		case xml.EndElement:
			err = r.end(token)
		}
		if err != nil {
			return file.errorf(line, "%w", err)
		}
	}
}

type xmlReader struct {
	file *File
	// open is the stack of open elements, on top of a nameless one that stands for the file.
	open []*element
}

func (r *xmlReader) current() *element { return r.open[len(r.open)-1] }

func (r *xmlReader) atTop() bool { return len(r.open) == 1 }

func (r *xmlReader) start(token xml.StartElement) error {
	if len(r.open) > document.MaxDepth/2 { // An element in a list takes two levels.
		return fmt.Errorf("nested deeper than the limit of %d elements", document.MaxDepth/2)
	}
	if r.atTop() && r.file.Documents != nil {
		return errors.New("a second root element; XML has only one")
	}
	parent, child := r.current(), newElement(token)
	if len(child.children) < len(token.Attr) {
		return fmt.Errorf("<%s> repeats an attribute", child.name)
	}
	step := "/" + child.name
	if earlier := len(parent.children[child.name]); earlier > 0 {
		step += fmt.Sprintf("[%d]", earlier+1)
	}
	child.path = parent.path + step
	parent.order = append(parent.order, step)
	parent.pieces = append(parent.pieces, nil)
	r.open = append(r.open, child)
	return nil
}

func (r *xmlReader) text(token xml.CharData) error {
	hasText := len(bytes.TrimSpace(token)) > 0
	if r.atTop() && hasText {
		return errors.New("text outside the root element")
	}
	e := r.current()
	piece := &e.pieces[len(e.pieces)-1]
	if hasText && len(bytes.TrimSpace(*piece)) == 0 {
		e.order = append(e.order, "/"+textKey)
	}
	*piece = append(*piece, token...)
	return nil
}

func (r *xmlReader) end(token xml.EndElement) error {
	e := r.current()
	if qualified(token.Name) != e.name {
		return fmt.Errorf("</%s> does not close the open element", qualified(token.Name))
	}
	if len(e.order) > 1 {
		r.file.order[e.path] = e.order
	}
	if padding := paddingOf(e); padding != [2]string{} {
		r.file.padding[e.path] = padding
	}
	r.open = r.open[:len(r.open)-1]
	if r.atTop() {
		r.file.Root = e.name
		r.file.Documents = []*document.Node{e.node()}
		return nil
	}
	siblings := r.current().children
	siblings[e.name] = append(siblings[e.name], e.node())
	return nil
}

// paddingOf returns the blanks around an element's text, if it has one line and no child. Such blanks cannot be indentation.
func paddingOf(e *element) [2]string {
	text := string(e.pieces[0])
	if len(e.pieces) > 1 || strings.Contains(text, "\n") {
		return [2]string{}
	}
	return [2]string{text[:len(text)-len(strings.TrimLeft(text, " \t"))], text[len(strings.TrimRight(text, " \t")):]}
}

// xmlCause returns a decoder's error without any text that it quotes from the file, which may be secret.
func xmlCause(err error) string {
	syntaxErr, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case !ok:
		return err.Error()
	case strings.HasPrefix(syntaxErr.Msg, "invalid character entity"): // The rest quotes the text.
		return "an & that starts no known entity; write &amp;"
	}
	cause, _, _ := strings.Cut(syntaxErr.Msg, ": ") // A stray < makes a name of the text behind it.
	return cause
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

func newElement(start xml.StartElement) *element {
	e := &element{name: qualified(start.Name), children: map[string][]*document.Node{}, pieces: [][]byte{nil}}
	for _, attribute := range start.Attr {
		e.children["@"+qualified(attribute.Name)] = []*document.Node{document.NewString(attribute.Value)}
	}
	return e
}

func (e *element) node() *document.Node {
	var fields []document.Field
	for name, children := range e.children {
		value := children[0]
		if len(children) > 1 {
			value = document.NewList(children...)
		}
		fields = append(fields, document.Field{Key: name, Value: value})
	}
	var texts []string
	for _, piece := range e.pieces {
		if text := strings.Trim(string(piece), " \t\r\n"); text != "" {
			texts = append(texts, text)
		}
	}
	if texts != nil {
		fields = append(fields, document.Field{Key: textKey, Value: document.NewString(strings.Join(texts, " "))})
	}
	return document.NewMap(fields...)
}
