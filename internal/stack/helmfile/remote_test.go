package helmfile

import (
	"strings"
	"testing"
)

func TestGitAddresses(t *testing.T) {
	for written, want := range map[string]string{
		"git::https://git.test/a.git@b/c.yaml?ref=v1+2&depth=1": "git::https://git.test/a.git@b/c.yaml?ref=v1+2",
		"git::https://me:hunter2@git.test/a.git@/c.yaml":        "git::https://git.test/a.git@c.yaml",
		"git::ssh://git@git.test:22/a.git//b@*.yaml?ref=x/y":    "git::ssh://git.test:22/a.git@b/*.yaml?ref=x/y",
		"git::file:///srv/a@?cache=false":                       "git::file:///srv/a@.",

		"git::https://me:hunter2@git.test/a.git":       "a git address has the form",
		"git::https://me:hunter2/x@git.test/a.git":     "a git address has the form",
		"git::https://git.test/a.git":                  "a git address has the form",
		"git::git@git.test:a.git@b":                    "a git address has the form",
		"git::https://git.test/a.git@../b":             "leads out of the repository",
		"git::https://git.test/a.git@b?sshkey=hunter2": "does not take the option sshkey",
	} {
		address, err := parseGitAddress(written)
		got := address.String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s gives %s, want %s", written, got, want)
		}
	}
}
