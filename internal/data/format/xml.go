package format

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"hull.dev/hull/internal/data/document"
)

const textKey = "$text"

// element is one that is still open.
type element struct {
	name     string
	children map[string][]*document.Node
	// pieces is the text between its children.
	pieces [][]byte
	// path leads to it from the root, and order has the last step to each of its children.
	path  string
	order []string
}

// decodeXML goes by the encoding that the file declares, unless that is one of Unicode's.
func decodeXML(name string, data []byte) ([]byte, error) {
	declared := regexp.MustCompile(`^<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)`).FindSubmatch(data)
	if declared != nil && !bytes.HasPrefix(bytes.ToLower(declared[1]), []byte("utf")) {
		charset, err := htmlindex.Get(string(declared[1]))
		if err == nil {
			data, err = charset.NewDecoder().Bytes(data)
		}
		if err != nil {
			return nil, document.Errorf(document.Position{File: name, Line: 1}, "the encoding %s is not known; save the file as UTF-8", declared[1])
		}
	}
	return document.Decode(name, data)
}

// reordered returns the path of an element whose children of different names have changed places, or nothing.
func reordered(old, new map[string][]string) string {
	shared := func(steps, others []string) []string {
		known := map[string]bool{}
		for _, step := range others {
			known[step] = true
		}
		return slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return !known[step] })
	}
	for _, path := range slices.Sorted(maps.Keys(old)) {
		if !slices.Equal(shared(old[path], new[path]), shared(new[path], old[path])) {
			return path
		}
	}
	return ""
}

// readXML keeps namespace prefixes as they are written, and so has to match the end tags itself.
func readXML(file *File, text []byte) error {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // It is UTF-8 by now.
	open := []*element{newElement(xml.StartElement{})}
	file.order = map[string][]string{}
	file.padding = map[string][2]string{}
	for {
		token, err := decoder.RawToken()
		line, _ := decoder.InputPos()
		current := open[len(open)-1]
		switch {
		case errors.Is(err, io.EOF) && len(open) == 1:
			return nil
		case errors.Is(err, io.EOF):
			return file.errorf(line, "<%s> is not closed", current.name)
		case err != nil:
			return file.errorf(line, "%s", xmlCause(err))
		}

		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > document.MaxDepth/2 { // An element in a list is two levels.
				return file.errorf(line, "nested deeper than the limit of %d elements", document.MaxDepth/2)
			}
			if len(open) == 1 && file.Documents != nil {
				return file.errorf(line, "a second root element; XML has only one")
			}
			child := newElement(token)
			if len(child.children) < len(token.Attr) {
				return file.errorf(line, "<%s> repeats an attribute", child.name)
			}
			step := "/" + child.name
			if earlier := len(current.children[child.name]); earlier > 0 {
				step += fmt.Sprintf("[%d]", earlier+1)
			}
			child.path = current.path + step
			current.order = append(current.order, step)
			current.pieces = append(current.pieces, nil)
			open = append(open, child)
		case xml.CharData:
			if len(open) == 1 && len(bytes.TrimSpace(token)) > 0 {
				return file.errorf(line, "text outside the root element")
			}
			last := &current.pieces[len(current.pieces)-1]
			if len(bytes.TrimSpace(*last)) == 0 && len(bytes.TrimSpace(token)) > 0 {
				current.order = append(current.order, "/"+textKey)
			}
			*last = append(*last, token...)
		case xml.EndElement:
			if qualified(token.Name) != current.name {
				return file.errorf(line, "</%s> does not close the open element", qualified(token.Name))
			}
			if len(current.order) > 1 {
				file.order[current.path] = current.order
			}
			if padding := paddingOf(current); padding != [2]string{} {
				file.padding[current.path] = padding
			}
			if open = open[:len(open)-1]; len(open) == 1 {
				file.Root = current.name
				file.Documents = []*document.Node{current.node()}
			} else {
				siblings := open[len(open)-1].children
				siblings[current.name] = append(siblings[current.name], current.node())
			}
		}
	}
}

// paddingOf returns the blanks around the text of an element that has one line of text and no child. Those are no indentation.
func paddingOf(e *element) [2]string {
	text := string(e.pieces[0])
	if len(e.pieces) > 1 || strings.Contains(text, "\n") {
		return [2]string{}
	}
	return [2]string{text[:len(text)-len(strings.TrimLeft(text, " \t"))], text[len(strings.TrimRight(text, " \t")):]}
}

// repadded returns the path of an element whose text has other blanks around it, or nothing.
func repadded(old, new map[string][2]string) string {
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(old)), slices.Sorted(maps.Keys(new))) {
		if old[path] != new[path] {
			return path
		}
	}
	return ""
}

