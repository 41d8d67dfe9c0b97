package registry

import (
	"slices"
	"strings"
)

// Given is a repository or an OCI registry that is known for one run, such as those of a helmfile.
type Given struct {
	Repository
	// PlainHTTP is for a registry.
	PlainHTTP bool
	// Err says why it cannot be used. Only a run that asks for it by name fails.
	Err error
}

func (r Repository) hasLogin() bool { return r.Username+r.Password != "" }

// givenRepository finds a given repository by its name or address. Of several with that address, one with a login counts.
func (c *Client) givenRepository(nameOrURL string) (found Given, ok bool) {
	for _, g := range c.Given {
		if g.Name == nameOrURL {
			return g, true
		}
		isUsable := g.Err == nil && g.matches(nameOrURL)
		addsLogin := g.hasLogin() && !found.hasLogin()
		isBetter := !ok || addsLogin
		if isUsable && isBetter {
			g.TLS = g.over(found.TLS)
			found, ok = g, true
		}
	}
	return found, ok
}

// givenRegistry returns the settings for HOST[/PATH] in an OCI registry, from the given registries of that very host and port.
// Those whose path leads to the address come first, the longest before the others, and the rest fill in what they lack.
func (c *Client) givenRegistry(address string) (settings Given) {
	var all []Given
	for _, g := range c.Given {
		isRegistry := g.Err == nil && IsOCI(g.URL)
		if isRegistry && HostOf(g.URL) == HostOf(address) {
			all = append(all, g)
		}
	}
	shared := func(g Given) int {
		prefix := strings.TrimSuffix(strings.TrimPrefix(g.URL, "oci://"), "/") + "/"
		if !strings.HasPrefix(address+"/", prefix) {
			return 0
		}
		return len(prefix)
	}
	slices.SortStableFunc(all, func(a, b Given) int { return shared(b) - shared(a) })
	for _, g := range all {
		if !settings.hasLogin() {
			settings.Username, settings.Password = g.Username, g.Password
		}
		settings.TLS = settings.over(g.TLS)
		settings.PlainHTTP = settings.PlainHTTP || g.PlainHTTP
	}
	return settings
}
