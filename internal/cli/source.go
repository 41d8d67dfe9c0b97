package cli

import (
	"cmp"
	"context"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/pack"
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
func (app *App) open(_ context.Context, name, path string, flags *valueFlags) (*subject, error) {
	src, err := source.Open(path)
	if err != nil {
		return nil, err
	}
	if flags.postRenderer != "" {
		src = source.PostRendered(src, flags.postRenderer, flags.postRendererArgs)
	} else if len(flags.postRendererArgs) > 0 {
		return nil, usagef("--post-renderer-args needs --post-renderer")
	}
	s := &subject{Source: src, release: cmp.Or(name, src.ReleaseName())}
	if s.values, err = flags.read(app.Stdin); err != nil {
		return nil, err
	}
	s.env, err = src.Environment(textOf(flags.environment))
	return s, err
}
