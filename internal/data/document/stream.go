package document

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"hull.dev/hull/internal/sys/parallel"
)

// Shared lets the large files of one comparison parse the text that they have in common only once.
// The positions in their trees then mean nothing. Its zero value is ready.
type Shared struct {
	pieces parallel.Memo[pieceKey, []*Node]
	// alone lets one large piece be parsed at a time, since the parser takes thirty times its size.
	alone sync.Mutex
}

type pieceKey struct {
	sum     [sha256.Size]byte
	dialect Dialect
}

const (
	// smallFile is not worth cutting up.
	smallFile  = 64 << 10
	largePiece = 1 << 20
)

// piece is some lines of a file that can be parsed by themselves.
type piece []byte

// cut starts a new piece at each line that begins with a marker, which white space follows.
func (p piece) cut(marker string) (pieces []piece) {
	start, end := 0, 0
	for line := range bytes.Lines(p) {
		if end > start && startsWith(line, marker) {
			pieces = append(pieces, p[start:end])
			start = end
		}
		end += len(line)
	}
	return append(pieces, p[start:])
}

func startsWith(line []byte, marker string) bool {
	rest, found := bytes.CutPrefix(line, []byte(marker))
	return found && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\n')
}

// stream parses a large file's documents side by side, and the items of a Kubernetes List too.
//
// A cut in the wrong place leaves a quote, a bracket or an alias open. Then, and whenever there is anything
// to tell of a piece, the stream fails. The file is parsed whole instead, so every message is the same.
type stream struct {
	*Shared
	aliased atomic.Int64
}

var errNotPlain = errors.New("the file must be parsed whole")

func (s *Shared) parse(text []byte, dialect Dialect) ([]*Node, error) {
	st := &stream{Shared: s}
	return st.each(piece(text).cut("---"), func(p piece) ([]*Node, error) { return st.document(p, dialect) })
}

func (s *stream) each(pieces []piece, parse func(piece) ([]*Node, error)) ([]*Node, error) {
	parsed := make([][]*Node, len(pieces))
	var failed atomic.Bool
	parallel.Compute(pieces, func(i int, p piece) {
		if !failed.Load() {
			var err error
			if parsed[i], err = parse(p); err != nil {
				failed.Store(true)
			}
		}
	})
	if failed.Load() {
		return nil, errNotPlain
	}
	return slices.Concat(parsed...), nil
}

func (s *stream) document(p piece, dialect Dialect) ([]*Node, error) {
	before, items, after := p.aroundItems()
	if items == nil {
		return s.plain(p, dialect)
	}
	documents, err := s.read(slices.Concat(before, after), dialect)
	if err != nil || len(documents) != 1 {
		return nil, errNotPlain
	}
	root := documents[0]
	if gap := root.Get("items"); !gap.Is(Null) || int(gap.Line) != bytes.Count(before, []byte("\n")) { // The key was inside a text.
		return nil, errNotPlain
	}
	if dialect == ByDocument && root.Get("apiVersion").Is(String) && root.Get("kind").Is(String) {
		dialect = Kubectl
	} else if dialect == ByDocument {
		dialect = Core
	}
	all, err := s.each(items.cut("-"), func(item piece) ([]*Node, error) {
		lists, err := s.plain(item, dialect)
		if len(lists) != 1 {
			return nil, errNotPlain
		}
		return lists[0].Items, err
	})
	return []*Node{root.With("items", root.Get("items").WithItems(all))}, err
}

// aroundItems finds a large list under the key items, as kubectl writes it.
func (p piece) aroundItems() (before, items, after piece) {
	const key = "\nitems:\n"
	start := bytes.Index(p, []byte(key+"- ")) + len(key)
	if len(p) < smallFile || start < len(key) {
		return p, nil, nil
	}
	end := start
	for line := range bytes.Lines(p[start:]) {
		if !startsWith(line, "-") && !bytes.ContainsAny(line[:1], " #\n") {
			break
		}
		end += len(line)
	}
	return p[:start], p[start:end], p[end:]
}

func (s *stream) plain(p piece, dialect Dialect) ([]*Node, error) {
	return s.pieces.Get(pieceKey{sha256.Sum256(p), dialect}, func() ([]*Node, error) {
		if n, simple := readBlock(p, dialect, nil); simple {
			return []*Node{n}, nil
		}
		if len(p) > largePiece {
			s.alone.Lock()
			defer s.alone.Unlock()
			defer runtime.GC() // The parser's tree goes before the next is built.
		}
		return s.read(p, dialect)
	})
}

func (s *stream) read(p piece, dialect Dialect) ([]*Node, error) {
	remarkable := false
	options := Options{Dialect: dialect, Tagged: func(string) { remarkable = true }}
	r := yamlReader{options: options, origin: &Origin{}}
	documents, err := r.all(p)
	if err != nil || remarkable || r.deepest >= MaxDepth || s.aliased.Add(int64(r.aliased)) > MaxAliasedValues {
		return nil, errNotPlain
	}
	return documents, nil
}
