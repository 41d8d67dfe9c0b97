package document

import "io"

// Limits on input, far above what people write by hand or a cluster stores.
const (
	// MaxFileSize is the size limit for a file that goes into a release.
	MaxFileSize = 8 << 20
	// MaxBulkSize is the size limit for a file that is read with Options.Bulk.
	MaxBulkSize = 256 << 20
	// MaxDepth is how deeply lists and maps may nest.
	MaxDepth = 500
	// MaxValues is how many values a file may spell out, by the count of EstimateValues, unless it is read as Bulk.
	// At two bytes each, more would not fit in the largest object that etcd stores.
	MaxValues = 750_000
	// MaxBulkValues keeps the comparison of two files within 4 GB of memory.
	MaxBulkValues = 5_000_000
	// MaxAliasedValues is how many values the aliases of one YAML file may expand to.
	MaxAliasedValues = 2_000_000
)

// ReadAll reads r to its end, and refuses more than limit bytes.
func ReadAll(file string, r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, Errorf(Position{File: file}, "larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}

// EstimateValues counts the punctuation that can start a YAML or JSON value, even inside strings.
//
// A limit on size alone is not enough, since two bytes of text can take 500 bytes of memory
// once they are parsed. Counting the parsed values would be too late.
func EstimateValues(text []byte) (count int) {
	for i, c := range text {
		switch c {
		case ',', '[', '{':
			count++
		case ':', '-', '?':
			// These are YAML syntax only before white space, which may be one of Unicode's line breaks.
			if i+1 == len(text) || !isVisibleASCII(text[i+1]) {
				count++
			}
		}
	}
	return count
}

func isVisibleASCII(c byte) bool { return ' ' < c && c <= '~' }

// bytesPerValue is how much text counts as one more value. Otherwise aliases of one long string could fill the memory.
const bytesPerValue = 64

// ExpandedValues counts the values of a tree as if each alias were written out. Long texts count as several values.
func (n *Node) ExpandedValues() (count int) {
	for inner := range n.All() {
		count += 1 + len(inner.Text)/bytesPerValue
		for _, f := range inner.Fields {
			count += len(f.Key) / bytesPerValue
		}
	}
	return count
}

// checkValues refuses a text that would parse to too many values. A value takes a byte, so a short text is not counted.
func (o Options) checkValues(file string, text []byte) error {
	limit := MaxValues
	if o.Bulk {
		limit = MaxBulkValues
	}
	if len(text) > limit && EstimateValues(text) > limit {
		return Errorf(Position{File: file},
			"holds more than the limit of %d values, going by its commas, colons, dashes and brackets", limit)
	}
	return nil
}

func tooDeep(at Position) error {
	return Errorf(at, "nested deeper than the limit of %d levels", MaxDepth)
}
