package cli

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/lint"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/chart"
	"hull.dev/hull/internal/source/fetch/archive"
)

type lintFlags struct {
	valueFlags
	in                           source.Input
	strict, quiet, withSubcharts bool
	output                       report.Format
}

func newLint(app *App) *cobra.Command {
	var l lintFlags
	cmd := &cobra.Command{
		Use:   "lint [PACKAGE...]",
		Short: "Find mistakes in a chart or a package, with no cluster",
		Long: `Render every profile and environment of a package. Report values that are undefined or unused, and
unknown fields and wrong types in built-in kinds. A chart passes or fails as in "helm lint".`,
		Example: `  hull lint ./web
  hull lint ./web -f prod.yaml --strict`,
		Annotations: commonFlags("values set strict quiet with-subcharts kube-version output"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{"."}
			}
			if l.withSubcharts {
				paths = withSubcharts(paths)
			}
			return l.run(cmd.Context(), app, paths)
		},
	}
	flags := cmd.Flags()
	l.register(flags)
	l.registerSkipSchema(flags)
	app.registerVersion(flags)
	flags.BoolVar(&l.strict, "strict", false, "fail on warnings too")
	flags.BoolVar(&l.quiet, "quiet", false, "print only warnings and errors")
	flags.BoolVar(&l.withSubcharts, "with-subcharts", false, "also lint the subcharts in charts/")
	flags.StringVar(&l.in.Capabilities.KubeVersion, "kube-version", "", "the Kubernetes `version` that templates see")
	addOutput(cmd, &l.output, report.Text, report.JSON, report.YAML)
	return cmd
}

// withSubcharts adds the directories and archives under each package's charts/, at any depth.
func withSubcharts(paths []string) []string {
	all := slices.Clone(paths)
	for _, path := range paths {
		_ = filepath.WalkDir(filepath.Join(path, "charts"), func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil: // A package need not have charts/.
			case entry.Name() == chart.Manifest:
				all = append(all, filepath.Dir(file))
			case archive.HasExtension(file):
				all = append(all, file)
			}
			return nil
		})
	}
	return all
}

// run lints every package, even if one cannot be read, and prints the findings together.
func (l *lintFlags) run(ctx context.Context, app *App, paths []string) error {
	all := []lint.Finding{}
	var failures []error
	linted := false
	for _, path := range paths {
		s, err := app.open(ctx, "", path, &l.valueFlags)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		in, err := app.offlineInput(s, l.in)
		if err != nil {
			return err
		}
		findings := lint.Check(ctx, s.Source, in)
		if l.fails(findings) {
			failures = append(failures, errors.New(s.Package().Name+" failed lint"))
		}
		all = append(all, findings...)
		linted = true
	}
	if linted {
		failures = append(failures, l.print(app, all))
	}
	return errors.Join(failures...)
}

func (l *lintFlags) fails(findings []lint.Finding) bool {
	if countFindings(findings, lint.Error) > 0 {
		return true
	}
	return l.strict && countFindings(findings, lint.Warning) > 0
}

func countFindings(findings []lint.Finding, severity lint.Severity) (n int) {
	for _, f := range findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

func (l *lintFlags) print(app *App, findings []lint.Finding) error {
	if l.quiet {
		findings = slices.DeleteFunc(findings, func(f lint.Finding) bool { return f.Severity == lint.Info })
	}
	if l.output != report.Text {
		return report.Data(app.Stdout, l.output, findings)
	}
	if l.quiet && len(findings) == 0 {
		return nil
	}
	text := ""
	for _, f := range findings {
		if f.With != "" {
			f.Message += " (with " + f.With + ")"
		}
		text += document.Errorf(document.Position{File: f.File, Line: f.Line}, "%s: %s\n", f.Severity, f.Message).Error()
	}
	return app.say("%s%d error(s), %d warning(s).", text, countFindings(findings, lint.Error), countFindings(findings, lint.Warning))
}
