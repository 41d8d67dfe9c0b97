package cli

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/report"
)

// anyTrue lets a list of flags read as a list, as in "was any of these given?".
func anyTrue(conditions ...bool) bool { return slices.Contains(conditions, true) }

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
	cmd.Flags().VarP(value, "output", "o", outputUsage(value.words()))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(value.words(), cobra.ShellCompDirectiveNoFileComp))
}

func outputUsage(formats []string) string { return "the `format`: " + strings.Join(formats, ", ") }

func addTableOutput(cmd *cobra.Command, format *report.Format) {
	addOutput(cmd, format, report.Table, report.JSON, report.YAML)
}

// addOptional adds a string flag whose value stays nil unless it is given, so that an empty one can be told from none.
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
	flags.BoolVar(&options.Strict, "strict", false, "count fields added by hand as drift, so that reconcile removes them")
	addHumanManagers(flags, options)
	addIgnore(flags, options)
}

func addHumanManagers(flags *pflag.FlagSet, options *drift.Options) {
	flags.StringSliceVar(&options.HumanManagers, "human-manager", nil,
		"treat this field `manager` as a person's tool, like kubectl (repeatable)")
}

func addIgnore(flags *pflag.FlagSet, options *drift.Options) {
	addSelectors(flags, &options.Ignore, "ignore",
		"ignore these `paths`, such as spec.replicas, Deployment/web or Deployment/web:spec.replicas (repeatable)")
}

// mapped is a flag whose words map to values. Several words may mean the same, as Helm 3 and Helm 4 use different ones.
type mapped[T any] struct {
	value  *T
	byWord map[string]T
}

func (mapped[T]) String() string { return "" }

func (mapped[T]) Type() string { return "word" }

func (s mapped[T]) Set(text string) error {
	value, known := s.byWord[text]
	if !known {
		return errors.New("choose one of " + strings.Join(slices.Sorted(maps.Keys(s.byWord)), ", "))
	}
	*s.value = value
	return nil
}

// addMapped adds a mapped flag whose word is optional. Without one, it takes the word bare.
func addMapped[T any](flags *pflag.FlagSet, value *T, name, bare string, byWord map[string]T, usage string) {
	flags.VarPF(mapped[T]{value, byWord}, name, "", usage).NoOptDefVal = bare
}
