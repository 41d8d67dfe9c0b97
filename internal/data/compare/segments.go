package compare

import (
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// segments parses a printed path, such as spec.ports[0].name, against the document value.
// A key may contain dots, so the longest one that exists is taken. If none exists, the rest is one new key.
func (l *locator) segments(value *document.Node, path string) []*document.Node {
	startsAtRoot := path == "$" || strings.HasPrefix(path, "$[")
	if startsAtRoot && value.Get("$") == nil {
		path = path[1:]
	}
	var segments []*document.Node
	for path != "" {
		segment, rest := longestKey(value, path)
		end := closingBracket(path)
		bracketed := path[0] == '[' && end > 0
		if bracketed && value.Get(segment.Text) == nil {
			segment = bracketSegment(path[1:end])
			rest = path[end+1:]
			if value.Is(document.Map) {
				value = document.NewList(value)
			}
		}
		segments = append(segments, segment)
		path = strings.TrimPrefix(rest, ".")
		value = diff.Path{l.step(value, segment)}.InOld(value)
	}
	return segments
}

func longestKey(value *document.Node, path string) (key *document.Node, rest string) {
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		child := value.Get(path[:end])
		canHoldRest := end == len(path) || !child.IsScalar()
		if child != nil && canHoldRest {
			return document.NewString(path[:end]), path[end:]
		}
	}
	// The key is new. A bracket in the path still names an item, and so ends the key.
	if end := strings.IndexByte(path, '['); end > 0 {
		return document.NewString(path[:end]), path[end:]
	}
	return document.NewString(path), ""
}

// closingBracket returns the offset of the first ] that ends a step, or -1. One inside an item's key is passed over.
func closingBracket(path string) int {
	for i := range len(path) {
		endsStep := i+1 == len(path) || strings.IndexByte(".[", path[i+1]) >= 0
		if path[i] == ']' && endsStep {
			return i
		}
	}
	return -1
}

// bracketSegment reads 2, name=api or port=53,protocol=UDP.
func bracketSegment(inside string) *document.Node {
	if index, err := strconv.Atoi(inside); err == nil {
		return document.NewInt(int64(index))
	}
	var fields []document.Field
	for part := range strings.SplitSeq(inside, ",") {
		key, text, found := strings.Cut(part, "=")
		if found || fields == nil {
			fields = append(fields, document.Field{Key: key, Value: document.NewString(text)})
		} else { // The comma was the value's own.
			last := &fields[len(fields)-1]
			last.Value = document.NewString(last.Value.Text + "," + part)
		}
	}
	return document.NewMap(fields...)
}
