package registry

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

func TestPrefixesMatchWholeSteps(t *testing.T) {
	prefixes, err := ParsePrefixes([]string{"oci://reg.example/team/", "https://charts.example", "git::https://git.example/org/repo.git"})
	check(t, err)
	for address, allowed := range map[string]bool{
		"oci://reg.example/team/web": true, "oci://reg.example/team/a/web:1.0.0": true, "oci://reg.example/team@sha256:00": true,
		"https://charts.example/web-1.0.0%2Bb.tgz?sig=a/../b": true, "git::https://git.example/org/repo.git//web?ref=main": true,

		"oci://reg.example/team-b/web": false, "oci://reg.example/team/../other": false, "oci://reg.example:5000/team/web": false,
		"oci://reg.example": false, "http://charts.example/web": false, "https://charts.example.evil.example/web": false,
		"https://charts.example@evil.example/web": false, "https://charts.example%2F@evil.example/web": false,
		"https://charts.example/%2e%2e/web": false, "https://charts.example/%252e%252e/web": false, `https://charts.example/..\web`: false,
		"git::https://git.example/org/repo.git/../other": false, "git::https://git.example/org/repo.gitx": false, "team/web": false, "": false,
	} {
		if err := prefixes.Check(address); (err == nil) != allowed {
			t.Errorf("%s: got %v", address, err)
		}
	}
	for _, text := range []string{"", "oci://", "reg.example/team", "oci://reg.example/*", "git::ssh://git.example"} {
		if _, err := ParsePrefixes([]string{text}); err == nil {
			t.Errorf("%q passes for a prefix", text)
		}
	}
}

func TestAnIndexCannotLeadOutOfWhatIsAllowed(t *testing.T) {
	var asked atomic.Bool
	other := serve(t, func(http.ResponseWriter, *http.Request) { asked.Store(true) })
	home := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "entries: {a: [{version: 1.0.0, urls: ['%s/a.tgz']}], b: [{version: 1.0.0, urls: ['oci://%s/b']}]}", other, HostOf(other))
	})
	c := newClient(t)
	c.Only, _ = ParsePrefixes([]string{home})
	for _, request := range []Request{{Source: home, Name: "a"}, {Source: home, Name: "b"}, {Source: other, Name: "a"}} {
		_, err := c.Fetch(t.Context(), request)
		if _, refused := errors.AsType[*RefusedError](err); !refused || asked.Load() {
			t.Errorf("%v: got %v, and a request: %v", request, err, asked.Load())
		}
	}
}

func TestTrimKeepsTheNewest(t *testing.T) {
	dir := t.TempDir()
	for age, name := range []string{"archives/new", "git/middle/file", "archives/old"} {
		path, when := filepath.Join(dir, name), time.Now().Add(-time.Duration(age+1)*time.Hour)
		check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, make([]byte, 1<<20), 0o600), os.Chtimes(path, when, when),
			os.Chtimes(filepath.Dir(path), when, when)))
	}
	Trim([]string{dir}, 5<<19)
	if !exists(dir+"/archives/new") || !exists(dir+"/git/middle/file") || exists(dir+"/archives/old") {
		t.Error("only the oldest must go")
	}
}
