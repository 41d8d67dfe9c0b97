package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const rareAnnotation = "rare"

// rarely adds flags that the help lists after the common ones.
func rarely(flags *pflag.FlagSet, register func(*pflag.FlagSet)) {
	rare := pflag.NewFlagSet("", pflag.ContinueOnError)
	register(rare)
	rare.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{rareAnnotation: nil} })
	flags.AddFlagSet(rare)
}

// FlagUsages lists the common flags, and the others after an empty line.
func FlagUsages(flags *pflag.FlagSet) string {
	common, rare := pflag.NewFlagSet("", pflag.ContinueOnError), pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.VisitAll(func(flag *pflag.Flag) {
		if _, isRare := flag.Annotations[rareAnnotation]; isRare {
			rare.AddFlag(flag)
		} else {
			common.AddFlag(flag)
		}
	})
	if !common.HasFlags() || !rare.HasFlags() {
		return flags.FlagUsages()
	}
	return common.FlagUsages() + "\n" + rare.FlagUsages()
}

func withCommonFlagsFirst(usageTemplate string) string {
	cobra.AddTemplateFunc("flagUsages", FlagUsages)
	return strings.ReplaceAll(usageTemplate, "Flags.FlagUsages", "Flags | flagUsages")
}
