package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/markup"
)

func newEnv(app *App) *cobra.Command {
	return &cobra.Command{
		Use:   "env [NAME]",
		Short: "Print the settings that result from variables and flags",
		Long: `Print each setting in the form of an environment variable, or only the value of one. NAME may
start with HULL_ or HELM_. Tokens are never printed.`,
		Example: `  hull env
  hull env HULL_NAMESPACE`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			settings := app.settings(cmd.Flags())
			if len(args) == 1 {
				text, known := settings[strings.TrimPrefix(strings.TrimPrefix(args[0], "HULL_"), "HELM_")]
				if !known {
					return fmt.Errorf("hull has no setting %s to print", args[0])
				}
				return app.say("%s", text)
			}
			var lines []string
			for _, name := range slices.Sorted(maps.Keys(settings)) {
				lines = append(lines, "HULL_"+name+"="+markup.ShellWord(settings[name]))
			}
			return app.say("%s", strings.Join(lines, "\n"))
		},
	}
}

// settings returns the value of each variable, by its name without HULL_. The token is left out.
func (app *App) settings(flags *pflag.FlagSet) map[string]string {
	settings := map[string]string{
		"KUBECONTEXT": app.contextFor(source.Environment{}),
		"NAMESPACE":   cmp.Or(app.namespace, variable("NAMESPACE"), app.contextNamespace(source.Environment{})),
		"MAX_HISTORY": cmp.Or(variable("MAX_HISTORY"), strconv.Itoa(defaultHistory)),
	}
	for name, flag := range variables {
		if f := flags.Lookup(flag); f != nil && name != "KUBETOKEN" {
			settings[name] = strings.Trim(f.Value.String(), "[]")
		}
	}
	return settings
}
