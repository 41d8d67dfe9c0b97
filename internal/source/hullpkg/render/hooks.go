package render

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/hullpkg/pack"
)

// defaultHookTimeout is the timeout of a hook that names none.
const defaultHookTimeout = 5 * time.Minute

var (
	phases = []string{
		"pre-install", "post-install", "pre-upgrade", "post-upgrade",
		"pre-rollback", "post-rollback", "pre-delete", "post-delete",
	}
	deletePolicies = []string{"before-hook-creation", "hook-succeeded", "hook-failed"}
	// hookSettings gives each flat key its name inside a $hook map.
	hookSettings = map[string]string{
		"$hook": "phase", "$hookWeight": "weight", "$hookDeletePolicy": "deletePolicy", "$hookTimeout": "timeout",
	}
)

func isHookSetting(key string) bool { return hookSettings[key] != "" }

func (r *renderer) renderHooks() ([]Hook, error) {
	var hooks []Hook
	for _, file := range r.content.Hooks {
		hook, err := r.renderHook(file)
		if err != nil {
			return nil, err
		}
		if len(hook.Objects) > 0 {
			hooks = append(hooks, hook)
		}
	}
	slices.SortStableFunc(hooks, func(a, b Hook) int { return cmp.Compare(a.Weight, b.Weight) })
	return hooks, nil
}

func (r *renderer) renderHook(file *pack.File) (Hook, error) {
	hook := Hook{Name: strings.TrimPrefix(file.Path, "hooks/"), Timeout: defaultHookTimeout}
	settings, terms, err := r.compileHook(file)
	if err != nil {
		return hook, err
	}
	documents, err := r.documents(file, terms)
	if err != nil {
		return hook, err
	}
	if hook.Objects, _, err = r.newObjectSet().addAll(documents); err != nil {
		return hook, err
	}
	flat, err := r.evalDocument(file, settings)
	if err != nil {
		return hook, err
	}
	if err := hook.configure(flat); err != nil {
		return hook, err
	}
	for _, phase := range phases {
		if len(hook.Phases) == 0 && strings.HasPrefix(path.Base(file.Path), phase) {
			hook.Phases = []string{phase}
		}
	}
	if len(hook.Phases) == 0 {
		return hook, document.Errorf(document.Position{File: file.Name, Line: 1},
			"the hook has no phase; add $hook, or start the file's name with one of %s", strings.Join(phases, ", "))
	}
	return hook, nil
}

// compileHook takes the settings out of the documents, as a map of their flat keys.
func (r *renderer) compileHook(file *pack.File) (settings term, terms []term, err error) {
	c, documents, err := parse(file.Name, file.Data, r.output)
	if err != nil {
		return nil, nil, err
	}
	var found *mapping
	for i, d := range documents {
		for _, f := range d.Fields {
			if !isHookSetting(f.Key) {
				continue
			}
			at := c.place(f.Value)
			if found == nil {
				found = &mapping{place: c.place(d)}
			}
			if found.place != c.place(d) {
				return nil, nil, at.errorf("a hook's settings must be in one document, and the one at line %d has some", found.line)
			}
			value, err := c.compile(f.Value)
			if err != nil {
				return nil, nil, err
			}
			found.entries = append(found.entries, entry{place: at, key: f.Key, value: value})
			documents[i] = documents[i].With(f.Key, nil)
		}
	}
	if found != nil {
		settings = found
	}
	terms, err = c.compileAll(documents)
	return settings, terms, err
}

// configure applies a hook's settings, which may be flat keys such as $hookWeight, a map under $hook, or both.
func (h *Hook) configure(flat *document.Node) error {
	var settings *document.Node
	if flat.Get("$hook").Is(document.Map) {
		settings = flat.Get("$hook")
		flat = flat.With("$hook", nil)
	}
	for _, f := range flat.Entries() {
		if settings.Get(hookSettings[f.Key]) != nil {
			return document.Errorf(f.Value.Position(), "%s repeats %s of $hook", f.Key, hookSettings[f.Key])
		}
		settings = settings.With(hookSettings[f.Key], f.Value)
	}
	for _, f := range settings.Entries() {
		if f.Value.Kind == document.Null {
			continue
		}
		if err := h.set(f.Key, f.Value); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hook) set(setting string, value *document.Node) (err error) {
	switch setting {
	case "phase":
		h.Phases, err = oneOrMore(setting, value, phases)
	case "deletePolicy":
		h.DeletePolicies, err = oneOrMore(setting, value, deletePolicies)
	case "weight":
		if h.Weight, err = strconv.Atoi(value.Text); err != nil {
			return document.Errorf(value.Position(), "a hook's weight must be a whole number")
		}
	case "timeout":
		h.Timeout, err = time.ParseDuration(value.Text)
		if err != nil || h.Timeout <= 0 {
			return document.Errorf(value.Position(), "a hook's timeout must be a duration, such as 90s or 10m")
		}
	default:
		return document.Errorf(value.Position(), "unknown setting %q; $hook takes phase, weight, deletePolicy and timeout", setting)
	}
	return err
}

// oneOrMore reads a list of words, or words between commas.
func oneOrMore(setting string, value *document.Node, allowed []string) ([]string, error) {
	var words []string
	for _, item := range itemsOrSelf(value) {
		for word := range strings.SplitSeq(item.Text, ",") {
			word = strings.TrimSpace(word)
			if !slices.Contains(allowed, word) {
				choices := strings.Join(allowed, ", ")
				return nil, document.Errorf(item.Position(), "unknown hook %s %q; the choices are %s", setting, word, choices)
			}
			if !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	return words, nil
}
