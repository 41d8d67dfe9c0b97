package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/sys/version"
)

func versionLine() string {
	return fmt.Sprintf("hull %s (%s, %s/%s)", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func newVersion(app *App) *cobra.Command {
	var short bool
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print hull's version",
		Example: `  hull version
  hull version --short`,
		Args: arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if short {
				return app.say("%s", version.String())
			}
			return app.say("%s", versionLine())
		},
	}
	cmd.Flags().BoolVar(&short, "short", false, "print only the number")
	return cmd
}
