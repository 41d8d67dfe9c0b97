package document

import "io"

// Limits on input, far above what people write by hand or a cluster stores.
const (
	// MaxFileSize is the most bytes of a file that goes into a release.
	MaxFileSize = 8 << 20
	// MaxBulkSize is the most bytes of a file that is read as Bulk.
	MaxBulkSize = 256 << 20
	// MaxDepth is how deeply lists and maps may nest.
	MaxDepth = 500
	// MaxValues is how many values a file may spell out, by the count of EstimateValues, unless it is read as Bulk.
	// At two bytes each, more would not fit in the largest object that etcd stores.
	MaxValues = 750_000
	// MaxBulkValues keeps the comparison of two files within 4 GB of memory.
	MaxBulkValues = 5_000_000
	// MaxAliasedValues is how many values the aliases of one YAML file may stand for.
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

// EstimateValues counts the punctuation that can start a value of YAML or JSON,
// in strings too. Two bytes of text can take 500 of memory once they are parsed,
// so size alone bounds too little, and by the end of parsing it is too late.
func EstimateValues(text []byte) (count int) {
	for i, c := range text {
		switch c {
		case ',', '[', '{':
			count++
		case ':', '-', '?':
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~' {
				count++
			}
		}
	}
	return count
}

// ExpandedValues counts the values of a tree as if each alias were written out. 64 bytes of text count as one more.
func (n *Node) ExpandedValues() (count int) {
	for inner := range n.All() {
		count += 1 + len(inner.Text)/64
		for _, f := range inner.Fields {
			count += len(f.Key) / 64
		}
	}
	return count
}

func (o Options) checkValues(file string, text []byte) error {
	limit := MaxValues
	if o.Bulk {
		limit = MaxBulkValues
	}
	if len(text) > limit && EstimateValues(text) > limit {
		return Errorf(Position{File: file}, "holds more than the limit of %d values, going by its commas, colons, dashes and brackets", limit)
	}
	return nil
}

func tooDeep(at Position) error {
	return Errorf(at, "nested deeper than the limit of %d levels", MaxDepth)
}
