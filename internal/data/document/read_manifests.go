package document

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// separator matches the lines at which kubectl splits a file. It parses each part as a file of its own,
// so a part may start with a byte order mark.
var separator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^---[\t\pZ]*(#.*)?\n\x{feff}?`) })

// ParseManifests reads a file as kubectl apply does, always in the dialect Manifest.
// Where kubectl would silently drop an object, it returns an error.
//
// It follows YAMLOrJSONDecoder and YAMLReader in
// https://github.com/kubernetes/apimachinery/blob/v0.37.2/pkg/util/yaml/decoder.go.
func ParseManifests(file string, data []byte, options Options) ([]*Node, error) {
	text, err := Decode(file, data)
	if err := cmp.Or(err, options.checkValues(file, text)); err != nil {
		return nil, err
	}
	// kubectl adds a missing final line break, which changes the value if the file ends in a block of text.
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	options.Dialect = Manifest
	checkSeparators := func() error { return nil }
	if options.Duplicate != nil {
		options.Duplicate, checkSeparators = detectMissingSeparator(options.Duplicate)
	}
	jsonPart, yamlPart := cutJSON(text)
	first, jsonErr := ParseJSON(file, jsonPart, options)
	rest, yamlErr := ParseYAML(file, separator().ReplaceAll(yamlPart, []byte("---\n")), options)
	return slices.Concat(first, rest), cmp.Or(jsonErr, yamlErr, checkSeparators())
}

// cutJSON splits off the JSON that a file starts with. Like kubectl, it lets YAML follow one JSON object,
// and takes the whole file for JSON after two. The YAML part is padded, so that it keeps its line numbers.
func cutJSON(text []byte) (jsonPart, yamlPart []byte) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if decoder.PeekKind() != '{' || decoder.SkipValue() != nil {
		return nil, text
	}
	end := decoder.InputOffset()
	if decoder.PeekKind() == '{' && decoder.SkipValue() == nil {
		return text, nil
	}
	lines := bytes.Repeat([]byte("\n"), bytes.Count(text[:end], []byte("\n")))
	return text[:end], append(lines, bytes.TrimLeft(text[end:], " \t")...)
}

// detectMissingSeparator wraps warn, which receives repeated keys. After parsing, check returns an error if the
// repeats show two objects with no --- between them. kubectl would apply the second, and the release would lose the first.
func detectMissingSeparator(warn func(error)) (wrapped func(error), check func() error) {
	repeats := map[string]Position{}
	wrapped = func(warning error) {
		placed, _ := errors.AsType[*Error](warning)
		repeat, _ := errors.AsType[repeatedKey](warning)
		repeats[repeat.key] = placed.At
		warn(warning)
	}
	return wrapped, func() error {
		at, twoKinds := repeats["kind"]
		_, twoNames := repeats["metadata"]
		if twoKinds && twoNames {
			return Errorf(at, "kind and metadata are repeated, so two objects have run together; put --- between them")
		}
		return nil
	}
}
