package registry

import (
	"errors"
	"testing"
)

func TestAGivenLoginIsOnlyForItsOwnHost(t *testing.T) {
	given := func(name, address, user string) Given {
		return Given{Repository: Repository{Name: name, URL: address, Username: user}}
	}
	c := &Client{Given: []Given{
		given("open", "https://charts.test/team", ""),
		given("team", "https://charts.test/team/", "team"),
		given("team", "https://later.test", "later"),
		given("inline", "https://inline:word@inline.test", ""),
		given("a", "oci://oci.test/a", "a"),
		given("b", "oci://oci.test/b", "b"),
		given("c", "oci://oci.test/c", ""),
		{Repository: Repository{Name: "broken", URL: "oci://broken.test", Username: "broken"}, Err: errors.New("broken")},
	}}
	for address, want := range map[string]string{
		"team": "team", "inline": "inline", "https://later.test": "later",
		"https://charts.test/team": "team", "https://charts.test/team/web-1.0.0.tgz": "team",
		"http://charts.test/team": "", "https://charts.test:8443/team": "", "https://charts.test/team-b": "",
		"https://later.test.example/web-1.0.0.tgz": "", "https://oci.test/a": "",
	} {
		if r, err := c.Repository(address); err != nil || r.Username != want {
			t.Errorf("%s: got %q and %v, want %q", address, r.Username, err, want)
		}
	}
	for address, want := range map[string]string{
		"oci.test/a/web": "a", "oci.test/b/web": "b", "oci.test/bb/web": "a", "oci.test/c/web": "a",
		"oci.test:5000/a/web": "", "sub.oci.test/a/web": "", "charts.test/team/web": "", "broken.test/web": "",
	} {
		if got := c.givenRegistry(address).Username; got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
	if _, err := c.Repository("broken"); err == nil {
		t.Error("a repository that cannot be used was found by its name")
	}
}
