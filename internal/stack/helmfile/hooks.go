package helmfile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Hook is a command of this machine that runs at some events.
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
	// Command is the one that was typed, and Err what came of the step before.
	Command string
	Err     error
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

func (f *File) trigger(ctx context.Context, hooks []Hook, event Event, base func() scope) error {
	fields := fieldRenderer{renderer: &renderer{Machine: f.machine, ctx: ctx, dir: f.Dir()}, scope: func() scope {
		data := base()
		data.Event.Name, data.Event.Error, data.HelmfileCommand = event.Name, event.Err, event.Command
		return data
	}}
	for _, hook := range hooks {
		if !slices.Contains(hook.Events, event.Name) {
			continue
		}
		if hook.Kubectl != nil {
			hook.Command, hook.Args = "kubectl", []string{"apply", "-f", hook.Kubectl["filename"]}
			if hook.Kubectl["kustomize"] != "" {
				hook.Args = []string{"apply", "-k", hook.Kubectl["kustomize"]}
			}
		}
		c := command{dir: f.Dir(), program: fields.text(hook.Command), args: fields.texts(hook.Args)}
		output, err := "", fields.err
		if err == nil {
			output, err = f.machine.run(ctx, c)
		}
		if output = strings.TrimSpace(output); hook.ShowLogs && output != "" {
			f.machine.Log(output)
		}
		if err != nil {
			return fmt.Errorf("the %s hook %s: %w", event.Name, cmp.Or(hook.Name, hook.Command), err)
		}
	}
	return nil
}
