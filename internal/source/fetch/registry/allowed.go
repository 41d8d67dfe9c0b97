package registry

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Prefixes are the only places that a client may fetch from. Each matches whole steps of a path.
type Prefixes [][]string

// ParsePrefixes reads addresses such as oci://registry.example.com/team/.
func ParsePrefixes(texts []string) (Prefixes, error) {
	prefixes := Prefixes{}
	for _, text := range texts {
		steps, plain := stepsOf(strings.TrimSuffix(text, "/"))
		known := []string{"oci:", "https:", "http:", "git::https:", "git::http:", "git::file:"}
		if !plain || len(steps) < 3 || !slices.Contains(known, steps[0]) || strings.ContainsAny(text, "?*@") {
			return nil, fmt.Errorf("%q is no prefix such as oci://HOST/PATH, https://HOST/PATH or git::https://HOST/PATH", Redacted(text))
		}
		prefixes = append(prefixes, steps)
	}
	return prefixes, nil
}

// stepsOf reports false for an address that a server might read as another.
func stepsOf(address string) (steps []string, plain bool) {
	steps = strings.Split(address, "/")
	return steps, !slices.ContainsFunc(steps, func(step string) bool {
		step, err := url.PathUnescape(step)
		return err != nil || step == "." || step == ".." || strings.ContainsAny(step, "/\\%#; \t\r\n")
	})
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

// placeOf leaves out what only chooses among the things at one place: a tag, a digest, a ref, a folder of a checkout, a query.
func placeOf(address string) string {
	if inGit, isGit := strings.CutPrefix(address, "git::"); isGit {
		repository, _, _ := splitGit(inGit)
		return "git::" + repository
	}
	address = withoutQuery(address)
	if last := strings.LastIndex(address, "/"); strings.HasPrefix(address, "oci://") && last >= len("oci://") {
		if tag := strings.IndexAny(address[last:], ":@"); tag >= 0 {
			return address[:last+tag]
		}
	}
	return address
}

// guarded reports whether the client fetches for someone else. It then uses no login or setting of this machine.
func (c *Client) guarded() bool { return c.Only != nil }

func (c *Client) checkAllowed(address string) error {
	if !c.guarded() {
		return nil
	}
	return c.Only.Check(address)
}
