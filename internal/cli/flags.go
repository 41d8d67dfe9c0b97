package cli

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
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
	cmd.Flags().VarP(value, "output", "o", outputUsage(value.words()))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(value.words(), cobra.ShellCompDirectiveNoFileComp))
}

func outputUsage(formats []string) string { return "the `format`: " + strings.Join(formats, ", ") }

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
	flags.BoolVar(&options.Strict, "strict", false, "count fields added by hand as drift, so that reconcile removes them")
	flags.StringSliceVar(&options.HumanManagers, "human-manager", nil, "treat this field `manager` as a person's tool, like kubectl (repeatable)")
	addIgnore(flags, options)
}

func addIgnore(flags *pflag.FlagSet, options *drift.Options) {
	addSelectors(flags, &options.Ignore, "ignore", "ignore these `paths`, such as spec.replicas, Deployment/web or Deployment/web:spec.replicas (repeatable)")
}

// spelt is a flag whose values have several spellings.
type spelt[T any] struct {
	value     *T
	spellings map[string]T
}

func (spelt[T]) String() string { return "" }

func (spelt[T]) Type() string { return "word" }

func (s spelt[T]) Set(text string) error {
	value, known := s.spellings[text]
	if !known {
		return errors.New("choose one of " + strings.Join(slices.Sorted(maps.Keys(s.spellings)), ", "))
	}
	*s.value = value
	return nil
}

// addSpelt adds such a flag. Given with no value, it is as if spelt bare.
func addSpelt[T any](flags *pflag.FlagSet, value *T, name, bare string, spellings map[string]T, usage string) {
	flags.VarPF(spelt[T]{value, spellings}, name, "", usage).NoOptDefVal = bare
}

// scopeFlags choose many releases.
type scopeFlags struct {
	all, allNamespaces, everything bool
}

func (s *scopeFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&s.all, "all", false, "cover every release in the namespace")
	flags.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "cover every release in the cluster")
}

func (s scopeFlags) many() bool { return s.all || s.allNamespaces }

// namespaceIn is "" for the whole cluster.
func (s scopeFlags) namespaceIn(c *cluster) string {
	if s.allNamespaces {
		return ""
	}
	return c.namespace
}

func (s *scopeFlags) registerEverything(flags *pflag.FlagSet) {
	flags.BoolVar(&s.everything, "everything", false, "also cover objects in no release: those of kubectl, Argo CD or Flux, and those that no tool applied")
}

func (s scopeFlags) scopeIn(c *cluster) inspect.Scope {
	return inspect.Scope{Namespace: s.namespaceIn(c), Everything: s.everything}
}
