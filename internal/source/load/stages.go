package load

import (
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/patch"
)

// Stages are what one release does to the objects that its package renders. They run in the order of these fields.
type Stages struct {
	// PostRenderer, if set, is a program that reads the objects and prints those to use.
	PostRenderer     string
	PostRendererArgs []string
	// Patches applies the patches that are in each render's input. It hides the source's own ways to print
	// and to lint, which would miss the patches, so set it only if there are some.
	Patches bool
}

// Over returns a source that renders src and then runs the stages. It does not change src.
func (s Stages) Over(src source.Source) source.Source {
	if s.PostRenderer != "" {
		src = postRendered{Source: patch.NamespaceOver(src), program: s.PostRenderer, args: s.PostRendererArgs}
	}
	if s.Patches {
		src = patch.Over(src)
	}
	return src
}