func xmlCause(err error) string {
	fault, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case !ok:
		return err.Error()
	case strings.HasPrefix(fault.Msg, "invalid character entity"): // The rest quotes the text.
		return "an & that starts no known entity; write &amp;"
	}
	cause, _, _ := strings.Cut(fault.Msg, ": ") // A stray < makes a name of the text behind it.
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

// shape says which names, from the root down, are a list anywhere.
type shape struct {
	isList   bool
	children map[string]*shape
}

func wrapLists(xmlFiles, all []*File) {
	if len(xmlFiles) == 0 {
		return
	}
	var s shape
	for _, file := range all {
		for _, n := range file.Documents {
			s.learn(n)
		}
	}
	for _, file := range xmlFiles {
		file.Documents[0] = s.wrap(file.Documents[0])
	}
}

func (s *shape) learn(n *document.Node) {
	s.isList = s.isList || n.Kind == document.List
	for _, item := range n.Items {
		s.learn(item)
	}
	for _, f := range n.Fields {
		if s.children == nil {
			s.children = map[string]*shape{}
		}
		if s.children[f.Key] == nil {
			s.children[f.Key] = &shape{}
		}
		s.children[f.Key].learn(f.Value)
	}
}

func (s *shape) wrap(element *document.Node) *document.Node {
	if element.Kind != document.Map {
		return element
	}
	fields := slices.Clone(element.Fields)
	for i, f := range fields {
		child := s.children[f.Key]
		if fields[i].Value = child.wrap(f.Value); !child.isList || f.Value.IsScalar() {
			continue
		}
		items := []*document.Node{fields[i].Value}
		if f.Value.Kind == document.List {
			items = slices.Clone(f.Value.Items)
			for j, item := range items {
				items[j] = child.wrap(item)
			}
		}
		fields[i].Value = document.NewList(items...)
	}
	return document.NewMap(fields...)
}

func writeXML(n *document.Node, root string) ([]byte, error) {
	if n.Kind != document.Map {
		return nil, fmt.Errorf("XML needs a map, and the document is a %s", n.Kind)
	}
	var out bytes.Buffer
	w := xmlWriter{xml.NewEncoder(&out), regexp.MustCompile(`^[\pL_][\pL\pN\pM_.-]*(:[\pL_][\pL\pN\pM_.-]*)?$`)}
	w.Indent("", "  ")
	if err := cmp.Or(w.element(cmp.Or(root, "root"), n), w.Close()); err != nil {
		return nil, err
	}
	return append(out.Bytes(), '\n'), nil
}

type xmlWriter struct {
	*xml.Encoder
	validName *regexp.Regexp
}

func (w xmlWriter) element(name string, n *document.Node) error {
	start := xml.StartElement{Name: xml.Name{Local: name}}
	text := plainText(n)
	var children []document.Field
	for _, f := range n.Fields {
		bare, isAttribute := strings.CutPrefix(f.Key, "@")
		switch {
		case f.Key == textKey && f.Value.IsScalar():
			text = plainText(f.Value)
		case !w.validName.MatchString(bare) || isAttribute && !f.Value.IsScalar():
			return fmt.Errorf("XML cannot hold the key %q in <%s>", f.Key, name)
		case isAttribute:
			start.Attr = append(start.Attr, xml.Attr{Name: xml.Name{Local: bare}, Value: plainText(f.Value)})
		case f.Value.Kind != document.List:
			children = append(children, f)
		case len(f.Value.Items) == 0:
			return fmt.Errorf("XML cannot hold the empty list %q in <%s>", f.Key, name)
		default:
			for _, item := range f.Value.Items {
				children = append(children, document.Field{Key: f.Key, Value: item})
			}
		}
	}
	if n.Kind == document.List {
		return fmt.Errorf("XML cannot hold a list in a list, as in <%s>", name)
	}
	// The encoder would put U+FFFD in their place.
	forbidden := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF }
	hasForbidden := func(a xml.Attr) bool { return strings.ContainsFunc(a.Value, forbidden) }
	if strings.ContainsFunc(text, forbidden) || slices.ContainsFunc(start.Attr, hasForbidden) {
		return fmt.Errorf("XML cannot hold the control character in <%s>", name)
	}

	if err := cmp.Or(w.EncodeToken(start), w.EncodeToken(xml.CharData(text))); err != nil {
		return err
	}
	for _, child := range children {
		if err := w.element(child.Key, child.Value); err != nil {
			return err
		}
	}
	return w.EncodeToken(start.End())
}
