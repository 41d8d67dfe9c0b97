package cli

import (
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/values"
)

// valueFlags are the flags that choose a package's values.
type valueFlags struct {
	values.Flags
	profile, environment *string
	postRenderer         string
	postRendererArgs     []string
	reuse, reset         bool
}

func (v *valueFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVarP(&v.Files, "values", "f", nil, "a `file` of values, or - for standard input (repeatable, or with commas between)")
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
