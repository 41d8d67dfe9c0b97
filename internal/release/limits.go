package release

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"

	"hull.dev/hull/internal/data/document"
)

const (
	// MaxRecordSize is the most that one blob may hold once it is decompressed.
	MaxRecordSize = 64 << 20
	// MaxRecordValues is the most values that it may hold, by the count of document.EstimateValues.
	MaxRecordValues = 2_000_000
)

// ErrTooLarge marks a blob that is past a limit.
var ErrTooLarge = errors.New("the limit")

// CheckSize refuses JSON that is past the limits. Subject names it in the error.
func CheckSize(subject string, data []byte) error {
	switch {
	case len(data) > MaxRecordSize:
		return fmt.Errorf("%s is larger than %w of %d MiB", subject, ErrTooLarge, MaxRecordSize>>20)
	case len(data) > MaxRecordValues && document.EstimateValues(data) > MaxRecordValues: // Each value takes at least a byte.
		return fmt.Errorf("%s holds more than %w of %d values", subject, ErrTooLarge, MaxRecordValues)
	}
	return nil
}

// EstimateMemory returns about how many bytes a text of JSON or YAML takes once it is parsed. It does not parse the text.
func EstimateMemory(text []byte) int64 {
	const bytesPerValue = 120 // A document.Node, and its place in its parent.
	return int64(len(text)) + bytesPerValue*int64(document.EstimateValues(text))
}

// inflating limits how many records are decompressed at once, since a few kilobytes can grow to MaxRecordSize.
var inflating = make(chan struct{}, 2)

// Deflate compresses a record with gzip, as both hull and Helm store it.
func Deflate(data []byte) []byte {
	var compressed bytes.Buffer
	zip := gzip.NewWriter(&compressed)
	_, _ = zip.Write(data) // Writing to a buffer cannot fail.
	_ = zip.Close()
	return compressed.Bytes()
}

// Inflate decompresses a record, and refuses one that is past the limits.
func Inflate(compressed []byte) ([]byte, error) {
	inflating <- struct{}{}
	defer func() { <-inflating }()
	zip, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(zip, MaxRecordSize+1))
	if err := cmp.Or(err, CheckSize("it", data)); err != nil {
		return nil, err
	}
	return data, nil
}

// Unmarshal reads a record's JSON. It drops the parser's error, since that could quote a secret.
func Unmarshal(data []byte, into any) error {
	if json.Unmarshal(data, into) != nil {
		return errors.New("it does not hold the JSON of a release")
	}
	return nil
}
