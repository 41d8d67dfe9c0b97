package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/web"
)

// stackRow has the members of helmfile list. Its JSON is a public format.
type stackRow struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Enabled   bool   `json:"enabled"`
	Installed bool   `json:"installed"`
	Labels    string `json:"labels"`
	Chart     string `json:"chart"`
	Version   string `json:"version"`
}

func (s *stackFlags) newList(app *App) *cobra.Command {
	var output report.Format
	cmd := s.command(app, &cobra.Command{
		Use:   "list",
		Short: "List the releases of the helmfile, with no repository and no cluster",
		Example: `  hull stack list -e production
  hull stack list -l tier=web -o json`,
		Annotations: commonFlags("file environment selector output"),
	}, func(_ context.Context, r *stack.Runner) error {
		rows := []stackRow{}
		for _, file := range r.Files {
			for _, one := range file.Releases {
				var labels []string
				for _, key := range slices.Sorted(maps.Keys(one.Labels)) {
					labels = append(labels, key+":"+one.Labels[key])
				}
				if !file.Selective || one.Selected && one.Enabled {
					hide := app.console.masker.Text
					rows = append(rows, stackRow{
						one.Name, one.Namespace, one.Enabled, one.Wanted(), hide(strings.Join(labels, ",")), hide(one.Chart), hide(one.Version),
					})
				}
			}
		}
		if len(rows) == 0 && r.Selective {
			return errors.New("no release meets the selector")
		}
		slices.SortStableFunc(rows, func(a, b stackRow) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
		})
		header := []string{"NAME", "NAMESPACE", "ENABLED", "INSTALLED", "LABELS", "CHART", "VERSION"}
		return printTable(app, output, rows, header, func(row stackRow) []string {
			return []string{
				row.Name, row.Namespace, strconv.FormatBool(row.Enabled), strconv.FormatBool(row.Installed), row.Labels, row.Chart,
				row.Version,
			}
		})
	})
	addTableOutput(cmd, &output)
	return cmd
}

func (s *stackFlags) newTemplate(app *App) *cobra.Command {
	var includeCRDs, skipTests bool
	var kubeVersion string
	cmd := s.command(app, &cobra.Command{
		Use:   "template",
		Short: "Render the releases of the helmfile, with no cluster",
		Example: `  hull stack template -e production
  hull stack template -l name=shop --include-crds`,
		Annotations: commonFlags("file environment selector include-crds skip-tests kube-version"),
	}, func(ctx context.Context, runner *stack.Runner) error {
		var mu sync.Mutex
		texts := map[int][]byte{}
		namespace := sync.OnceValue(func() string { return cmp.Or(variable("NAMESPACE"), app.contextNamespace(source.Environment{})) })
		err := runner.Template(ctx, func(i int, r stack.Rendering) error {
			one := &subject{Source: r.Source, release: r.Name, values: r.Values}
			if one.env.Namespace = r.Namespace; r.Namespace == "" {
				one.env.Namespace = namespace()
			}
			capabilities := source.Capabilities{KubeVersion: cmp.Or(kubeVersion, r.KubeVersion), APIVersions: r.APIVersions}
			in, err := app.offlineInput(one, source.Input{Capabilities: capabilities})
			if err != nil {
				return err
			}
			in.Trusted, in.AllowEnv, in.Decrypt = !s.untrusted, in.AllowEnv && !s.untrusted, s.Decrypt
			documents, err := app.documents(ctx, one, in)
			mu.Lock()
			defer mu.Unlock()
			texts[i] = joinDocuments(slices.DeleteFunc(documents, func(d source.Document) bool {
				return d.Role == source.CRD && !includeCRDs || d.Role == source.Test && skipTests
			}))
			return err
		})
		if err != nil { // Half a stack must not reach a pipe.
			return err
		}
		var all bytes.Buffer
		for _, i := range slices.Sorted(maps.Keys(texts)) {
			all.Write(texts[i])
		}
		_, err = all.WriteTo(app.Stdout)
		return err
	})
	cmd.Flags().BoolVar(&includeCRDs, "include-crds", false, "also print the CRDs in crds/")
	cmd.Flags().BoolVar(&skipTests, "skip-tests", false, "leave the charts' tests out")
	cmd.Flags().StringVar(&kubeVersion, "kube-version", "", "the Kubernetes `version` that templates see")
	return cmd
}

func (s *stackFlags) registerReport(app *App, cmd *cobra.Command, findings *findingFlags) {
	findings.register(cmd.Flags(), app)
	addSelectors(cmd.Flags(), &s.options.Drift.FailOn, "fail-on", failOnUsage)
	s.registerPolicy(cmd.Flags())
}

func (s *stackFlags) registerName(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.name, "name", "", "a `name` for the stack; its releases record it, so that hull finds those that leave the helmfile")
}

func (s *stackFlags) newPlan(app *App) *cobra.Command {
	var findings findingFlags
	var output report.Format
	cmd := s.command(app, &cobra.Command{
		Use:   "plan",
		Short: "Show what \"hull stack apply\" would do",
		Example: `  hull stack plan -e production
  # Write a comment for a pull request whose helmfile you do not trust.
  hull stack plan -e production -o markdown --untrusted >comment.md`,
		Annotations: commonFlags("file environment selector untrusted fail-on detailed-exitcode output"),
	}, func(ctx context.Context, r *stack.Runner) error {
		planned, err := r.Plan(ctx)
		if planned == nil || err != nil && len(planned.Releases) == 0 {
			return err
		}
		if output == report.HTML {
			err = errors.Join(web.PlanFile(app.Stdout, *planned), err)
		} else {
			err = errors.Join(report.StackPlan(app.Stdout, *planned, output, findings.color(app)), err)
		}
		if err != nil {
			return err
		}
		differs, hasGate := planned.Changed || len(planned.Left) > 0, len(r.Options.Drift.FailOn) > 0
		return cmp.Or(findings.checkDecided(planned.Undecided(), hasGate), findings.verdict(differs, hasGate, planned.Gated))
	})
	cmd.Aliases = []string{"diff"}
	s.registerReport(app, cmd, &findings)
	s.registerName(cmd)
	addIgnore(cmd.Flags(), &s.options.Drift)
	addOutput(cmd, &output, report.Text, report.JSON, report.Markdown, report.HTML)
	return cmd
}

func (s *stackFlags) newDrift(app *App) *cobra.Command {
	var findings findingFlags
	var output report.Format
	cmd := s.command(app, &cobra.Command{
		Use:   "drift",
		Short: "Compare the helmfile, the recorded states and the cluster",
		Long: `Show what was edited in the cluster, and what in the helmfile is not applied yet. This writes
nothing to the cluster, and works on the releases that helmfile installed.`,
		Example: `  hull stack drift -e production
  hull stack drift -l tier=web -o wide --detailed-exitcode`,
		Annotations: commonFlags("file environment selector ignore fail-on detailed-exitcode output"),
	}, func(ctx context.Context, r *stack.Runner) error {
		found, err := r.Drift(ctx)
		if found == nil || err != nil && len(found.Releases) == 0 {
			return err
		}
		app.nameUnused(r.Options.Drift.Policy, *found)
		if err := errors.Join(findings.printDrift(app, *found, output), err); err != nil {
			return err
		}
		return findings.judge(*found, r.Options.Drift)
	})
	s.registerReport(app, cmd, &findings)
	addDriftFlags(cmd.Flags(), &s.options.Drift)
	addOutput(cmd, &output, report.Text, report.Wide, report.Markdown, report.JSON, report.YAML, report.HTML)
	return cmd
}
