package ready

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// shippedFiles has one file for each project, in the form of a policy.
//
//go:embed shipped/*.yaml
var shippedFiles embed.FS

// shippedRules reads the files when the first custom resource is judged, and compiles each rule when its kind is.
// The files are part of the program and a test compiles them all, so an error in one panics.
var shippedRules = sync.OnceValue(func() map[object.GroupKind]func() *compiledRule {
	byKind := map[object.GroupKind]func() *compiledRule{}
	for _, written := range readShippedFiles() {
		rule, err := parseRule(written)
		mustBeSound(err)
		byKind[rule.groupKind()] = sync.OnceValue(func() *compiledRule {
			compiled, _, err := compileRule(rule, "hull's rule for "+rule.subject())
			mustBeSound(err)
			return compiled
		})
	}
	return byKind
})

// shippedRuleFor returns nil for a kind that hull has no rule for.
func shippedRuleFor(o object.Object) *compiledRule {
	if compile := shippedRules()[o.ID().GroupKind]; compile != nil {
		return compile()
	}
	return nil
}

// judgeShipped runs a shipped rule. Unlike a user's, it does not see what is about an older generation, and always
// finds a spec and a status. That spares each rule the same checks.
func judgeShipped(rule *compiledRule, o object.Object) (State, string) {
	if o.Terminating() {
		return Progressing, o.Deletion()
	}
	current := withCurrentStatus(o)
	for _, key := range []string{"metadata", "spec", "status"} {
		if !current.Get(key).Is(document.Map) {
			current = current.Set(document.NewMap(), key)
		}
	}
	state, message := rule.evaluate(current)
	isSuspended := o.Get("spec", "suspend").IsTrue() || o.Get("spec", "paused").IsTrue()
	if state == Progressing && hasOldReport(o) {
		message = cmp.Or(ownMessage(current), unseen(o))
	}
	if isSuspended {
		message = join("; ", "is suspended", message)
	}
	return state, message
}

func readShippedFiles() (rules []*document.Node) {
	names, err := fs.Glob(shippedFiles, "shipped/*.yaml")
	mustBeSound(err)
	for _, name := range names {
		data, err := shippedFiles.ReadFile(name)
		mustBeSound(err)
		documents, err := document.ParseYAML(name, data, document.Options{})
		mustBeSound(err)
		rules = append(rules, documents[0].Get("health").Elements()...)
	}
	return rules
}

func mustBeSound(err error) {
	if err != nil {
		panic(fmt.Sprintf("ready: a shipped rule is broken: %v", err))
	}
}
