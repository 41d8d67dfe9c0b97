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

type ignoreRule struct {
	glob            string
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

// ignore goes by the last rule that fits the path or a directory above it.
func (rules ignoreRules) ignore(name string, isDir bool) bool {
	for _, r := range slices.Backward(rules) {
		if doublestar.MatchUnvalidated(r.glob, name) && (isDir || !r.onlyDirs) || doublestar.MatchUnvalidated(r.glob+"/**/*", name) {
			return !r.keeps
		}
	}
	return false
}

func (rules ignoreRules) keepAny() bool {
	return slices.ContainsFunc(rules, func(r ignoreRule) bool { return r.keeps })
}
