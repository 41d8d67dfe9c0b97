package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	commonAnnotation = "common-flags"
	rareAnnotation   = "rare"
)

// commonFlags returns the annotations of a command whose short help lists these flags, in this order.
// The names have spaces between them, and may be those of global flags.
func commonFlags(names string) map[string]string {
	return map[string]string{commonAnnotation: names}
}

// rarely adds flags that the full help lists last, such as those that exist only so that Helm's command lines work.
func rarely(flags *pflag.FlagSet, register func(*pflag.FlagSet)) {
	rare := pflag.NewFlagSet("", pflag.ContinueOnError)
	register(rare)
	rare.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{rareAnnotation: nil} })
	flags.AddFlagSet(rare)
}

func isRare(flag *pflag.Flag) bool {
	_, rare := flag.Annotations[rareAnnotation]
	return rare
}

// FlagGroups has each flag of a command once, in the order of its help.
type FlagGroups struct {
	// Common are the flags of the short help. If the command names none, they are all that are neither rare nor global.
	Common []*pflag.Flag
	More   []*pflag.Flag
	Rare   []*pflag.Flag
	// Global are the remaining flags that every command takes, with the rare ones last.
	Global []*pflag.Flag
}

// GroupFlags sorts the flags that a command takes, including those that it inherits.
func GroupFlags(cmd *cobra.Command) FlagGroups {
	var groups FlagGroups
	for name := range strings.FieldsSeq(cmd.Annotations[commonAnnotation]) {
		groups.Common = append(groups.Common, cmd.Flag(name))
	}

	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.AddFlagSet(cmd.LocalFlags())
	all.AddFlagSet(cmd.InheritedFlags())
	var rareGlobal []*pflag.Flag
	all.VisitAll(func(flag *pflag.Flag) {
		global := flag == cmd.Root().PersistentFlags().Lookup(flag.Name) || flag.Name == "help"
		switch {
		case slices.Contains(groups.Common, flag):
		case global && isRare(flag):
			rareGlobal = append(rareGlobal, flag)
		case global:
			groups.Global = append(groups.Global, flag)
		case isRare(flag):
			groups.Rare = append(groups.Rare, flag)
		default:
			groups.More = append(groups.More, flag)
		}
	})
	groups.Global = append(groups.Global, rareGlobal...)

	if groups.Common == nil {
		groups.Common, groups.More = groups.More, nil
	}
	return groups
}

// FlagUsages describes the flags in the given order.
func FlagUsages(flags []*pflag.Flag) string {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SortFlags = false
	for _, flag := range flags {
		set.AddFlag(flag)
	}
	return set.FlagUsagesWrapped(helpWidth)
}
