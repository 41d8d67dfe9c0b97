package helmfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Hook is a command that runs on this machine at some events. It is helmfile's hook, and not a chart's.
type Hook struct {
	Name     string            `yaml:"name"`
	Events   []string          `yaml:"events"`
	Command  string            `yaml:"command"`
	Args     []string          `yaml:"args"`
	Kubectl  map[string]string `yaml:"kubectlApply,omitempty"`
	ShowLogs bool              `yaml:"showlogs"`
}

// Event is a moment in a run.
type Event struct {
	// Name is prepare, preapply, presync, postsync, preuninstall, postuninstall or cleanup.
	Name string
	// Command is helmfile's word for what the run does.
	Command string
	// Err is the error of what ran before, for postsync and for a file's cleanup.
	Err error
}

// hookScope is what a hook's templates see. Unlike other templates, they see all the fields of their release.
type hookScope struct {
	scope
	Release Spec
	Event   struct {
		Name  string
		Error error
	}
	HelmfileCommand string
}

// Trigger runs the file's own hooks for an event.
func (f *File) Trigger(ctx context.Context, event Event) error {
	return f.trigger(ctx, f.state.Hooks, event, func() hookScope { return hookScope{scope: scopeOf(f.env, f.state.Namespace)} })
}

// Trigger runs the release's hooks for an event.
func (r *Release) Trigger(ctx context.Context, event Event) error {
	return r.File.trigger(ctx, r.Hooks, event, func() hookScope { return hookScope{scope: r.scope(), Release: r.Spec} })
}

// HasHook reports whether the release has a hook for one of the events.
func (r *Release) HasHook(events ...string) bool { return hasHook(r.Hooks, events) }

// HasHook reports whether the file itself has a hook for one of the events.
func (f *File) HasHook(events ...string) bool { return hasHook(f.state.Hooks, events) }

func hasHook(hooks []Hook, events []string) bool {
	return slices.ContainsFunc(hooks, func(h Hook) bool {
		return slices.ContainsFunc(h.Events, func(event string) bool { return slices.Contains(events, event) })
	})
}

// trigger runs the hooks for an event in order, and stops at the first that fails. Base copies all state values, so it is called late.
func (f *File) trigger(ctx context.Context, hooks []Hook, event Event, base func() hookScope) error {
	for _, hook := range hooks {
		if !slices.Contains(hook.Events, event.Name) {
			continue
		}
		data := base()
		data.Event.Name = event.Name
		data.Event.Error = event.Err
		data.HelmfileCommand = event.Command
		if err := f.runHook(ctx, hook, data); err != nil {
			return fmt.Errorf("%s: %w", strings.TrimSpace("the "+event.Name+" hook "+hook.Name), err)
		}
	}
	return nil
}

// words returns the hook's program and arguments. It spells a kubectlApply out as the command that it stands for.
func (h Hook) words() ([]string, error) {
	file, dir := h.Kubectl["filename"], h.Kubectl["kustomize"]
	switch {
	case h.Kubectl == nil:
		return append([]string{h.Command}, h.Args...), nil
	case (file == "") == (dir == ""):
		return nil, errors.New("kubectlApply takes either filename or kustomize")
	case file != "":
		return []string{"kubectl", "apply", "-f", file}, nil
	}
	return []string{"kubectl", "apply", "-k", dir}, nil
}

func (f *File) runHook(ctx context.Context, hook Hook, data hookScope) error {
	words, err := hook.words()
	if err != nil {
		return err
	}
	for i, word := range words {
		if words[i], err = f.machine.rendererIn(ctx, f.Dir()).render("a field", word, data); err != nil {
			return err
		}
	}
	output, err := f.machine.run(ctx, command{dir: f.Dir(), program: words[0], args: words[1:]})
	shows := hook.ShowLogs || err != nil // A script often gives the reason for its failure on standard output.
	if shown := strings.TrimSpace(output); shows && shown != "" {
		f.machine.Log(shown)
	}
	return err
}
