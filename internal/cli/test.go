package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/report"
)

type testFlags struct {
	policyFlag
	request deploy.TestRequest
	filters []string
	output  report.Format
}

func newTest(app *App) *cobra.Command {
	var t testFlags
	cmd := &cobra.Command{
		Use:   "test RELEASE",
		Short: "Run a release's tests",
		Long: `Run a release's tests: create the objects of each, wait for its Pods and Jobs to succeed, and
delete them.`,
		Example: `  hull test web
  hull test web --filter 'smoke*' --logs`,
		Annotations: commonFlags("filter logs timeout output namespace"),
		Args:        arguments(1, 1),
		RunE:        func(cmd *cobra.Command, args []string) error { return t.run(cmd.Context(), app, args[0]) },
	}
	cmd.Flags().StringSliceVar(&t.filters, "filter", nil,
		"run the tests that match this `pattern`; a leading ! excludes them (repeatable)")
	cmd.Flags().BoolVar(&t.request.Logs, "logs", false, "print the output of all the tests' containers, and not only of those that fail")
	addNoLogs(cmd.Flags(), &t.request.NoLogs)
	cmd.MarkFlagsMutuallyExclusive("logs", "no-logs")
	t.registerHealthPolicy(cmd.Flags())
	cmd.Flags().DurationVar(&t.request.Timeout, "timeout", defaultTimeout, "how long each test may take")
	rarely(cmd.Flags(), func(flags *pflag.FlagSet) {
		addAlways(flags, "hide-notes", "test prints no notes; hull get notes does")
	})
	addTableOutput(cmd, &t.output)
	return cmd
}

// run runs the selected tests, and fails if any of them does.
func (t *testFlags) run(ctx context.Context, app *App, name string) error {
	for _, filter := range t.filters {
		if _, err := path.Match(filter, ""); err != nil {
			return fmt.Errorf("--filter %q is not a pattern: %w", filter, err)
		}
	}
	if err := t.readHealthRules(app); err != nil {
		return err
	}
	c, err := app.connect()
	if err != nil {
		return err
	}
	t.request.Target = c.target(name)
	t.request.Selects = func(test string) bool { return matchesFilters(t.filters, test) }
	results, err := c.Test(ctx, t.request)
	if results == nil {
		return err
	}
	if len(results) == 0 && len(t.filters) > 0 {
		return errors.Join(errors.New("--filter selects no test"), err)
	}
	if slices.ContainsFunc(results, func(r deploy.TestResult) bool { return !r.Passed }) {
		err = errors.Join(fmt.Errorf("release %s failed its tests", name), err)
	}
	return errors.Join(app.printTests(results, t.output), err)
}

// matchesFilters reports whether --filter selects a test. It must match no pattern that starts with "!", and one
// of the other patterns if there are any.
func matchesFilters(filters []string, test string) bool {
	var includes, excludes []string
	for _, filter := range filters {
		if pattern, negated := strings.CutPrefix(filter, "!"); negated {
			excludes = append(excludes, pattern)
		} else {
			includes = append(includes, pattern)
		}
	}
	matches := func(pattern string) bool { return matchesTest(pattern, test) }
	if slices.ContainsFunc(excludes, matches) {
		return false
	}
	return len(includes) == 0 || slices.ContainsFunc(includes, matches)
}

// matchesTest lets a pattern leave out the extension of a test's file. It also takes Helm's form, name=PATTERN.
// See https://github.com/helm/helm/blob/v4.3.2/pkg/cmd/release_testing.go.
func matchesTest(pattern, test string) bool {
	pattern = strings.TrimPrefix(pattern, "name=")
	whole, _ := path.Match(pattern, test)
	withoutExtension, _ := path.Match(pattern, strings.TrimSuffix(test, path.Ext(test)))
	return whole || withoutExtension
}

func (app *App) printTests(results []deploy.TestResult, format report.Format) error {
	app.console.clearProgress()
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
		out.WriteString(logsText(r.Logs...))
	}
	if len(results) == 0 {
		out.WriteString("The release has no tests.\n")
	}
	_, err := io.WriteString(app.Stdout, printableLines(out.String()))
	return err
}
