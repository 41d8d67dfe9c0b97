package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/report"
)

const (
	defaultTimeout = 5 * time.Minute
	defaultHistory = 10
)

// runFlags are the flags of the commands that write.
type runFlags struct {
	deploy.Options
	noWait, hideNotes bool
	helm              helmSwitches
	output            report.Format
}

// dryRuns has the words that --dry-run takes in Helm 3 and 4.
var dryRuns = map[string]deploy.DryRun{
	"server": deploy.ServerDryRun, "client": deploy.ClientDryRun, "true": deploy.ClientDryRun, "none": "", "false": "",
}

// registerWaits adds the flags that say how long to wait, and for what.
func (r *runFlags) registerWaits(cmd *cobra.Command) {
	flags := cmd.Flags()
	r.Wait = true
	// Helm 3 takes a boolean here, and Helm 4 the name of a strategy.
	waits := map[string]bool{"true": true, "watcher": true, "legacy": true, "false": false, "hookOnly": false}
	addMapped(flags, &r.Wait, "wait", "true", waits, "wait until the objects are ready, unless `mode` is false or hookOnly")
	flags.BoolVar(&r.noWait, "no-wait", false, "do not wait until the objects are ready")
	flags.DurationVar(&r.Timeout, "timeout", defaultTimeout, "how long to wait for the objects")
	r.registerLockTimeout(cmd)
	addNoLogs(flags, &r.NoLogs)
	addMapped(flags, &r.DryRun, "dry-run", "server", dryRuns,
		"change nothing; `mode` is server, where the cluster checks each write, or client, which only reads")
	cmd.MarkFlagsMutuallyExclusive("wait", "no-wait")
	addTableOutput(cmd, &r.output)
}

func (r *runFlags) registerLockTimeout(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&r.LockTimeout, "lock-timeout", store.DefaultLockTimeout,
		"how long to wait for another run to unlock the release")
}

func (r *runFlags) register(cmd *cobra.Command) {
	r.registerWaits(cmd)
	r.registerHooks(cmd)
	cmd.Flags().BoolVar(&r.WaitForJobs, "wait-for-jobs", false, "wait for Jobs to finish, too")
}

// registerHooks adds the flags of the commands that run hooks, and so may make a revision.
func (r *runFlags) registerHooks(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.DurationVar(&r.HookTimeout, "hook-timeout", 0, "limit how long each hook may take")
	flags.BoolVar(&r.NoHooks, "no-hooks", false, "run no hooks")
	flags.StringVar(&r.Description, "description", "", "record this `text` in the release's history")
}

func (r *runFlags) registerNoAtomic(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.NoAtomic, "no-atomic", false, "do not undo a failure")
}

func (r *runFlags) registerAdopt(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.Adopt, "adopt", false, "first adopt the release, if Helm manages it (default $HULL_ADOPT)")
}

func (r *runFlags) registerTakeOwnership(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.TakeOwnership, "take-ownership", false,
		"take over objects that the release does not own, or that Argo CD or Flux has applied since")
}

func (r *runFlags) registerHistoryMax(cmd *cobra.Command) {
	cmd.Flags().IntVar(&r.HistoryMax, "history-max", defaultHistory, "how many revisions to keep; 0 keeps the maximum of 250")
}

func addDeleteData(flags *pflag.FlagSet, into *bool) {
	flags.BoolVar(into, "delete-data", false, "also delete PVCs, CRDs and Namespaces, which hull keeps by default")
}

func addForceReplace(flags *pflag.FlagSet, into *bool) {
	flags.BoolVar(into, "force-replace", false, "delete and recreate an object whose immutable field has changed")
}

// options checks the flags, and returns them as the options of a workflow.
func (r *runFlags) options() (deploy.Options, error) {
	const longestDescription = 1000
	options := r.Options
	if err := r.helm.apply(&options); err != nil {
		return options, err
	}
	options.Wait = options.Wait && !r.noWait
	switch {
	case r.WaitForJobs && !options.Wait:
		return options, usagef("--wait-for-jobs cannot go with --no-wait")
	case r.Timeout <= 0, r.HookTimeout < 0, r.LockTimeout < 0, r.HistoryMax < 0:
		return options, usagef("--timeout must be above zero, and other timeouts and limits cannot be negative")
	case len(r.Description) > longestDescription:
		return options, usagef("--description takes at most %d bytes", longestDescription)
	}
	return options, nil
}

// joinOptionalValues rewrites "--dry-run server" to "--dry-run=server". If a flag's value is optional, pflag reads it
// only after "=". See parseLongArg in https://github.com/spf13/pflag/blob/v1.0.10/flag.go.
func joinOptionalValues(args []string) []string {
	words := map[string][]string{"--dry-run": {"client", "server"}, "--server-side": {"true", "false", "auto"}}
	args = slices.Clone(args)
	for i := 0; i+1 < len(args) && args[i] != "--"; i++ {
		if slices.Contains(words[args[i]], args[i+1]) {
			args = slices.Replace(args, i, i+2, args[i]+"="+args[i+1])
		}
	}
	return args
}
