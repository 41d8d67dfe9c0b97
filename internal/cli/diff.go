package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diffreport"
	"hull.dev/hull/internal/data/format"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/source/fetch/git"
)

// diffSide holds the path of A or B, and the flags that apply to that side alone.
type diffSide struct {
	valueFlags
	path, ref string

	// scratch is the folder with the copy of a git revision, which a package is read from until the diff ends.
	scratch string
	// These are nil or zero for a file, and source is also for plain manifests, which have no values.
	pkg      release.Package
	source   source.Tunable
	input    source.Input
	rendered *source.Rendered
}

func (s *diffSide) register(flags *pflag.FlagSet, prefix, side string) {
	flags.StringSliceVar(&s.Files, prefix+"values", nil, "a `file` of values for the "+side+" side only (repeatable)")
	flags.StringArrayVar(&s.Set, prefix+"set", nil, "set `key=value` on the "+side+" side only (repeatable)")
	addOptional(flags, &s.profile, prefix+"profile", "the profile of this `name` for the "+side+" side only")
	flags.StringVar(&s.ref, prefix+"ref", "", "take the "+side+" side from this git `revision`")
}

// hasOwnFlags reports whether a --from- or --to- flag was given for the side.
func (s *diffSide) hasOwnFlags() bool { return s.given() || s.ref != "" }

func (s *diffSide) removeScratch() {
	_ = os.RemoveAll(s.scratch) // What cannot be removed stays in the temporary directory.
}

type diffFlags struct {
	valueFlags
	findingFlags
	riskFlags
	policyFlag
	from, to diffSide
	reader   compare.Reader
	style    diffreport.Style
	preset   string
	exitZero bool
	// revisions is empty without --revisions.
	revisions []int

	// The first render sets these and the second reuses them, so that the two get the same release name,
	// the same shared values and the same random values.
	common  inspect.Values
	release string
	first   release.Content
}

// hasRendered reports whether a side has turned out to be a package so far.
func (d *diffFlags) hasRendered() bool { return d.release != "" }

func newDiff(app *App) *cobra.Command {
	d := diffFlags{style: diffreport.Style{Form: diffreport.Text}}
	cmd := &cobra.Command{
		Use:   "diff A [B]",
		Short: "Compare two packages, manifests or revisions",
		Long: `Compare what two packages render, two files of manifests, or one of each. This needs no cluster.
Given only A, compare it with itself, under two sets of values or at two git revisions.
With --revisions, A is a release, and two of its revisions are read from the cluster.

To compare a package with a release, as "helm diff upgrade" does, use "hull plan".`,
		Example: `  # Compare two versions of a package.
  hull diff ./web-v1 ./web-v2
  # Compare the working copy with the main branch, for a pull request.
  hull diff ./web --from-ref main -o markdown
  # Compare two sets of values.
  hull diff ./web --from-values staging.yaml --to-values prod.yaml
  # See what changed from revision 4 of the release web to revision 7.
  hull diff web --revisions 4,7`,
		Annotations: commonFlags("values set from-values to-values from-ref to-ref revisions ignore fail-if detailed-exitcode output"),
		Args:        arguments(1, 2),
		RunE:        func(cmd *cobra.Command, args []string) error { return d.run(cmd.Context(), app, args) },
	}
	flags := cmd.Flags()
	d.valueFlags.register(flags)
	app.registerVersion(flags)
	d.from.register(flags, "from-", "old")
	d.to.register(flags, "to-", "new")
	d.findingFlags.register(flags, app)
	forms := choice[diffreport.Form]{&d.style.Form, diffreport.Forms}
	flags.VarP(forms, "output", "o", outputUsage(forms.words()))
	flags.Func("revisions", "compare these two `numbers` of the release A, as in 4,7", d.parseRevisions)
	flags.Func("key", "match list items by these `fields` (repeatable)", d.reader.Key.Add)
	flags.BoolVar(&d.reader.ByPosition, "by-position", false, "compare lists that have no key index by index")
	flags.BoolVar(&d.reader.Unchanged, "show-unchanged", false, "list equal values too")
	flags.BoolVar(&d.exitZero, "exit-zero", false, "exit with 0 whatever differs")
	flags.Var(choice[string]{&d.preset, []string{"kubectl"}}, "preset", "also ignore status and the fields that the API server maintains")
	flags.Func("ignore", "ignore these `paths` (repeatable)", d.reader.Ignore.Add)
	flags.Func("fail-on", failOnUsage, d.reader.FailOn.Add)
	d.registerRisks(flags)
	d.registerPolicy(flags)
	return cmd
}

