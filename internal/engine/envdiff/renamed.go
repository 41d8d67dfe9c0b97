package envdiff

import (
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// RandomValuesFor returns a side's content as if it had been rendered for its counterpart. A render like
// it then finds each random value under its own objects' names, and takes it over.
//
// It has no probes. A certificate would count as changed by those, since it is made from the names.
func (s *Side) RandomValuesFor(other Name) *release.Content {
	rename := func(text string) string { return strings.Replace(text, s.Name, other.Name, 1) }
	renameAll := func(objects []object.Object) (renamed []object.Object) {
		for _, o := range objects {
			if o.Namespace() == s.Namespace {
				o = o.SetText(other.Namespace, "metadata", "namespace")
			}
			renamed = append(renamed, o.SetText(rename(o.Name()), "metadata", "name"))
		}
		return renamed
	}
	renameHooks := func(hooks []release.Hook) (renamed []release.Hook) {
		for _, hook := range hooks {
			hook.Name, hook.Objects = rename(hook.Name), renameAll(hook.Objects)
			renamed = append(renamed, hook)
		}
		return renamed
	}
	content := *s.Content
	content.Objects, content.Hooks, content.Tests = renameAll(content.Objects), renameHooks(content.Hooks), renameHooks(content.Tests)
	content.Probes, content.Generated = nil, map[string]*document.Node{}
	for key, value := range s.Content.Generated {
		content.Generated[rename(key)] = value
	}
	return &content
}
