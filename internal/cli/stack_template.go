package cli

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/stack"
)

type stackTemplateFlags struct {
	*stackFlags
	includeCRDs, skipTests bool
	kubeVersion            string
}

func (s *stackFlags) newTemplate(app *App) *cobra.Command {
	t := stackTemplateFlags{stackFlags: s}
	cmd := s.command(app, &cobra.Command{
		Use:   "template",
		Short: "Render the releases of the helmfile, with no cluster",
		Example: `  hull stack template -e production
  hull stack template -l name=shop --include-crds`,
		Annotations: commonFlags("file environment selector include-crds skip-tests kube-version"),
	}, func(ctx context.Context, r *stack.Runner) error { return t.run(ctx, app, r) })
	cmd.Flags().BoolVar(&t.includeCRDs, "include-crds", false, "also print the CRDs in crds/")
	cmd.Flags().BoolVar(&t.skipTests, "skip-tests", false, "leave the charts' tests out")
	cmd.Flags().StringVar(&t.kubeVersion, "kube-version", "", "the Kubernetes `version` that templates see")
	return cmd
}

// run renders the releases in parallel, and prints them in the order of the helmfile.
func (t *stackTemplateFlags) run(ctx context.Context, app *App, runner *stack.Runner) error {
	var mu sync.Mutex
	texts := map[int][]byte{}
	defaultNamespace := sync.OnceValue(func() string { return cmp.Or(variable("NAMESPACE"), app.contextNamespace(source.Environment{})) })
	err := runner.Template(ctx, func(i int, r stack.Rendering) error {
		namespace := r.Namespace
		if namespace == "" {
			namespace = defaultNamespace()
		}
		text, err := t.render(ctx, app, r, namespace)
		mu.Lock()
		defer mu.Unlock()
		texts[i] = text
		return err
	})
	if err != nil { // Print nothing, because the output may be piped to kubectl apply.
		return err
	}
	var all bytes.Buffer
	for _, i := range slices.Sorted(maps.Keys(texts)) {
		all.Write(texts[i])
	}
	_, err = all.WriteTo(app.Stdout)
	return err
}

func (t *stackTemplateFlags) render(ctx context.Context, app *App, r stack.Rendering, namespace string) ([]byte, error) {
	one := &openedPackage{Source: r.Source, release: r.Name, values: r.Values, env: source.Environment{Namespace: namespace}}
	capabilities := source.Capabilities{KubeVersion: cmp.Or(t.kubeVersion, r.KubeVersion), APIVersions: r.APIVersions}
	in, err := app.offlineInput(one, source.Input{Capabilities: capabilities})
	if err != nil {
		return nil, err
	}
	in.Decrypt = t.Decrypt
	if t.untrusted {
		in.Trusted = false
		in.AllowEnv = false
	}
	documents, err := app.documents(ctx, one, in)
	if err != nil {
		return nil, err
	}
	unwanted := map[source.Role]bool{source.CRD: !t.includeCRDs, source.Test: t.skipTests}
	return joinDocuments(slices.DeleteFunc(documents, func(d source.Document) bool { return unwanted[d.Role] })), nil
}
