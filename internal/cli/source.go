package cli

import (
	"cmp"
	"context"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/source/manifests"
	"hull.dev/hull/internal/source/standin"
)

// openedPackage is the package that a command works on, with its values.
type openedPackage struct {
	source.Source
	release string
	// nameless is set if no release was named, and the package's own name is not valid for one.
	nameless bool
	values   inspect.Values
	env      source.Environment
}

// anyRelease is the name that helm template gives a release that has none.
const anyRelease = "release-name"

// here is the package of a command that names none: the working directory. Unlike a path that
// was given, it is never read as plain manifests, so that a slip cannot install any YAML that lies about.
const here = ""

// releaseAndPackage reads the arguments [RELEASE] [PACKAGE]. A single argument is the package.
func releaseAndPackage(args []string) (name, path string) {
	switch len(args) {
	case 0:
		return "", here
	case 1:
		return "", args[0]
	}
	return args[0], args[1]
}

// namedOnce is releaseAndPackage for a command that can also take the release's name from a flag.
func namedOnce(byFlag string, args []string) (name, path string, err error) {
	name, path = releaseAndPackage(args)
	if name == "" {
		return byFlag, path, nil
	}
	if byFlag != "" && byFlag != name {
		return "", "", usagef("the release is named twice: %s, and %s by a flag", name, byFlag)
	}
	return name, path, nil
}

// open opens a package, reads its values, and adds the stages that the flags ask for.
// If name is empty, the release is named after the package.
func (app *App) open(ctx context.Context, name, path string, flags *valueFlags) (*openedPackage, error) {
	src, err := app.openSource(ctx, path, flags.updateDependencies)
	app.console.clearProgress()
	if err != nil {
		return nil, err
	}
	stages := load.Stages{PostRenderer: textOf(flags.postRenderer), PostRendererArgs: flags.postRendererArgs}
	if stages.PostRenderer == "" && len(stages.PostRendererArgs) > 0 {
		return nil, usagef("--post-renderer-args needs --post-renderer")
	}

	s := &openedPackage{release: cmp.Or(name, src.ReleaseName())}
	s.nameless = name == "" && release.CheckName(s.release) != nil
	if s.values, err = flags.read(app.opener(ctx), src.Grammar()); err != nil {
		return nil, err
	}
	stages.Patches = s.values.Patches != nil && len(*s.values.Patches) > 0
	s.Source = stages.Over(src)
	s.env, err = src.Environment(textOf(flags.environment))
	return s, err
}

// openSource opens the package at a path or an address. For "-" it reads manifests from standard input.
func (app *App) openSource(ctx context.Context, path string, fetchMissing bool) (source.Source, error) {
	if path == "-" {
		return app.manifestsFromStdin()
	}
	spec := app.packageAt(path)
	spec.Subcharts = load.CheckedSubcharts
	if fetchMissing {
		spec.FetchMissing = new(source.Newest)
	}
	return app.finder.Open(ctx, spec)
}

func (app *App) manifestsFromStdin() (source.Source, error) {
	if app.finder.Trust.NeedsSignature() {
		return nil, usagef("standard input has no signature to check")
	}
	stdin, err := app.localFiles("-")
	if err != nil {
		return nil, err
	}
	return manifests.FromText("stdin", stdin.Data)
}

// offlineInput completes in, so that it renders the first revision of a release with no cluster.
func (app *App) offlineInput(s *openedPackage, in source.Input) (source.Input, error) {
	namespace, err := app.chosenNamespace(s.env)
	if s.nameless {
		s.release = anyRelease
	}
	in.Name = s.release
	in.Namespace = cmp.Or(namespace, "default")
	in.Revision = 1
	in.Overrides = s.values.Overrides
	in.Profile = textOf(s.values.Profile)
	in.Environment = textOf(s.values.Environment)
	if s.values.Patches != nil {
		in.Patches = *s.values.Patches
	}
	in.Offline = true
	in.Trusted = true
	in.Decrypt = app.decrypt
	in.AllowEnv = allowEnv()
	in.Switches = s.values.Switches
	return in, cmp.Or(err, release.CheckName(s.release))
}

// renderOffline renders with no cluster. It reuses the random values of like, so that they do not show in a diff against it.
func (app *App) renderOffline(ctx context.Context, s *openedPackage, in source.Input, like *release.Content) (*source.Rendered, error) {
	in.Generated = like.Generated
	rendered, err := s.RenderLike(ctx, s.Render, in, like)
	if err != nil {
		return nil, app.maskRenderError(s, in, err)
	}
	for _, warning := range rendered.Warnings {
		app.console.Warn(warning.Error())
	}
	return rendered, nil
}

// renderForDiff renders one side of a comparison, and teaches the masker its secrets. like is the other side, or empty for the first.
func (app *App) renderForDiff(
	ctx context.Context, s *openedPackage, in source.Input, like *release.Content, m *mask.Masker,
) (*source.Rendered, error) {
	tracer := standin.Tracer{Source: s.Source, Masker: m, Deployed: like}
	rendered, err := tracer.Render(ctx, in, func(ctx context.Context, in source.Input) (*source.Rendered, error) {
		return app.renderOffline(ctx, s, in, like)
	})
	if err != nil {
		return nil, err
	}
	rendered.Teach(m)
	return rendered, nil
}

// maskRenderError masks the secrets in the error of a failed render. A template's error may quote a value, or a piece of one.
func (app *App) maskRenderError(s *openedPackage, in source.Input, err error) error {
	if err == nil {
		return nil
	}
	m := &app.console.masker
	given, _ := s.Grammar().Apply(nil, in.Overrides)
	m.LearnDocuments(given)
	m.LearnPieces(err.Error())
	return m.Error(err)
}
