package helmfile

import (
	"cmp"
	"context"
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
	Kubectl  map[string]string `yaml:"kubectlApply"`
	ShowLogs bool              `yaml:"showlogs"`
}

// Event is a moment in a run.
type Event struct {
	// Name is prepare, preapply, presync, postsync, preuninstall, postuninstall or cleanup.
	Name string
	// Command is the subcommand that was typed.
	Command string
	// Err is the error of what ran before, for postsync, postuninstall and cleanup.
	Err error
}

// Trigger runs the file's own hooks for an event.
func (f *File) Trigger(ctx context.Context, event Event) error {
	return f.trigger(ctx, f.state.Hooks, event, func() scope { return scopeOf(f.env, f.state.Namespace) })
}

// Trigger runs the release's hooks for an event.
func (r *Release) Trigger(ctx context.Context, event Event) error {
	return r.File.trigger(ctx, r.Hooks, event, r.scope)
}

// HasHook reports whether the release has a hook for one of the events.
func (r *Release) HasHook(events ...string) bool {
	return slices.ContainsFunc(r.Hooks, func(h Hook) bool {
		return slices.ContainsFunc(h.Events, func(event string) bool { return slices.Contains(events, event) })
	})
}

// trigger runs the hooks for an event in order, and stops at the first that fails.
func (f *File) trigger(ctx context.Context, hooks []Hook, event Event, base func() scope) error {
	withEvent := func() scope {
		data := base()
		data.Event.Name = event.Name
		data.Event.Error = event.Err
		data.HelmfileCommand = event.Command
		return data
	}
	for _, hook := range hooks {
		if !slices.Contains(hook.Events, event.Name) {
			continue
		}
		hook = hook.asCommand()
		if err := f.runHook(ctx, hook, withEvent); err != nil {
			return fmt.Errorf("the %s hook %s: %w", event.Name, cmp.Or(hook.Name, hook.Command), err)
		}
	}
	return nil
}

// asCommand spells a kubectlApply out as the command that it stands for.
func (h Hook) asCommand() Hook {
	if h.Kubectl == nil {
		return h
	}
	h.Command = "kubectl"
	h.Args = []string{"apply", "-f", h.Kubectl["filename"]}
	if dir := h.Kubectl["kustomize"]; dir != "" {
		h.Args = []string{"apply", "-k", dir}
	}
	return h
}

func (f *File) runHook(ctx context.Context, hook Hook, data func() scope) error {
	fields := fieldRenderer{renderer: f.machine.rendererIn(ctx, f.Dir()), scope: data}
	c := command{dir: f.Dir(), program: fields.text(hook.Command), args: fields.texts(hook.Args)}
	if fields.err != nil {
		return fields.err
	}
	output, err := f.machine.run(ctx, c)
	if shown := strings.TrimSpace(output); hook.ShowLogs && shown != "" {
		f.machine.Log(shown)
	}
	return err
}
