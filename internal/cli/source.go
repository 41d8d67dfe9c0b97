package cli

import (
	"cmp"
	"context"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/pack"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// subject is the package that a command works on, with its values.
type subject struct {
	source.Source
	release string
	values  deploy.Values
	env     pack.Environment
}

// releaseAndPackage reads the arguments [RELEASE] [PACKAGE]. A lone one is the package.
func releaseAndPackage(args []string) (name, path string) {
	switch len(args) {
	case 0:
		return "", "."
	case 1:
		return "", args[0]
	}
	return args[0], args[1]
}

// open loads a package and reads the files of its values. An empty name is the package's own.
func (app *App) open(ctx context.Context, name, path string, flags *valueFlags) (*subject, error) {
	src, err := app.finder.Open(ctx, path, app.version)
	app.console.settle()
	if err != nil {
		return nil, err
	}
	if flags.postRenderer != "" {
		src = source.PostRendered(src, flags.postRenderer, flags.postRendererArgs)
	} else if len(flags.postRendererArgs) > 0 {
		return nil, usagef("--post-renderer-args needs --post-renderer")
	}
	s := &subject{Source: src, release: cmp.Or(name, src.ReleaseName())}
	if s.values, err = flags.read(app.Stdin, src.Package().Chart); err != nil {
		return nil, err
	}
	s.env, err = src.Environment(textOf(flags.environment))
	return s, err
}

// offlineInput completes in for the first revision of a release, with no cluster.
func (app *App) offlineInput(s *subject, in source.Input) (source.Input, error) {
	namespace, err := app.chosenNamespace(s.env)
	in.Name, in.Namespace, in.Revision = s.release, cmp.Or(namespace, "default"), 1
	in.Overrides, in.Profile, in.Environment = s.values.Overrides, textOf(s.values.Profile), textOf(s.values.Environment)
	in.Offline, in.Trusted, in.AllowEnv = true, true, allowEnv()
	return in, cmp.Or(err, release.CheckName(s.release))
}
