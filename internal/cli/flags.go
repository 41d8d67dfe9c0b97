package cli

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/values"
)

// choice is a flag with a fixed set of values.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string { return strings.Join(c.words(), "|") }

func (c choice[T]) Set(text string) error {
	if !slices.Contains(c.allowed, T(text)) {
		return errors.New("choose one of " + strings.Join(c.words(), ", "))
	}
	*c.value = T(text)
	return nil
}

func (c choice[T]) words() []string {
	words := make([]string, len(c.allowed))
	for i, word := range c.allowed {
		words[i] = string(word)
	}
	return words
}

// addOutput adds -o. The first format is the default.
func addOutput(cmd *cobra.Command, format *report.Format, allowed ...report.Format) {
	*format = allowed[0]
	value := choice[report.Format]{format, allowed}
	cmd.Flags().VarP(value, "output", "o", "the form of the result")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(value.words(), cobra.ShellCompDirectiveNoFileComp))
}

func addTableOutput(cmd *cobra.Command, format *report.Format) {
	addOutput(cmd, format, report.Table, report.JSON, report.YAML)
}

func addOptional(flags *pflag.FlagSet, value **string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		*value = &text
		return nil
	})
}

func addSelectors(flags *pflag.FlagSet, selectors *drift.Selectors, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		parsed, err := drift.ParseSelectors(text)
		*selectors = append(*selectors, parsed...)
		return err
	})
}

// valueFlags are the flags that choose a package's values.
type valueFlags struct {
	values.Flags
	profile, environment *string
	postRenderer         string
	postRendererArgs     []string
	reuse, reset         bool
}

func (v *valueFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVarP(&v.Files, "values", "f", nil, "a `file` of values, or - for standard input (repeatable)")
	flags.StringArrayVar(&v.Set, "set", nil, "set values: `key=value`,key2=value2 (repeatable)")
	flags.StringArrayVar(&v.SetString, "set-string", nil, "set a string: `key=text` (repeatable)")
	flags.StringArrayVar(&v.SetFile, "set-file", nil, "set a value to a file's content: `key=file` (repeatable)")
	flags.StringArrayVar(&v.SetJSON, "set-json", nil, "set a value from JSON: `key=json` (repeatable)")
	addOptional(flags, &v.profile, "profile", "the package's profile of this `name`")
	addOptional(flags, &v.environment, "env", "the package's environment of this `name`")
}

func (v *valueFlags) registerPostRenderer(flags *pflag.FlagSet) {
	flags.StringVar(&v.postRenderer, "post-renderer", "", "a `program` that reads the rendered objects and prints those to use")
	flags.StringArrayVar(&v.postRendererArgs, "post-renderer-args", nil, "an `argument` for the post-renderer (repeatable)")
}

// registerRecorded adds the flags that say what becomes of a release's recorded overrides.
func (v *valueFlags) registerRecorded(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&v.reuse, "reuse-values", false, "lay the given overrides over the recorded ones")
	cmd.Flags().BoolVar(&v.reset, "reset-values", false, "drop the recorded overrides")
	cmd.MarkFlagsMutuallyExclusive("reuse-values", "reset-values")
}

func (v *valueFlags) given() bool {
	return len(slices.Concat(v.Files, v.Set, v.SetString, v.SetFile, v.SetJSON)) > 0 || v.profile != nil || v.environment != nil || v.reuse || v.reset || v.postRenderer != ""
}

func (v *valueFlags) read(stdin io.Reader, forChart bool) (deploy.Values, error) {
	read := v.Read
	if forChart {
		read = v.ReadForChart
	}
	overrides, err := read(stdin)
	return deploy.Values{Overrides: overrides, Profile: v.profile, Environment: v.environment, Reuse: v.reuse, Reset: v.reset}, err
}

func textOf(optional *string) string {
	if optional == nil {
		return ""
	}
	return *optional
}

// runFlags are the flags of the commands that write.
type runFlags struct {
	deploy.Options
	noWait bool
	output report.Format
}

