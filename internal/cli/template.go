package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/chart"
)

type templateFlags struct {
	valueFlags
	in                                            source.Input
	releaseName, outputDir                        string
	showOnly                                      []string
	includeCRDs, noHooks, skipTests, generateName bool
	dryRun                                        deploy.DryRun
}

func newTemplate(app *App) *cobra.Command {
	var t templateFlags
	cmd := &cobra.Command{
		Use:   "template [RELEASE] [PACKAGE]",
		Short: "Render a chart or a package, with no cluster",
		Long: `Print the objects that a package renders, in the order of an install, without its hooks, tests and
notes. For a chart, print what "helm template" prints. This needs no cluster.`,
		Example: `  hull template ./web --set replicas=3
  hull template shop ./web -f prod.yaml -s templates/service.yaml`,
		Annotations: commonFlags("values set version namespace show-only output-dir include-crds kube-version"),
		Args:        arguments(0, 2),
		RunE:        func(cmd *cobra.Command, args []string) error { return t.run(cmd.Context(), app, args) },
	}
	flags := cmd.Flags()
	t.register(flags)
	app.registerVersion(flags)
	t.registerRendering(flags)
	flags.StringVar(&t.releaseName, "release-name", "", "the release's `name` (default the package's, and release-name for a chart)")
	flags.StringArrayVarP(&t.showOnly, "show-only", "s", nil, "print only the objects of this `template` (repeatable)")
	flags.StringVar(&t.outputDir, "output-dir", "", "write each template's objects to a file in this `directory`")
	flags.BoolVar(&t.includeCRDs, "include-crds", false, "also print the CRDs in crds/")
	flags.BoolVar(&t.noHooks, "no-hooks", false, "leave a chart's hooks and tests out")
	flags.BoolVar(&t.skipTests, "skip-tests", false, "leave a chart's tests out")
	flags.BoolVar(&t.in.IsUpgrade, "is-upgrade", false, "render as for an upgrade")
	flags.StringVar(&t.in.Capabilities.KubeVersion, "kube-version", "", "the Kubernetes `version` that templates see")
	flags.StringSliceVarP(&t.in.Capabilities.APIVersions, "api-versions", "a", nil, "more API `versions` that templates see (repeatable)")
	rarely(flags, func(flags *pflag.FlagSet) {
		flags.BoolVarP(&t.generateName, "generate-name", "g", false, "name the release after the package and the time")
		addMapped(flags, &t.dryRun, "dry-run", "client", dryRuns,
			"the `mode` server lets templates see the cluster's APIs and look objects up")
	})
	return cmd
}

func (t *templateFlags) run(ctx context.Context, app *App, args []string) error {
	name, path, err := namedOnce(t.releaseName, args)
	if err != nil {
		return err
	}
	if name == "" && t.generateName {
		name = generatedName(cmp.Or(path, "."))
	}
	chart.RenderInProcess(app.abort)
	s, err := app.open(ctx, name, path, &t.valueFlags)
	if err != nil {
		return err
	}
	if s.Package().Chart { // Use the defaults of helm template, so that the two print the same.
		s.release = cmp.Or(name, anyRelease)
		s.env.Namespace = cmp.Or(variable("NAMESPACE"), app.contextNamespace(s.env))
	}
	in, err := app.offlineInput(s, t.in)
	if err != nil {
		return err
	}
	if t.dryRun != deploy.ServerDryRun {
		return t.print(ctx, app, s, in)
	}
	c, err := app.connectTo(s.env)
	if err != nil {
		return err
	}
	return c.WithCluster(ctx, in, func(in source.Input) error { return t.print(ctx, app, s, in) })
}

func (t *templateFlags) print(ctx context.Context, app *App, s *openedPackage, in source.Input) error {
	documents, err := app.documents(ctx, s, in)
	if err != nil {
		return err
	}
	unwanted := map[source.Role]bool{source.CRD: !t.includeCRDs, source.Hook: t.noHooks, source.Test: t.noHooks || t.skipTests}
	documents = slices.DeleteFunc(documents, func(d source.Document) bool { return unwanted[d.Role] })
	if documents, err = fromTemplates(documents, t.showOnly, s.Package().Name); err != nil {
		return err
	}
	if t.outputDir != "" {
		return app.writeDocuments(documents, t.outputDir)
	}
	_, err = app.Stdout.Write(joinDocuments(documents))
	return err
}

// documents renders a package to text. A chart prints itself as Helm would; for any other source, the objects come
// in the order of an install.
func (app *App) documents(ctx context.Context, s *openedPackage, in source.Input) ([]source.Document, error) {
	if printer, ok := s.Source.(source.Printer); ok {
		documents, err := printer.Print(ctx, in)
		return documents, app.maskRenderError(s, in, err)
	}
	rendered, err := app.renderOffline(ctx, s, in, &release.Content{})
	if err != nil {
		return nil, err
	}
	if err := rendered.CheckCiphertext(); err != nil {
		return nil, err
	}
	documents := slices.Concat(
		documentsOf(rendered.CRDs, rendered.Templates, source.CRD),
		documentsOf(plan.InInstallOrder(rendered.Objects), rendered.Templates, source.Manifest))
	if s.Package().Chart { // A chart gets here under a post-renderer or a patch. helm template prints its hooks too.
		hooks, tests := release.Content{Hooks: rendered.Hooks}, release.Content{Tests: rendered.Tests}
		documents = slices.Concat(documents,
			documentsOf(hooks.HookObjects(), rendered.Templates, source.Hook),
			documentsOf(tests.HookObjects(), rendered.Templates, source.Test))
	}
	return documents, nil
}
