package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/redact"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

func newTemplate(app *App) *cobra.Command {
	var (
		given       valueFlags
		in          source.Input
		releaseName string
		showOnly    []string
		includeCRDs bool
	)
	cmd := &cobra.Command{
		Use:   "template [RELEASE] [PACKAGE]",
		Short: "Render a package, with no cluster",
		Long:  "Print the objects that a package renders. Hooks, tests and notes are left out.",
		Example: `  hull template ./web --set replicas=3
  hull template ./web -s templates/service.yaml`,
		Args: arguments(0, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, path := releaseAndPackage(args)
			if name != "" && releaseName != "" && name != releaseName {
				return usagef("the release is named twice: %s, and %s by --release-name", name, releaseName)
			}
			s, err := app.open(cmd.Context(), cmp.Or(releaseName, name), path, &given)
			if err != nil {
				return err
			}
			rendered, err := app.renderOffline(cmd.Context(), s, in, &release.Content{})
			if err != nil {
				return err
			}
			objects := rendered.Objects
			if includeCRDs {
				objects = slices.Concat(rendered.CRDs, objects)
			}
			if objects, err = fromTemplates(objects, rendered.Templates, showOnly); err != nil {
				return err
			}
			_, err = app.Stdout.Write(manifestText(objects, rendered.Templates))
			return err
		},
	}
	flags := cmd.Flags()
	given.register(flags)
	app.registerVersion(flags)
	given.registerPostRenderer(flags)
	flags.StringVar(&releaseName, "release-name", "", "the release's `name` (default the package's)")
	flags.StringArrayVarP(&showOnly, "show-only", "s", nil, "print only the objects of this `template` (repeatable)")
	flags.BoolVar(&includeCRDs, "include-crds", false, "print crds/ too")
	flags.BoolVar(&in.IsUpgrade, "is-upgrade", false, "render as for an upgrade")
	flags.StringVar(&in.Capabilities.KubeVersion, "kube-version", "", "the Kubernetes `version` that templates see")
	flags.StringSliceVarP(&in.Capabilities.APIVersions, "api-versions", "a", nil, "further API `versions` that templates see (repeatable)")
	return cmd
}

// renderOffline renders the first revision of a release, with what in says about the cluster.
// Its random values are those of like, where that has them.
func (app *App) renderOffline(ctx context.Context, s *subject, in source.Input, like *release.Content) (*source.Rendered, error) {
	in.Generated = like.Generated
	in, err := app.offlineInput(s, in)
	if err != nil {
		return nil, err
	}
	rendered, err := source.RenderLike(ctx, s.Source, in, like)
	if err != nil {
		var redactor redact.Redactor
		given, _ := values.Apply(nil, in.Overrides)
		redactor.Values(given)
		return nil, redactor.Error(err)
	}
	return rendered, nil
}

// fromTemplates keeps the objects whose template one of the patterns names. No pattern keeps all.
func fromTemplates(objects []object.Object, templates map[object.ID]string, patterns []string) ([]object.Object, error) {
	if len(patterns) == 0 {
		return objects, nil
	}
	chosen := map[object.ID]bool{}
	for _, pattern := range patterns {
		found := false
		for _, o := range objects {
			if matchesTemplate(pattern, templates[o.ID()]) {
				chosen[o.ID()], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("--show-only: no object comes from a template named %s", pattern)
		}
	}
	return slices.DeleteFunc(objects, func(o object.Object) bool { return !chosen[o.ID()] }), nil
}

func matchesTemplate(pattern, file string) bool {
	whole, _ := path.Match(path.Clean(pattern), file)
	short, _ := path.Match(path.Clean(pattern), strings.TrimPrefix(file, "templates/"))
	return whole || short
}

func manifestText(objects []object.Object, templates map[object.ID]string) []byte {
	texts := make([][]byte, len(objects))
	parallel.Compute(objects, func(i int, o object.Object) {
		head := "---\n"
		if file := templates[o.ID()]; file != "" {
			head += "# Source: " + document.Printable(file) + "\n"
		}
		texts[i] = append([]byte(head), o.YAML()...)
	})
	return bytes.Join(texts, nil)
}