func (d *diffFlags) run(ctx context.Context, app *App, args []string) error {
	d.reader.Stdin = app.Stdin
	d.reader.Masker = &app.console.masker
	d.reader.Warn = app.console.warnOf
	d.reader.WholeLists = d.style.Form == diffreport.Patch
	d.style.Color = d.color(app)
	d.style.Unchanged = d.reader.Unchanged
	if d.preset != "" {
		d.reader.Ignore = append(d.reader.Ignore, compare.KubectlNoise...)
	}
	if err := d.readPolicy(app, &drift.Options{}); err != nil {
		return err
	}
	compareSides := d.comparePaths
	if len(d.revisions) > 0 {
		compareSides = d.compareRevisions
	}
	found, review, err := compareSides(ctx, app, args)
	if err != nil {
		return err
	}
	warnings, patternErr := d.reader.Check(found)
	for _, warning := range warnings {
		d.reader.Warn(warning)
	}
	writeErr := report.Diff(app.Stdout, found, d.style, review)
	if err := errors.Join(writeErr, patternErr); err != nil {
		return err
	}
	if d.exitZero {
		return nil
	}
	return worstExit(d.riskExitError(review.Report), d.exitError(comparison{
		differs:       compare.Summarize(found.Sections...).Total() > 0,
		hasFailOn:     len(d.reader.FailOn) > 0,
		matchesFailOn: found.MatchesFailOn(),
	}))
}

// comparePaths compares two packages or files, and reviews the change from one to the other.
func (d *diffFlags) comparePaths(ctx context.Context, app *App, args []string) (found compare.Report, review plan.Preview, err error) {
	d.from.path, d.to.path = args[0], args[len(args)-1]
	sidesDiffer := d.from.hasOwnFlags() || d.to.hasOwnFlags()
	switch {
	case len(args) == 1 && !sidesDiffer:
		return found, review, usagef("name a second package or file, or say how the sides differ with --from-…, --to-… or --revisions")
	case d.from.path == "-" && d.to.path == "-":
		return found, review, usagef("only one side can be standard input")
	}
	defer d.from.removeScratch()
	defer d.to.removeScratch()
	old, err := d.documents(ctx, app, &d.from)
	if err != nil {
		return found, review, err
	}
	current, err := d.documents(ctx, app, &d.to)
	switch {
	case err != nil:
		return found, review, err
	case !d.hasRendered() && d.given():
		return found, review, usagef("values need a package, and both sides are files")
	case !d.hasRendered() && app.spec.Version != "":
		return found, review, usagef("--version needs a package, and both sides are files")
	}
	d.reader.Split = d.hasRendered() && !d.reader.WholeLists
	found.Sections = d.reader.Files(old, current)
	return found, d.review(ctx, app, old, current), nil // The comparison has taught the masker the secrets of a file.
}

// documents returns one side's documents, from the working copy or from a git revision.
func (d *diffFlags) documents(ctx context.Context, app *App, side *diffSide) (*format.File, error) {
	if side.ref == "" {
		return d.documentsAt(ctx, app, side, side.path)
	}
	scratch, err := os.MkdirTemp("", "hull-diff-")
	if err != nil {
		return nil, err
	}
	side.scratch = scratch
	path, err := git.Export(ctx, side.path, side.ref, scratch)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		app.console.Warn(fmt.Sprintf("%s does not exist at %s", side.path, side.ref))
		return &format.File{}, nil
	}
	documents, err := d.documentsAt(ctx, app, side, path)
	if err != nil { // Name the user's path, and not the temporary copy.
		return nil, fmt.Errorf("at %s: %s", side.ref, strings.ReplaceAll(err.Error(), path, side.path))
	}
	return documents, nil
}

func (d *diffFlags) documentsAt(ctx context.Context, app *App, side *diffSide, path string) (*format.File, error) {
	if app.isPackage(path) {
		return d.render(ctx, app, side, path)
	}
	if side.given() {
		return nil, usagef("values need a package, and %s is a file", side.path)
	}
	in, err := d.reader.Read(path)
	if err != nil {
		return nil, err
	}
	return d.reader.Parse(in)
}

// isPackage tells a package from a file of manifests. A path that does not exist counts as a package, unless its
// extension is that of a data format. That decides which of the two errors the user gets.
func (app *App) isPackage(path string) bool {
	info, err := os.Stat(path)
	switch {
	case path == "-":
		return false
	case app.finder.IsRemote(path):
		return true
	case err != nil:
		return format.Of(path) == ""
	}
	return info.IsDir() || archive.HasExtension(path)
}

// render renders one side, and teaches the console's masker the secrets in it.
func (d *diffFlags) render(ctx context.Context, app *App, side *diffSide, path string) (*format.File, error) {
	side.environment = d.environment
	s, err := app.open(ctx, d.release, path, &side.valueFlags)
	if err != nil {
		return nil, err
	}
	if !d.hasRendered() { // Read the shared values once, because they may come from standard input.
		if d.common, err = d.read(app.opener(ctx), s.Grammar()); err != nil {
			return nil, err
		}
	}
	s.values.Overrides = slices.Concat(d.common.Overrides, s.values.Overrides)
	s.values.Profile = cmp.Or(s.values.Profile, d.common.Profile)
	in, err := app.offlineInput(s, source.Input{})
	if err != nil {
		return nil, err
	}
	rendered, err := app.renderForDiff(ctx, s, in, &d.first, d.reader.Masker)
	if err != nil {
		return nil, err
	}
	if !d.hasRendered() { // The second render needs these to tell random values from real changes.
		rendered.Probes = s.Probes(ctx, s.Render, in, rendered)
	}
	side.source, _ = s.Bare().(source.Tunable)
	side.pkg, side.input, side.rendered = s.Package(), in, rendered
	d.release = s.release
	d.first = rendered.Content

	file := fileOf(slices.Concat(rendered.CRDs, rendered.AllObjects()))
	file.Name = path
	return file, nil
}
