package helmfile

import (
	"fmt"
)

// loadChildren reads the files that f lists under helmfiles.
func (l *loader) loadChildren(f *File, selectors []string) error {
	for _, c := range f.state.Helmfiles {
		missing := MissingFile{Handler: f.state.Handler}
		if isRemote(c.Path) { // helmfile, too, never skips a child from git.
			missing.Handler = ""
		}
		paths, err := l.find(l.ctx, f.Dir(), c.Path, missing)
		if err != nil {
			return fmt.Errorf("%s: helmfiles: %w", f.Path, err)
		}
		if len(paths) == 0 {
			l.skip(within(f.Dir(), c.Path))
		}
		if l.inheritsSelectors(c) {
			c.Selectors = selectors
		} else if l.rulesOut(c.Selectors) {
			continue
		}
		for _, path := range paths {
			c.Path = path
			if err := l.loadChild(c, f.Dir(), nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// inheritsSelectors reports whether a child takes its parent's selectors. One with selectors: [] does not.
func (l *loader) inheritsSelectors(c child) bool {
	if c.SelectorsInherited {
		return true
	}
	return c.Selectors == nil && !l.Variables.ExplicitSelectors
}

// rulesOut reports whether the command line's selectors contradict a child's own, so that the child need not be read.
func (l *loader) rulesOut(selectors []string) bool {
	if len(selectors) == 0 || len(l.Selectors) == 0 {
		return false
	}
	return !compatible(l.Selectors, selectors)
}
