package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/lint"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source"
)

func newLint(app *App) *cobra.Command {
	var given valueFlags
	var strict bool
	var output report.Format
	cmd := &cobra.Command{
		Use:   "lint [PACKAGE]",
		Short: "Find a package's mistakes, with no cluster",
		Long:  "Render every profile and environment, and report undefined and unused values, and unknown fields and wrong types in built-in kinds.",
		Example: `  hull lint ./web
  hull lint ./web -f prod.yaml --strict`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, path := releaseAndPackage(args)
			s, err := app.open(cmd.Context(), "", path, &given)
			if err != nil {
				return err
			}
			in, err := app.offlineInput(s, source.Input{})
			if err != nil {
				return err
			}
			findings := lint.Check(cmd.Context(), s.Source, in)
			counts := map[lint.Severity]int{}
			for _, f := range findings {
				counts[f.Severity]++
			}
			if err := app.printFindings(findings, counts, output); err != nil {
				return err
			}
			if counts[lint.Error] > 0 || strict && len(findings) > 0 {
				return errors.New(s.Package().Name + " does not pass")
			}
			return nil
		},
	}
	given.register(cmd.Flags())
	app.registerVersion(cmd.Flags())
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	addOutput(cmd, &output, report.Text, report.JSON, report.YAML)
	return cmd
}

func (app *App) printFindings(findings []lint.Finding, counts map[lint.Severity]int, format report.Format) error {
	if format != report.Text {
		return report.Data(app.Stdout, format, findings)
	}
	text := ""
	for _, f := range findings {
		if f.With != "" {
			f.Message += " (with " + f.With + ")"
		}
		text += document.Errorf(document.Position{File: f.File, Line: f.Line}, "%s: %s\n", f.Severity, f.Message).Error()
	}
	return app.say("%s%d error(s), %d warning(s).", text, counts[lint.Error], counts[lint.Warning])
}
