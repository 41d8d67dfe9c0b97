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

// kubectl cuts a file at these lines and parses each part as a file, so a part may have its own byte order mark.
var separator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^---[\t\pZ]*(#.*)?\n\x{feff}?`) })

// ParseManifests reads a file as kubectl apply does, which is YAMLOrJSONDecoder in k8s.io/apimachinery.
// Its dialect is always Manifest. Where kubectl would drop an object in silence, it returns an error.
func ParseManifests(file string, data []byte, options Options) ([]*Node, error) {
	text, err := Decode(file, data)
	if err := cmp.Or(err, options.checkValues(file, text)); err != nil {
		return nil, err
	}
	// kubectl ends every line, the last too. That shows in a block of text.
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	options.Dialect = Manifest
	glued := func() error { return nil }
	if options.Duplicate != nil {
		options.Duplicate, glued = watchForGlued(options.Duplicate)
	}
	jsonPart, yamlPart := cutJSON(text)
	first, jsonErr := ParseJSON(file, jsonPart, options)
	rest, yamlErr := ParseYAML(file, separator().ReplaceAll(yamlPart, []byte("---\n")), options)
	return slices.Concat(first, rest), cmp.Or(jsonErr, yamlErr, glued())
}

// cutJSON cuts off the JSON that a file starts with. YAML may follow one object, and keeps its line numbers.
// After two objects, the whole file is JSON.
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

// watchForGlued passes repeated keys on to warn, and looks out for two objects with no separator between them.
// kubectl keeps the second, and a release would lose the first.
func watchForGlued(warn func(error)) (watch func(error), glued func() error) {
	repeats := map[string]Position{}
	watch = func(warning error) {
		placed, _ := errors.AsType[*Error](warning)
		repeat, _ := errors.AsType[repeatedKey](warning)
		repeats[repeat.key] = placed.At
		warn(warning)
	}
	return watch, func() error {
		at, twoKinds := repeats["kind"]
		if _, twoNames := repeats["metadata"]; twoKinds && twoNames {
			return Errorf(at, "kind and metadata are repeated, so two objects have run together; put --- between them")
		}
		return nil
	}
}
