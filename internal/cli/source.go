package cli

import (
	"cmp"
	"context"

	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/source/manifests"
	"hull.dev/hull/internal/source/patch"
)

// subject is the package that a command works on, with its values.
type subject struct {
	source.Source
	release string
	// nameless says that no name was given, and that the package's own cannot name a release.
	nameless bool
	values   inspect.Values
	env      source.Environment
}

// anyRelease is Helm's name for the release of a render that needs none.
const anyRelease = "release-name"

// here is the package of a command that names none. Unlike a path that was given, it is never taken for plain manifests.
const here = ""

// releaseAndPackage reads the arguments [RELEASE] [PACKAGE]. A lone one is the package.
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
	if name != "" && byFlag != "" && name != byFlag {
		return "", "", usagef("the release is named twice: %s, and %s by a flag", name, byFlag)
	}
	return cmp.Or(name, byFlag), path, nil
}

// open loads a package and reads the files of its values. An empty name is the package's own.
func (app *App) open(ctx context.Context, name, path string, flags *valueFlags) (*subject, error) {
	src, err := app.load(ctx, path)
	if err == nil && flags.updateDependencies && load.LacksDependency(src) {
		if err = app.finder.Resolve(ctx, cmp.Or(path, "."), source.Newest); err == nil {
			src, err = app.finder.Open(ctx, app.packageAt(path))
		}
	}
	app.console.settle()
	if err != nil {
		return nil, err
	}
	if program := textOf(flags.postRenderer); program != "" {
		src = load.PostRendered(src, program, flags.postRendererArgs)
	} else if len(flags.postRendererArgs) > 0 {
		return nil, usagef("--post-renderer-args needs --post-renderer")
	}
	s := &subject{Source: src, release: cmp.Or(name, src.ReleaseName())}
	s.nameless = name == "" && release.CheckName(s.release) != nil
	if s.values, err = flags.read(app.opener(ctx), src.Grammar()); err != nil {
		return nil, err
	}
	if s.values.Patches != nil && len(*s.values.Patches) > 0 {
		s.Source = patch.Over(src)
	}
	s.env, err = src.Environment(textOf(flags.environment))
	return s, err
}

// load reads a package, or manifests from standard input for "-".
func (app *App) load(ctx context.Context, path string) (source.Source, error) {
	if path != "-" {
		return app.finder.Open(ctx, app.packageAt(path))
	}
	if app.finder.Trust.Asks() {
		return nil, usagef("standard input has no signature to check")
	}
	stdin, err := app.localFiles(path)
	if err != nil {
		return nil, err
	}
	return manifests.FromText("stdin", stdin.Data)
}

// offlineInput completes in for the first revision of a release, with no cluster.
func (app *App) offlineInput(s *subject, in source.Input) (source.Input, error) {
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

// renderOffline renders with no cluster. The random values are those of like, where that has them.
func (app *App) renderOffline(ctx context.Context, s *subject, in source.Input, like *release.Content) (*source.Rendered, error) {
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

// maskRenderError hides the values of a render that has failed, and what its templates may have cut from them.
func (app *App) maskRenderError(s *subject, in source.Input, err error) error {
	if err == nil {
		return nil
	}
	m := &app.console.masker
	given, _ := s.Grammar().Apply(nil, in.Overrides)
	m.LearnDocuments(given)
	m.LearnPieces(err.Error())
	return m.Error(err)
}
