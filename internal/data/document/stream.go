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

// Shared caches parsed YAML documents by their text, so that a document which both files of a comparison
// contain is parsed once. Both files then get the same tree, so its positions mean nothing.
// The zero value is ready for use.
type Shared struct {
	parsed parallel.Memo[documentKey, []*Node]
	// largeParse is held while a large document is parsed, since the YAML library needs many times its size in memory.
	largeParse sync.Mutex
}

type documentKey struct {
	sum     [sha256.Size]byte
	dialect Dialect
}

const (
	// smallFile is the size up to which a file is not worth splitting.
	smallFile = 64 << 10
	// largeDocument is the size above which documents are parsed one at a time.
	largeDocument = 1 << 20
)

var errParseWhole = errors.New("the file must be parsed whole")

// parse splits a file into its documents, and parses them in parallel.
//
// It returns errParseWhole if any document has an error, a warning or a tag to report, since only the whole
// file gives those their lines. That also covers a split in the wrong place, such as at a --- inside
// a quoted string, because it leaves a quote, a bracket or an alias unresolved.
func (s *Shared) parse(text []byte, dialect Dialect) ([]*Node, error) {
	texts := splitDocuments(text)
	parsed := make([][]*Node, len(texts))
	var failed atomic.Bool
	var aliased atomic.Int64
	parallel.Compute(texts, func(i int, text []byte) {
		if failed.Load() {
			return
		}
		documents, err := s.parsed.Get(documentKey{sha256.Sum256(text), dialect}, func() ([]*Node, error) {
			return s.parseDocument(text, dialect, &aliased)
		})
		if err != nil {
			failed.Store(true)
		}
		parsed[i] = documents
	})
	if failed.Load() {
		return nil, errParseWhole
	}
	return slices.Concat(parsed...), nil
}

// parseDocument parses one part of a file. It adds to aliased, since MaxAliasedValues holds for the file as a whole.
func (s *Shared) parseDocument(text []byte, dialect Dialect, aliased *atomic.Int64) ([]*Node, error) {
	if n, simple := readBlock(text, dialect, nil); simple {
		return []*Node{n}, nil
	}
	if len(text) > largeDocument {
		s.largeParse.Lock()
		defer s.largeParse.Unlock()
		defer runtime.GC() // Free the library's tree before the next one is built.
	}
	hasTag := false
	r := yamlReader{options: Options{Dialect: dialect, Tagged: func(string) { hasTag = true }}, origin: &Origin{}}
	documents, err := r.all(text)
	if err != nil {
		return nil, errParseWhole
	}
	aliasedInFile := aliased.Add(int64(r.aliased))
	atLimit := r.deepest >= MaxDepth || aliasedInFile > MaxAliasedValues
	if hasTag || atLimit {
		return nil, errParseWhole
	}
	return documents, nil
}

// splitDocuments cuts text before each line that starts a document.
func splitDocuments(text []byte) (texts [][]byte) {
	start, end := 0, 0
	for line := range bytes.Lines(text) {
		if end > start && startsDocument(line) {
			texts = append(texts, text[start:end])
			start = end
		}
		end += len(line)
	}
	return append(texts, text[start:])
}

func startsDocument(line []byte) bool {
	rest, found := bytes.CutPrefix(line, []byte("---"))
	if !found || len(rest) == 0 {
		return found
	}
	return rest[0] == ' ' || rest[0] == '\n'
}
