package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/engine/envdiff"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/web"
)

// envDiffFlags are those that compare and stack compare share.
type envDiffFlags struct {
	findingFlags
	request inspect.CompareRequest
	output  report.Format
}

func (e *envDiffFlags) register(app *App, cmd *cobra.Command) {
	e.findingFlags.register(cmd.Flags(), app)
	addIgnore(cmd.Flags(), &e.request.Options)
	addOutput(cmd, &e.output, report.Text, report.Wide, report.Markdown, report.JSON, report.YAML, report.HTML)
}

// print writes a comparison, and returns the error for its exit status. An incomplete one is an error, whatever the flags say.
func (e *envDiffFlags) print(app *App, found envdiff.Report) (err error) {
	app.console.clearProgress()
	if e.output == report.HTML {
		err = web.EnvDiffFile(app.Stdout, found)
	} else {
		err = report.EnvDiff(app.Stdout, found, e.output, e.color(app))
	}
	if err == nil && len(found.Unreadable) > 0 {
		err = fmt.Errorf("%d release(s) or object(s) could not be read, so the comparison is incomplete", len(found.Unreadable))
	}
	return cmp.Or(err, e.exitError(comparison{differs: found.Differs()}))
}

type compareFlags struct {
	envDiffFlags
	scopeFlags
	from, to placeFlags
}

// placeFlags name one side. What they leave out is that of --kube-context and -n.
type placeFlags struct {
	context, namespace string
}

func newCompare(app *App) *cobra.Command {
	var c compareFlags
	cmd := &cobra.Command{
		Use:   "compare [RELEASE]",
		Short: "Compare what runs in two clusters or namespaces",
		Long: `Show how the releases of two places differ: their charts, images, values and running fields.
A hand edit is marked. What the cluster assigns, or differs only by the namespace, is left out.
This only reads, and works on Helm's releases too.`,
		Example: `  # See why web works on staging.
  hull compare web --from-context staging --to-context production
  # Compare every release of two namespaces, and exit with 2 if more than the replicas differ.
  hull compare --all --from-namespace test --to-namespace shop \
    --ignore spec.replicas --ignore 'Values:*' --detailed-exitcode`,
		Annotations: commonFlags("from-context to-context from-namespace to-namespace all all-namespaces ignore detailed-exitcode output"),
		Args:        arguments(0, 1),
		RunE:        func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), app, args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.from.context, "from-context", "", "the first place's kubeconfig `context` (default --kube-context)")
	flags.StringVar(&c.to.context, "to-context", "", "the second place's kubeconfig `context` (default --kube-context)")
	flags.StringVar(&c.from.namespace, "from-namespace", "", "the first place's `namespace` (default -n, then the context's)")
	flags.StringVar(&c.to.namespace, "to-namespace", "", "the second place's `namespace` (default -n, then the context's)")
	c.scopeFlags.register(flags)
	c.envDiffFlags.register(app, cmd)
	addHumanManagers(flags, &c.request.Options)
	return cmd
}

func (c *compareFlags) run(ctx context.Context, app *App, args []string) (err error) {
	request := c.request
	switch {
	case c.many() == (len(args) > 0):
		return usagef("name one release, or pass --all or -A")
	case c.allNamespaces && c.from.namespace+c.to.namespace != "":
		return usagef("-A compares two whole clusters, so it takes no --from-namespace or --to-namespace")
	case len(args) > 0:
		request.Name = args[0]
		if err := release.CheckName(request.Name); err != nil {
			return err
		}
	}
	if request.From, err = c.locate(app, c.from); err != nil {
		return err
	}
	if request.To, err = c.locate(app, c.to); err != nil {
		return err
	}
	from, to := &request.From, &request.To
	if from.Offer.Context == to.Offer.Context && from.Namespace == to.Namespace {
		return usagef("the two places are the same; say how they differ, with --to-context or --to-namespace")
	}
	if from.Client.Host() == to.Client.Host() && from.Namespace == to.Namespace {
		app.console.Warn("the two contexts lead to the same server and namespace")
	}
	from.Label, to.Label = labelOf(*from, *to), labelOf(*to, *from)

	found, err := inspect.Compare(ctx, request)
	if err != nil {
		return err
	}
	return c.print(app, found)
}

func (c *compareFlags) locate(app *App, place placeFlags) (inspect.Location, error) {
	there := app.inContext(cmp.Or(place.context, app.cluster.CurrentContext))
	there.namespace = cmp.Or(place.namespace, app.namespace)
	cluster, err := there.connect()
	if err != nil {
		return inspect.Location{}, err
	}
	return inspect.Location{Inspector: &cluster.Inspector, Namespace: c.namespaceIn(cluster)}, nil
}

// labelOf names a place by what tells it from the other.
func labelOf(place, other inspect.Location) string {
	context := cmp.Or(place.Offer.Context, "current context")
	switch {
	case place.Offer.Context == other.Offer.Context:
		return place.Namespace
	case place.Namespace == other.Namespace:
		return context
	}
	return context + "/" + place.Namespace
}
