package output

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

func TestPlan(t *testing.T) {
	text := []byte("---\n" + sourceComment + "a\n")
	release := func(name, dir string, files ...string) Release {
		r := Release{Name: name, Dir: dir, Files: map[string][]byte{}}
		for _, file := range files {
			r.Files[file] = text
		}
		return r
	}
	first, err := Plan(fstest.MapFS{}, []Release{release("web", "all", "a", "b c"), release("db", "all", "d")})
	if err != nil {
		t.Fatal(err)
	}
	// git may check the index out with Windows line ends.
	folder := fstest.MapFS{indexFile: {Data: []byte(strings.ReplaceAll(string(first.index.text()), "\n", "\r\n"))}}
	for file, data := range first.files {
		folder[file] = &fstest.MapFile{Data: data}
	}
	for name, c := range map[string]struct {
		releases []Release
		// want is the stale files, or the error.
		want string
	}{
		"a file has gone":          {[]Release{release("web", "all", "a")}, "[all/b c]"},
		"it goes to another":       {[]Release{release("web", "all", "a"), release("db", "all", "b c", "d")}, "[]"},
		"a run for another folder": {[]Release{release("web", "other", "a")}, "[]"},
		"a chart's name leads out": {[]Release{release("web", "all", "../a")}, `release web: the file "../a" would be outside its folder`},
	} {
		change, err := Plan(folder, c.releases)
		got := fmt.Sprint(change.stale)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}

	_, err = Plan(fstest.MapFS{indexFile: {Data: []byte(indexHeader + "<<<<<<< HEAD\n")}}, nil)
	if err == nil || !strings.HasPrefix(err.Error(), indexFile+":2: ") {
		t.Errorf("a merge conflict in the index gives the error %v", err)
	}
}
