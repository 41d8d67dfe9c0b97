package chart

import (
	"fmt"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/bounded"
)

// checkSize refuses output that is too large to parse. Parsed YAML takes many times the memory of its text.
func checkSize(texts map[string]string) error {
	size, values := 0, 0
	for _, text := range texts {
		size += len(text)
		if size > source.MaxOutput {
			return bounded.ErrTooLarge
		}
		values += document.EstimateValues([]byte(text))
		if values > release.MaxRecordValues {
			return fmt.Errorf("the render has more than the limit of %d values", release.MaxRecordValues)
		}
	}
	return nil
}