// registerWaits adds the flags that say how long to wait, and for what.
func (r *runFlags) registerWaits(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&r.Wait, "wait", true, "wait until the objects are ready")
	flags.BoolVar(&r.noWait, "no-wait", false, "do not wait")
	flags.DurationVar(&r.Timeout, "timeout", 5*time.Minute, "how long to wait")
	r.registerLockTimeout(cmd)
	flags.Var(choice[deploy.DryRun]{&r.DryRun, []deploy.DryRun{deploy.ClientDryRun, deploy.ServerDryRun}}, "dry-run", "write nothing; with server, the cluster checks each write")
	flags.Lookup("dry-run").NoOptDefVal = string(deploy.ServerDryRun)
	cmd.MarkFlagsMutuallyExclusive("wait", "no-wait")
	addTableOutput(cmd, &r.output)
}

func (r *runFlags) registerLockTimeout(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&r.LockTimeout, "lock-timeout", release.DefaultLockTimeout, "how long to wait for another run on the release")
}

func (r *runFlags) register(cmd *cobra.Command) {
	r.registerWaits(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&r.WaitForJobs, "wait-for-jobs", false, "wait for Jobs to finish, too")
	flags.DurationVar(&r.HookTimeout, "hook-timeout", 0, "the longest that any one hook may take")
	flags.BoolVar(&r.NoHooks, "no-hooks", false, "run no hooks")
	flags.StringVar(&r.Description, "description", "", "a `text` for the release's history")
}

func (r *runFlags) registerNoAtomic(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.NoAtomic, "no-atomic", false, "after a failure, leave the cluster as it is")
}

const defaultHistory = 10

func (r *runFlags) registerHistoryMax(cmd *cobra.Command) {
	cmd.Flags().IntVar(&r.HistoryMax, "history-max", defaultHistory, "how many revisions to keep; 0 keeps the most there can be, 250")
}

func (r *runFlags) registerDeleteData(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.DeleteData, "delete-data", false, "delete CRDs, Namespaces and PersistentVolumeClaims like any other object")
}

func (r *runFlags) registerForceReplace(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.ForceReplace, "force-replace", false, "delete and create an object that cannot be changed in place")
}

func (r *runFlags) options() (deploy.Options, error) {
	const longestDescription = 1000
	options := r.Options
	options.Wait = r.Wait && !r.noWait
	switch {
	case r.WaitForJobs && !options.Wait:
		return options, usagef("--wait-for-jobs cannot go with --no-wait")
	case r.Timeout <= 0 || r.HookTimeout < 0 || r.LockTimeout < 0 || r.HistoryMax < 0:
		return options, usagef("a timeout or a limit must be above zero")
	case len(r.Description) > longestDescription:
		return options, usagef("--description takes at most %d bytes", longestDescription)
	}
	return options, nil
}

// joinDryRun lets "--dry-run server" stand beside a bare --dry-run, which pflag cannot.
func joinDryRun(args []string) []string {
	for i := 0; i+1 < len(args) && args[i] != "--"; i++ {
		if next := deploy.DryRun(args[i+1]); args[i] == "--dry-run" && (next == deploy.ClientDryRun || next == deploy.ServerDryRun) {
			return slices.Replace(slices.Clone(args), i, i+2, "--dry-run="+args[i+1])
		}
	}
	return args
}

// addDriftFlags adds the flags that say what counts as drift.
func addDriftFlags(flags *pflag.FlagSet, options *drift.Options) {
	flags.BoolVar(&options.Strict, "strict", false, "count fields that were added by hand as drift")
	flags.StringSliceVar(&options.HumanManagers, "human-manager", nil, "a further field `manager` that is a person's tool (repeatable)")
	addIgnore(flags, options)
}

func addIgnore(flags *pflag.FlagSet, options *drift.Options) {
	addSelectors(flags, &options.Ignore, "ignore", "leave these `paths` alone: patterns, each optionally behind Kind/name: (repeatable)")
}
