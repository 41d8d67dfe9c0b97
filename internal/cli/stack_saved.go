package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/stack/helmfile"
)

// shapingFlags decide what is in a stack's plan. An apply of a saved plan needs none of them, and may only repeat them.
var shapingFlags = []string{
	"file", "environment", "selector", "namespace", "name", "include-needs", "include-transitive-needs",
	"state-values-set", "state-values-set-string", "state-values-file", "force-replace", "delete-data", "ignore", "policy",
	"skip-deps", "skip-refresh", "verify", "verify-key", "keyring",
	"plain-http", "ca-file", "cert-file", "key-file", "insecure-skip-tls-verify",
}

// writePlan saves a stack's plan, with the flags that shaped it.
func (s *stackFlags) writePlan(file string, saved *stack.SavedPlan, flags *pflag.FlagSet) error {
	saved.Flags = s.shape(flags)
	return savePlan(file, saved)
}

// shape returns the value of each shaping flag, or of the variable that stands for it.
func (s *stackFlags) shape(flags *pflag.FlagSet) map[string]string {
	shape := map[string]string{}
	for _, name := range shapingFlags {
		shape[name] = flags.Lookup(name).Value.String()
	}
	shape["namespace"] = s.Namespace
	return shape
}

// readStack reads the helmfile or, with --plan, the copy in that plan.
func (s *stackFlags) readStack(ctx context.Context, app *App) (*helmfile.Stack, error) {
	if s.planFile == "" {
		return helmfile.Load(ctx, s.Options)
	}
	in, err := compare.Reader{Stdin: app.Stdin}.Read(s.planFile)
	if err != nil {
		return nil, err
	}
	if s.saved, err = stack.DecodePlan(in.Name, in.Data); err != nil {
		return nil, err
	}
	app.console.masker.LearnTexts(s.saved.Secrets()...)
	return s.saved.Helmfile.Restore(s.Machine)
}

// followPlan has the runner apply the saved plan, unless a flag or a variable asks for something else.
func (s *stackFlags) followPlan(runner *stack.Runner, flags *pflag.FlagSet) error {
	byVariable := map[string]string{"file": s.Variables.Path, "environment": s.Variables.Environment, "namespace": s.Variables.Namespace}
	shape := s.shape(flags)
	for _, name := range shapingFlags {
		given := flags.Changed(name) || byVariable[name] != ""
		if given && shape[name] != s.saved.Flags[name] {
			return fmt.Errorf("%s was not made with this --%s; leave it out to apply the plan as it was made", s.planFile, name)
		}
	}
	if s.saved.Flags["delete-data"] != shape["delete-data"] {
		return fmt.Errorf("%s was made with --delete-data, so pass that to the apply too", s.planFile)
	}
	if err := runner.Follow(s.saved); err != nil {
		return fmt.Errorf("%s: %w", s.planFile, err)
	}
	return nil
}

// applyLine returns the command that applies a saved plan.
func (s *stackFlags) applyLine(app *App, planned plan.Stack, file string) string {
	words := []string{"stack", "apply", "--plan", file}
	if slices.ContainsFunc(planned.Releases, func(p plan.Preview) bool { return p.ManagedBy.Foreign }) {
		words = append(words, "--adopt")
	}
	if len(planned.Left) > 0 {
		words = append(words, "--prune")
	}
	if s.options.DeleteData {
		words = append(words, "--delete-data")
	}
	return app.offerFor(source.Environment{}).Line("hull", words...)
}
