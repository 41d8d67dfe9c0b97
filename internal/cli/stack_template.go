package cli

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/stack/helmfile"
)

type stackTemplateFlags struct {
	*stackFlags
	includeCRDs, skipTests    bool
	kubeVersion               string
	outputDir, outputTemplate string
}

func (s *stackFlags) newTemplate(app *App) *cobra.Command {
	t := stackTemplateFlags{stackFlags: s}
	cmd := s.command(app, &cobra.Command{
		Use:   "template",
		Short: "Render the releases of the helmfile, with no cluster",
		Example: `  hull stack template -e production
  hull stack template -l name=shop --include-crds
  hull stack template --output-dir out --output-dir-template '{{.OutputDir}}/{{.Release.Name}}'`,
		Annotations: commonFlags("file environment selector include-crds skip-tests kube-version output-dir"),
	}, func(ctx context.Context, r *stack.Runner) error { return t.run(ctx, app, r) })
	cmd.Flags().BoolVar(&t.includeCRDs, "include-crds", false, "also print the CRDs in crds/")
	cmd.Flags().BoolVar(&t.skipTests, "skip-tests", false, "leave the charts' tests out")
	cmd.Flags().StringVar(&t.kubeVersion, "kube-version", "", "the Kubernetes `version` that templates see")
	cmd.Flags().StringVar(&t.outputDir, "output-dir", "", "write each release to a folder in this `directory`, relative to the helmfile")
	cmd.Flags().StringVar(&t.outputTemplate, "output-dir-template", "",
		"a `template` for the path of each release's folder, such as {{.OutputDir}}/{{.Release.Name}}")
	return cmd
}

func (t *stackTemplateFlags) run(ctx context.Context, app *App, runner *stack.Runner) error {
	var layout *helmfile.Output
	if t.outputDir != "" || t.outputTemplate != "" {
		var err error
		if layout, err = helmfile.NewOutput(t.outputDir, t.outputTemplate); err != nil {
			return usagef("--output-dir-template: %v", err)
		}
	}
	releases, err := stack.RenderEach(ctx, runner, func(r stack.Rendering) (renderedRelease, error) {
		documents, err := t.render(ctx, app, r)
		return renderedRelease{r, documents}, err
	})
	if err != nil { // Print nothing, because the output may be piped to kubectl apply.
		return err
	}
	if layout != nil {
		return t.writeFolders(app, layout, releases)
	}
	var all bytes.Buffer
	for _, r := range releases {
		all.Write(joinDocuments(r.documents))
	}
	_, err = all.WriteTo(app.Stdout)
	return err
}

// offlineInput returns what renders one of the helmfile's releases with no cluster. kubeVersion may be empty.
func (s *stackFlags) offlineInput(app *App, r stack.Rendering, kubeVersion string) (*openedPackage, source.Input, error) {
	namespace := r.Namespace
	if namespace == "" {
		namespace = s.defaultNamespace()
	}
	one := &openedPackage{Source: r.Source, release: r.Name, values: r.Values, env: source.Environment{Namespace: namespace}}
	capabilities := source.Capabilities{KubeVersion: cmp.Or(kubeVersion, r.KubeVersion), APIVersions: r.APIVersions}
	in, err := app.offlineInput(one, source.Input{Capabilities: capabilities})
	in.Decrypt = s.Decrypt
	if s.untrusted {
		in.Trusted = false
		in.AllowEnv = false
	}
	return one, in, err
}

func (t *stackTemplateFlags) render(ctx context.Context, app *App, r stack.Rendering) ([]source.Document, error) {
	one, in, err := t.offlineInput(app, r, t.kubeVersion)
	if err != nil {
		return nil, err
	}
	documents, err := app.documents(ctx, one, in)
	if err != nil {
		return nil, err
	}
	unwanted := map[source.Role]bool{source.CRD: !t.includeCRDs, source.Test: t.skipTests}
	return slices.DeleteFunc(documents, func(d source.Document) bool { return unwanted[d.Role] }), nil
}
