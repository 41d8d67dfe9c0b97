package document

import (
	"slices"
	"strconv"
)

// Equal compares deeply. Numbers compare by exact value, and positions do not count.
func Equal(a, b *Node) bool {
	switch {
	case a == b:
		return true
	case a == nil || b == nil:
		return false
	case a.Kind != b.Kind:
		return false
	case a.Kind == Number:
		return a.Text == b.Text || canonicalNumber(a.Text) == canonicalNumber(b.Text)
	case a.Kind == List:
		return slices.EqualFunc(a.Items, b.Items, Equal)
	case a.Kind == Map:
		return slices.EqualFunc(a.Fields, b.Fields, func(x, y Field) bool {
			return x.Key == y.Key && Equal(x.Value, y.Value)
		})
	}
	return a.Text == b.Text
}

// SameSpelling is like [Equal], except that numbers must be spelt alike: 1.2 and 1.20 differ.
func SameSpelling(a, b *Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.Kind != b.Kind || a.Text != b.Text {
		return false
	}
	sameField := func(x, y Field) bool { return x.Key == y.Key && SameSpelling(x.Value, y.Value) }
	return slices.EqualFunc(a.Items, b.Items, SameSpelling) && slices.EqualFunc(a.Fields, b.Fields, sameField)
}

// AppendFingerprint appends bytes that are the same for two values exactly when they are Equal.
func (n *Node) AppendFingerprint(out []byte) []byte {
	if n == nil {
		return append(out, '-')
	}
	text := n.Text
	if n.Kind == Number {
		text = canonicalNumber(text)
	}
	out = appendCounted(append(out, 'a'+byte(n.Kind)), text)
	for _, item := range n.Items {
		out = item.AppendFingerprint(out)
	}
	for _, f := range n.Fields {
		out = f.Value.AppendFingerprint(appendCounted(out, f.Key))
	}
	return append(out, ';')
}

// appendCounted puts the length before the text, so that no text can be mistaken for the structure around it.
func appendCounted(out []byte, text string) []byte {
	return append(append(strconv.AppendInt(out, int64(len(text)), 10), ':'), text...)
}
