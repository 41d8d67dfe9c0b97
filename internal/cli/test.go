package cli

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/report"
)

func newTest(app *App) *cobra.Command {
	var request deploy.TestRequest
	var filters []string
	var output report.Format
	cmd := &cobra.Command{
		Use:   "test RELEASE",
		Short: "Run a release's tests",
		Long: `Run a release's tests: create the objects of each, wait for its Pods and Jobs to succeed, and
delete them.`,
		Example: `  hull test web
  hull test web --filter 'smoke*' --logs`,
		Annotations: commonFlags("filter logs timeout output namespace"),
		Args:        arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, filter := range filters {
				if _, err := path.Match(filter, ""); err != nil {
					return fmt.Errorf("--filter %q is not a pattern: %w", filter, err)
				}
			}
			c, err := app.connect()
			if err != nil {
				return err
			}
			request.Target = c.target(args[0])
			request.Selects = func(name string) bool { return passesFilters(filters, name) }
			results, err := c.Test(cmd.Context(), request)
			if results == nil {
				return err
			}
			if len(results) == 0 && len(filters) > 0 {
				return errors.Join(errors.New("--filter selects no test"), err)
			}
			if slices.ContainsFunc(results, func(r deploy.TestResult) bool { return !r.Passed }) {
				err = errors.Join(fmt.Errorf("release %s failed its tests", args[0]), err)
			}
			return errors.Join(app.printTests(results, output), err)
		},
	}
	cmd.Flags().StringSliceVar(&filters, "filter", nil,
		"run the tests that match this `pattern`; a leading ! excludes them (repeatable)")
	cmd.Flags().BoolVar(&request.Logs, "logs", false, "print the output of the tests' containers")
	cmd.Flags().DurationVar(&request.Timeout, "timeout", 5*time.Minute, "how long each test may take")
	rarely(cmd.Flags(), func(flags *pflag.FlagSet) {
		addAlways(flags, "hide-notes", "test prints no notes; hull get notes does")
	})
	addTableOutput(cmd, &output)
	return cmd
}

// passesFilters also reads Helm's name=x and !name=x. A file's extension may be left out.
func passesFilters(filters []string, name string) bool {
	included, anyIncludes := false, false
	for _, filter := range filters {
		pattern, excludes := strings.CutPrefix(filter, "!")
		pattern = strings.TrimPrefix(pattern, "name=")
		whole, _ := path.Match(pattern, name)
		bare, _ := path.Match(pattern, strings.TrimSuffix(name, path.Ext(name)))
		if excludes && (whole || bare) {
			return false
		}
		included, anyIncludes = included || whole || bare, anyIncludes || !excludes
	}
	return included || !anyIncludes
}

func (app *App) printTests(results []deploy.TestResult, format report.Format) error {
	app.console.settle()
	if format != report.Table {
		return report.Data(app.Stdout, format, results)
	}
	var out strings.Builder
	for _, r := range results {
		if r.Passed {
			fmt.Fprintf(&out, "passed  %s (%.1fs)\n", r.Name, r.Seconds)
		} else {
			fmt.Fprintf(&out, "FAILED  %s: %s\n", r.Name, r.Reason)
		}
		for _, log := range r.Logs {
			fmt.Fprintf(&out, "  log of pod %s, container %s:\n", log.Pod, log.Container)
			for line := range strings.Lines(log.Text) {
				out.WriteString("    " + strings.TrimSuffix(line, "\n") + "\n")
			}
		}
	}
	if len(results) == 0 {
		out.WriteString("The release has no tests.\n")
	}
	_, err := io.WriteString(app.Stdout, printableLines(out.String()))
	return err
}
