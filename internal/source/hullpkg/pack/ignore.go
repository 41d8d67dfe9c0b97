package pack

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch"
)

const ignoreFile = ".hullignore"

// ignoreRule is a line of .hullignore.
type ignoreRule struct {
	glob string
	// keeps is set by a leading !, and onlyDirs by a trailing /.
	keeps, onlyDirs bool
}

type ignoreRules []ignoreRule

// readIgnoreRules refuses a broken glob, which would otherwise publish what it was meant to hold back.
func readIgnoreRules(at fetch.Location) (ignoreRules, error) {
	text, err := at.Read(ignoreFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		text, err = document.Decode(at.Spell(ignoreFile), text)
	}
	if err != nil {
		return nil, err
	}
	var rules ignoreRules
	for i, line := range strings.Split(string(text), "\n") {
		glob, keeps := strings.CutPrefix(strings.TrimSpace(line), "!")
		glob, onlyDirs := strings.CutSuffix(glob, "/")
		if glob == "" || glob[0] == '#' {
			continue
		}
		if !doublestar.ValidatePattern(glob) {
			return nil, document.Errorf(document.Position{File: at.Spell(ignoreFile), Line: i + 1}, "%q is not a valid glob", glob)
		}
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		rules = append(rules, ignoreRule{strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"), keeps, onlyDirs})
	}
	return rules, nil
}

// matches reports whether the rule is about a path, or about a directory above it.
func (r ignoreRule) matches(name string, isDir bool) bool {
	kindFits := isDir || !r.onlyDirs
	if kindFits && doublestar.MatchUnvalidated(r.glob, name) {
		return true
	}
	return doublestar.MatchUnvalidated(r.glob+"/**/*", name)
}

// ignore lets the last rule that matches decide.
func (rules ignoreRules) ignore(name string, isDir bool) bool {
	for _, r := range slices.Backward(rules) {
		if r.matches(name, isDir) {
			return !r.keeps
		}
	}
	return false
}

func (rules ignoreRules) keepAny() bool {
	return slices.ContainsFunc(rules, func(r ignoreRule) bool { return r.keeps })
}
