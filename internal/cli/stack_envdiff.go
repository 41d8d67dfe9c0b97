package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/envdiff"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/stack"
)

type stackCompareFlags struct {
	*stackFlags
	envDiffFlags
	from, to string
}

func (s *stackFlags) newCompare(app *App) *cobra.Command {
	c := stackCompareFlags{stackFlags: s}
	cmd := s.command(app, &cobra.Command{
		Use:   "compare",
		Short: "Compare two environments of the helmfile, with no cluster",
		Example: `  hull stack compare --from staging --to production
  hull stack compare --from staging --to production -l tier=web -o markdown`,
		Annotations: commonFlags("from to file selector ignore detailed-exitcode output"),
	}, nil)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context(), app) } // It loads the helmfile twice.
	cmd.Flags().StringVar(&c.from, "from", "", "the first environment's `name`")
	cmd.Flags().StringVar(&c.to, "to", "", "the second environment's `name`")
	c.register(app, cmd)
	return cmd
}

// renderedSide is a release of one environment, with the masker that knows its secrets.
type renderedSide struct {
	*envdiff.Side
	masker *mask.Masker
}

func (c *stackCompareFlags) run(ctx context.Context, app *App) error {
	switch {
	case c.from == "" || c.to == "":
		return usagef("name the two environments, with --from and --to")
	case c.from == c.to:
		return usagef("--from and --to name the same environment")
	case c.Environment != "":
		return usagef("--from and --to take the place of --environment")
	}
	aliases := envdiff.Aliases{}.With(c.from, c.to)
	from, err := c.renderEnvironment(ctx, app, c.from, func(envdiff.Name) renderedSide { return renderedSide{} })
	if err != nil {
		return err
	}
	// The second render takes the first one's random values, so that those do not show as differences.
	fromNames := namesOf(from)
	to, err := c.renderEnvironment(ctx, app, c.to, func(name envdiff.Name) renderedSide {
		pairs := envdiff.PairReleases([]envdiff.Name{name}, fromNames, envdiff.Aliases{}.With(c.to, c.from))
		return sideAt(from, pairs[0].To)
	})
	if err != nil {
		return err
	}

	var releases []envdiff.Release
	for _, pair := range envdiff.PairReleases(fromNames, namesOf(to), aliases) {
		old, next := sideAt(from, pair.From), sideAt(to, pair.To)
		m := cmp.Or(next.masker, old.masker)
		if old.Side != nil {
			old.Content.Teach(m)
		}
		releases = append(releases, envdiff.Compare(old.Side, next.Side, c.request.Options.Ignore, m))
	}
	if len(releases) == 0 && !c.AllowNoMatch {
		return fmt.Errorf("no release is selected in %s or in %s", c.from, c.to)
	}
	return c.print(app, envdiff.NewReport(c.from, c.to, releases, nil))
}

func namesOf(sides []renderedSide) (names []envdiff.Name) {
	for _, side := range sides {
		names = append(names, envdiff.Name{Namespace: side.Namespace, Name: side.Name})
	}
	return names
}

func sideAt(sides []renderedSide, index int) renderedSide {
	if index < 0 {
		return renderedSide{}
	}
	return sides[index]
}

// renderEnvironment renders each release that an environment installs, like the one that counterpart returns.
func (c *stackCompareFlags) renderEnvironment(
	ctx context.Context, app *App, environment string, counterpart func(envdiff.Name) renderedSide,
) ([]renderedSide, error) {
	flags := *c.stackFlags
	flags.Environment = environment
	runner, err := flags.load(ctx, app, flags.secretAccess("compare"))
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", environment, err)
	}
	runner.AllowNoMatch = true // The other environment may have the releases.
	runner.Command = stack.Diff
	runner.Needs = flags.needsOf(runner.Command)

	sides, err := stack.RenderEach(ctx, runner, func(r stack.Rendering) (renderedSide, error) {
		one, in, err := flags.offlineInput(app, r, "")
		if err != nil {
			return renderedSide{}, err
		}
		like := &release.Content{}
		name := envdiff.Name{Namespace: in.Namespace, Name: r.Name}
		if other := counterpart(name); other.Side != nil {
			like = other.RandomValuesFor(name)
		}
		m := &mask.Masker{ShowSecrets: app.console.masker.ShowSecrets}
		rendered, err := app.renderForDiff(ctx, one, in, like, m)
		if err != nil {
			return renderedSide{}, m.Error(err)
		}
		return renderedSide{sideOfRender(one, in, rendered), m}, nil
	})
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", environment, err)
	}
	return sides, nil
}

// sideOfRender takes each rendered object as if it ran unchanged.
func sideOfRender(s *openedPackage, in source.Input, rendered *source.Rendered) *envdiff.Side {
	side := &envdiff.Side{Content: &rendered.Content}
	side.Name, side.Namespace, side.Package = in.Name, in.Namespace, s.Package()
	for _, o := range slices.Concat(rendered.CRDs, rendered.AllObjects()) {
		side.Views = append(side.Views, drift.Unchanged(o, nil))
	}
	return side
}
