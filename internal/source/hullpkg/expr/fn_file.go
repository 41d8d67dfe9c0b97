package expr

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hull.dev/hull/internal/data/document"
)

// A file may be binary, so its bytes stay as they are. Only Files.Lines reads it as text.
func fileFunctions() []function {
	verbatim := func(data []byte) string { return string(data) }
	return []function{
		{names: "Files.Get", takes: "text", run: onFile(func(_ call, _ string, data []byte) (*document.Node, error) {
			return document.NewString(string(data)), nil
		})},
		{names: "Files.Lines", takes: "text", run: onFile(lines)},
		{names: "Files.Glob", takes: "text", run: fileSet{encode: verbatim}.collect},
		{names: "Files.AsConfig", takes: "text", run: fileSet{encode: verbatim, flat: true}.collect},
		{names: "Files.AsSecrets", takes: "text", run: fileSet{encode: base64.StdEncoding.EncodeToString, flat: true}.collect},
	}
}

func insidePackage(written string) (string, error) {
	clean := path.Clean(written)
	if !fs.ValidPath(clean) {
		return "", errors.New("the path must be relative and stay inside the package")
	}
	return clean, nil
}

// onFile treats a file that is absent as empty.
func onFile(use func(c call, name string, data []byte) (*document.Node, error)) body {
	return func(c call) (*document.Node, error) {
		name, err := insidePackage(c.text(0))
		if err != nil {
			return nil, err
		}
		data, _, err := c.scope.host.File(name)
		if err != nil {
			return nil, err
		}
		if len(data) > maxText {
			return nil, errTooMuchText
		}
		return use(c, name, data)
	}
}

func lines(c call, name string, data []byte) (*document.Node, error) {
	if err := c.scope.host.Spend(len(data)); err != nil {
		return nil, err
	}
	text, err := document.Decode(name, data)
	if err != nil || len(text) == 0 {
		return document.NewList(), err
	}
	content := strings.TrimSuffix(string(text), "\n")
	return stringList(strings.SplitN(content, "\n", boundedCount(1+strings.Count(content, "\n"))))
}

// fileSet says how to turn the files that match a glob into a map.
type fileSet struct {
	encode func(data []byte) string
	// flat keys the files by base name, and lets the path of a directory match the files in it.
	flat bool
}

func (s fileSet) collect(c call) (*document.Node, error) {
	names, err := s.matching(c)
	if err != nil {
		return nil, err
	}
	var fields []document.Field
	owners := map[string]string{}
	size := 0
	for _, name := range names {
		key := name
		if s.flat {
			key = path.Base(name)
		}
		if other, taken := owners[key]; taken {
			return nil, fmt.Errorf("%q and %q have the same base name", other, name)
		}
		owners[key] = name
		data, _, err := c.scope.host.File(name)
		if err != nil {
			return nil, err
		}
		size += len(data)
		if size > maxText {
			return nil, errTooMuchText
		}
		fields = append(fields, document.Field{Key: key, Value: document.NewString(s.encode(data))})
	}
	return document.NewMap(fields...), c.scope.host.Spend(size)
}

func (s fileSet) matching(c call) ([]string, error) {
	// A path from a missing value must not match the whole package.
	if c.text(0) == "" {
		return nil, nil
	}
	pattern, err := insidePackage(c.text(0))
	if err != nil {
		return nil, err
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, errors.New("the glob is not valid")
	}
	if strings.Count(pattern, "{") > maxGlobGroups || strings.Count(pattern, ",") > maxGlobCommas {
		return nil, fmt.Errorf("the glob exceeds the limit of %d {a,b} groups or %d commas", maxGlobGroups, maxGlobCommas)
	}
	all, err := c.scope.host.FileNames()
	var names []string
	for _, name := range all {
		inNamedDir := s.flat && path.Dir(name) == pattern
		if inNamedDir || doublestar.MatchUnvalidated(pattern, name) {
			names = append(names, name)
		}
	}
	return names, err
}
