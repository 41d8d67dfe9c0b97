package values

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// The flags that an Override can come from, weakest first.
const (
	File       = "values"
	Set        = "set"
	SetString  = "set-string"
	SetFile    = "set-file"
	SetJSON    = "set-json"
	SetLiteral = "set-literal"
)

// Override is one -f or --set* as the user gave it. Release records store it.
type Override struct {
	Flag string `json:"flag"`
	// Arg is the file's name, or the flag's text.
	Arg string `json:"arg"`
	// Content is the text of the file, for File and SetFile.
	Content string `json:"content,omitempty"`
	// Base64 says that Content is in that encoding, since the file is not UTF-8.
	Base64 bool `json:"base64,omitzero"`
	// Secrets are texts in it that came from an encrypted file. No report shows them, wherever a template puts them.
	Secrets []string `json:"secrets,omitzero"`
	// StandIn is nil if the override holds no secret, or if replacing the values in Secrets gives the same result.
	StandIn *StandIn `json:"standIn,omitzero"`
}

// StandIn is an override or a patch as it reads with stand-ins for its secrets.
type StandIn struct {
	Arg     string `json:"arg,omitzero"`
	Content string `json:"content,omitzero"`
	// Failed says that a helmfile's templates do not work with stand-ins.
	Failed bool `json:"failed,omitzero"`
}

// Same reports whether two overrides have the same flag, argument and content.
func (o Override) Same(other Override) bool {
	sameFlag := o.Flag == other.Flag && o.Arg == other.Arg
	return sameFlag && o.Content == other.Content
}

// SecretsOf returns the secrets of all the overrides.
func SecretsOf(overrides []Override) (secrets []string) {
	for _, o := range overrides {
		secrets = append(secrets, o.Secrets...)
	}
	return secrets
}

// Text returns the bytes of the override's file.
func (o Override) Text() string {
	if !o.Base64 {
		return o.Content
	}
	data, _ := base64.StdEncoding.DecodeString(o.Content)
	return string(data)
}

// WithoutValue cuts "--set password=x" to "--set password". A position in a file stays as it is.
func WithoutValue(at document.Position) document.Position {
	if at.Line == 0 && strings.HasPrefix(at.File, "--"+Set) {
		at.File, _, _ = strings.Cut(at.File, "=")
	}
	return at
}

// assignments parses an override by the rules of hull's own packages.
func (o Override) assignments() ([]Assignment, error) {
	if o.Flag == File {
		value, err := Parse(o.FileName(), []byte(o.Content))
		if err != nil {
			return nil, err
		}
		return []Assignment{WholeFile(value)}, nil
	}
	texts := []string{o.Arg}
	if o.Flag == Set {
		texts = splitSet(o.Arg)
	}
	assignments := make([]Assignment, len(texts))
	for i, text := range texts {
		a, err := o.assignment(text)
		if err != nil {
			return nil, err
		}
		assignments[i] = a
	}
	return assignments, nil
}

func (o Override) assignment(text string) (a Assignment, err error) {
	key, value, found := strings.Cut(text, "=")
	if !found {
		// The error does not quote the text, which may be the tail of a password with a space in it.
		return a, fmt.Errorf("--%s takes KEY=VALUE, and one has no =", o.Flag)
	}
	at := document.Position{File: "--" + o.Flag + " " + document.Printable(text)}
	a.path, err = parsePath(key)
	if err == nil {
		a.value, err = o.value(value)
	}
	if err != nil {
		return a, &document.Error{At: WithoutValue(at), Err: err}
	}
	setOrigin(a.value, &document.Origin{File: at.File})
	return a, nil
}

func (o Override) value(text string) (*document.Node, error) {
	switch o.Flag {
	case Set:
		return setValue(text), nil
	case SetString:
		return document.NewString(unescapeCommas(text)), nil
	case SetFile:
		return document.NewString(o.Text()), nil
	case SetLiteral:
		return document.NewString(text), nil
	case SetJSON:
		documents, err := document.ParseJSON("", []byte(text), document.Options{})
		if err != nil {
			return nil, err
		}
		if len(documents) != 1 {
			return nil, errors.New("takes exactly one JSON value")
		}
		return documents[0], nil
	}
	return nil, errors.New("unknown kind of override; a newer hull may have recorded it")
}

// setOrigin gives every node of a tree the origin. It changes the nodes, so the tree must not have been shared yet.
func setOrigin(n *document.Node, origin *document.Origin) {
	n.Line, n.Origin = 0, origin
	for _, item := range n.Items {
		setOrigin(item, origin)
	}
	for _, f := range n.Fields {
		setOrigin(f.Value, origin)
	}
}
