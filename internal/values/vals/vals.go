// Package vals replaces addresses such as ref+vault://db#/password with the secrets that they name.
//
// [Addresses] finds them in parsed YAML, a [Resolver] has the vals program fetch them, and [Expand] puts the results
// in their place. vals gets only the addresses, and not the text around them. So hull knows which part of a text is
// secret, and a run that may fetch nothing can put a stand-in just there.
package vals

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/values/sops"
)

// Address is one as it is written, from its ref+ or secretref+ on. It may have others nested in it.
type Address string

// addressPattern ends an address at a +, a space or the end of the line, and leaves out a last quote or comma.
// One that runs into another ref+ is nested, and reaches to the end of the word, which vals then takes apart.
// See https://github.com/helmfile/vals/blob/v0.44.0/pkg/expansion/expand_match.go#L16.
var addressPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:secret)?ref\+[^+:\s]*://(?:[^+\n ]*ref\+[^\n ]*|[^+\n ]+[^+\n ",]\+?)`)
})

// URL returns the address without the marks at its two ends.
func (a Address) URL() string {
	_, rest, _ := strings.Cut(string(a), "ref+")
	return strings.TrimSuffix(rest, "+")
}

// Provider returns the name of the store, such as vault.
func (a Address) Provider() string {
	scheme, _, _ := strings.Cut(a.URL(), "://")
	return strings.ToLower(scheme)
}

// IsNested reports whether a part of the address comes from another one.
func (a Address) IsNested() bool { return strings.Count(string(a), "ref+") > 1 }

// File returns the path of the file that holds the secret, or "" if it is in no file that the address names.
func (a Address) File() string {
	readsFile := a.Provider() == "file" || a.Provider() == "sops"
	parsed, err := url.Parse(a.URL())
	if err != nil || !readsFile {
		return ""
	}
	return parsed.Host + parsed.Path
}

// String is for messages. It leaves out the login and the options, which may hold a token, and the text of ref+echo.
func (a Address) String() string {
	parsed, err := url.Parse(a.URL())
	isSensitive := a.Provider() == "echo" || a.IsNested()
	if err != nil || isSensitive {
		return "ref+" + a.Provider() + "://..."
	}
	parsed.User, parsed.RawQuery = nil, ""
	return "ref+" + parsed.String()
}

// Addresses returns those in a text or a parsed document, sorted. inKeys says that one of them is a map's key.
func Addresses(parsed any) (addresses []Address, inKeys bool) {
	var visit func(value any)
	visit = func(value any) {
		switch value := value.(type) {
		case string:
			for _, found := range addressPattern().FindAllString(value, -1) {
				addresses = append(addresses, Address(found))
			}
		case []any:
			for _, item := range value {
				visit(item)
			}
		case map[string]any:
			for key, inner := range value {
				if isMerge(key, inner) {
					inKeys = true
					inner = key
				}
				visit(inner)
			}
		}
	}
	visit(parsed)
	return slices.Compact(slices.Sorted(slices.Values(addresses))), inKeys
}

// isMerge reports whether an entry has the form "ADDRESS: {}", which stands for all the entries of the map at that address.
// See https://github.com/helmfile/vals/blob/v0.44.0/pkg/expansion/maputil.go#L10.
func isMerge(key string, value any) bool {
	_, isMap := value.(map[string]any)
	return isMap && addressPattern().MatchString(key)
}

// Secrets are what addresses have given, with their types in YAML.
type Secrets map[Address]any

// Expand returns a copy of a text or a parsed document, with the secrets in place of their addresses.
// A text that is one address and nothing else takes the type of its secret.
func (s Secrets) Expand(parsed any) (_ any, err error) {
	switch parsed := parsed.(type) {
	case string:
		if secret, isWhole := s[Address(parsed)]; isWhole {
			return secret, nil
		}
		return s.ExpandText(parsed), nil
	case []any:
		items := make([]any, len(parsed))
		for i, item := range parsed {
			if items[i], err = s.Expand(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		return s.expandMap(parsed)
	}
	return parsed, nil
}

// ExpandText is Expand for a text that must stay one.
func (s Secrets) ExpandText(text string) string {
	return addressPattern().ReplaceAllStringFunc(text, func(found string) string { return fmt.Sprint(s[Address(found)]) })
}

func (s Secrets) expandMap(parsed map[string]any) (_ map[string]any, err error) {
	own, merged := map[string]any{}, map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(parsed)) {
		if isMerge(key, parsed[key]) {
			err = s.mergeInto(merged, key)
		} else {
			own[key], err = s.Expand(parsed[key])
		}
		if err != nil {
			return nil, err
		}
	}
	maps.Copy(own, merged)
	return own, nil
}

func (s Secrets) mergeInto(merged map[string]any, key string) error {
	text := s.ExpandText(key)
	if mask.HoldsStandIn(document.NewString(text)) { // A stand-in does not know the map's keys, so it adds none.
		return nil
	}
	if yaml.Unmarshal([]byte(text), &merged) != nil { // The library's error would quote the secret.
		return &Error{Address(addressPattern().FindString(key)), errors.New("it is a key, and so must give a map in YAML or JSON")}
	}
	return nil
}

// Texts returns what is to be masked: each secret and, if it is a map in YAML or JSON, each of its values.
func (s Secrets) Texts() (texts []string) {
	for _, secret := range s {
		switch secret := secret.(type) {
		case bool:
		case string:
			texts = append(append(texts, secret), sops.SecretsOfOpaque([]byte(secret))...)
		default:
			text, _ := yaml.Marshal(secret) // It was read from YAML.
			trees, _ := document.ParseYAML("", text, document.Options{})
			texts = append(texts, mask.Texts(document.NewList(trees...))...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

// Error is an address that gives no secret.
type Error struct {
	Address Address
	Err     error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Address, e.Err) }

func (e *Error) Unwrap() error { return e.Err }
