package format

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tailscale/hujson"

	"hull.dev/hull/internal/data/document"
)

// readJSON also accepts comments and trailing commas, since many .json files have them.
func readJSON(name string, data []byte, options document.Options) ([]*document.Node, error) {
	documents, err := document.ParseJSON(name, data, options)
	if !errors.Is(err, document.ErrNotStrictJSON) {
		return documents, err
	}
	text, _ := document.Decode(name, data)
	// hujson recurses without a limit, so bound the depth by the number of brackets.
	if brackets := bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{")); brackets > document.MaxValues {
		return nil, err
	}
	standard, err := hujson.Standardize(append(text, '\n')) // It blanks the comments, so line numbers stay the same.
	if err != nil {
		at := document.Position{File: name}
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &at.Line) // The rest of the message may quote a secret.
		return nil, document.Errorf(at, "invalid JSON, even with comments and trailing commas allowed")
	}
	return document.ParseJSON(name, standard, options)
}

// readJSONL returns one document: the list of the file's values.
func readJSONL(name string, data []byte, options document.Options) ([]*document.Node, error) {
	items, err := document.ParseJSON(name, data, options)
	if len(items) == 0 {
		return nil, err
	}
	return []*document.Node{document.NewList(items...)}, err
}
