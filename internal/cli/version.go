package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/version"
)

func newVersion(app *App) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print hull's version",
		Example: "  hull version",
		Args:    arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			return app.say("hull %s (%s, %s/%s)", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
