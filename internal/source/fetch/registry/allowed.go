package registry

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Prefixes are the only places that a client may fetch from. Each is an address
// that is split at its slashes, so that oci://host/team does not match oci://host/team-b.
type Prefixes [][]string

// ParsePrefixes reads addresses such as oci://registry.example.com/team/.
func ParsePrefixes(texts []string) (Prefixes, error) {
	prefixes := Prefixes{}
	for _, text := range texts {
		steps, plain := stepsOf(strings.TrimSuffix(text, "/"))
		isPlainPath := plain && !strings.ContainsAny(text, "?*@")
		if !isPlainPath || !hasKnownScheme(steps) {
			return nil, fmt.Errorf("%q is no prefix such as oci://HOST/PATH, https://HOST/PATH or git::https://HOST/PATH", Redacted(text))
		}
		prefixes = append(prefixes, steps)
	}
	return prefixes, nil
}

// hasKnownScheme reports whether the steps start with a scheme that hull fetches from, and go on past its two slashes.
func hasKnownScheme(steps []string) bool {
	schemes := []string{"oci:", "https:", "http:", "git::https:", "git::http:", "git::file:"}
	return len(steps) >= 3 && slices.Contains(schemes, steps[0])
}

// stepsOf splits an address at its slashes. plain is false if a server might take it for another address, as with .. or %2f.
func stepsOf(address string) (steps []string, plain bool) {
	steps = strings.Split(address, "/")
	return steps, !slices.ContainsFunc(steps, isAmbiguous)
}

func isAmbiguous(step string) bool {
	step, err := url.PathUnescape(step)
	if err != nil {
		return true
	}
	isRelative := step == "." || step == ".."
	return isRelative || strings.ContainsAny(step, "/\\%#; \t\r\n")
}

// ErrNotAllowed means that an address is under no prefix.
var ErrNotAllowed = errors.New("is not an allowed source")

// Check refuses an address that is under no prefix.
func (p Prefixes) Check(address string) error {
	steps, plain := stepsOf(placeOf(address))
	if plain && slices.ContainsFunc(p, func(prefix []string) bool { return slices.Equal(prefix, steps[:min(len(prefix), len(steps))]) }) {
		return nil
	}
	return &RefusedError{fmt.Errorf("%s %w", Redacted(address), ErrNotAllowed)}
}

// placeOf returns an address without the parts that only select something
// within it: a tag, a digest, a git ref, a folder of a checkout, or a query.
func placeOf(address string) string {
	if inGit, isGit := strings.CutPrefix(address, "git::"); isGit {
		repository, _, _ := splitGit(inGit)
		return "git::" + repository
	}
	address = withoutQuery(address)
	if last := strings.LastIndex(address, "/"); IsOCI(address) && last >= len("oci://") {
		if tag := strings.IndexAny(address[last:], ":@"); tag >= 0 {
			return address[:last+tag]
		}
	}
	return address
}

// guarded reports whether the client fetches for someone else, as the controller does.
// It then uses no login or setting of this machine.
func (c *Client) guarded() bool { return c.Only != nil }

func (c *Client) checkAllowed(address string) error {
	if !c.guarded() {
		return nil
	}
	return c.Only.Check(address)
}
