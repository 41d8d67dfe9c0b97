package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/report"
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

// addDriftFlags adds the flags that say what counts as drift.
func addDriftFlags(flags *pflag.FlagSet, options *drift.Options) {
	flags.BoolVar(&options.Strict, "strict", false, "count fields that were added by hand as drift")
	flags.StringSliceVar(&options.HumanManagers, "human-manager", nil, "a further field `manager` that is a person's tool (repeatable)")
	addIgnore(flags, options)
}

func addIgnore(flags *pflag.FlagSet, options *drift.Options) {
	addSelectors(flags, &options.Ignore, "ignore", "leave these `paths` alone: patterns, each optionally behind Kind/name: (repeatable)")
}
