package format

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

func writeXML(n *document.Node, root string) ([]byte, error) {
	if n.Kind != document.Map {
		return nil, fmt.Errorf("XML needs a map, and the document is a %s", n.Kind)
	}
	var out bytes.Buffer
	w := xmlWriter{xml.NewEncoder(&out), regexp.MustCompile(`^[\pL_][\pL\pN\pM_.-]*(:[\pL_][\pL\pN\pM_.-]*)?$`)}
	w.Indent("", "  ")
	if err := w.element(cmp.Or(root, "root"), n); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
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
		nestedAttribute := isAttribute && !f.Value.IsScalar()
		switch {
		case f.Key == textKey && f.Value.IsScalar():
			text = plainText(f.Value)
		case nestedAttribute || !w.validName.MatchString(bare):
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
	hasForbidden := func(a xml.Attr) bool { return strings.ContainsFunc(a.Value, isForbiddenInXML) }
	if strings.ContainsFunc(text, isForbiddenInXML) || slices.ContainsFunc(start.Attr, hasForbidden) {
		return fmt.Errorf("XML cannot hold the control character in <%s>", name)
	}

	if err := w.EncodeToken(start); err != nil {
		return err
	}
	if err := w.EncodeToken(xml.CharData(text)); err != nil {
		return err
	}
	for _, child := range children {
		if err := w.element(child.Key, child.Value); err != nil {
			return err
		}
	}
	return w.EncodeToken(start.End())
}

// isForbiddenInXML reports whether XML cannot hold a character. The encoder would silently write U+FFFD in its place.
func isForbiddenInXML(r rune) bool {
	switch r {
	case '\t', '\n', '\r':
		return false
	case 0xFFFE, 0xFFFF:
		return true
	}
	return r < ' '
}
