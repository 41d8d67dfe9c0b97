package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/hullpkg"
	"hull.dev/hull/internal/source/hullpkg/pack"
)

// addCompletions adds shell completion to a command and all below it. It goes by their usage lines and the names
// of their flags, so a new command needs no code here.
func (app *App) addCompletions(cmd *cobra.Command) {
	cmd.ValidArgsFunction = app.argumentCompletion(cmd)

	profiles := app.namesInPackage((*pack.Package).Profiles)
	for flag, names := range map[string]completer{
		"namespace":    app.namespaceNames,
		"release":      func(ctx context.Context, _ []string) []string { return app.releaseNames(ctx, nil) },
		"profile":      profiles,
		"from-profile": profiles,
		"to-profile":   profiles,
		"env":          app.namesInPackage((*pack.Package).Environments),
	} {
		if cmd.LocalFlags().Lookup(flag) != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag, complete(names))
		}
	}
	for _, sub := range cmd.Commands() {
		app.addCompletions(sub)
	}
}

// argumentCompletion returns nil for a command that takes no existing release. The shell then completes files.
func (app *App) argumentCompletion(cmd *cobra.Command) cobra.CompletionFunc {
	_, operands, _ := strings.Cut(cmd.Use, " ")
	if !strings.Contains(operands, "RELEASE") || cmd.Name() == "install" {
		return nil
	}
	releases := complete(app.releaseNames)
	if !strings.Contains(operands, "PACKAGE") {
		return releases
	}
	// The first argument may be a release or a path, so the shell completes files too.
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		names, _ := releases(cmd, args, typed)
		return names, cobra.ShellCompDirectiveDefault
	}
}

// completer lists the words that may come next. It returns none after an error, because a shell cannot show one.
type completer func(ctx context.Context, args []string) []string

func complete(names completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
		defer cancel()
		return names(ctx, args), cobra.ShellCompDirectiveNoFileComp
	}
}

// releaseNames completes only the first argument.
func (app *App) releaseNames(ctx context.Context, args []string) (names []string) {
	if len(args) > 0 {
		return nil
	}
	c, err := app.connect()
	if err != nil {
		return nil
	}
	heads, _ := c.List(ctx, release.Query{Namespace: c.namespace})
	for _, head := range heads {
		names = append(names, head.Name)
	}
	return names
}

func (app *App) namespaceNames(ctx context.Context, _ []string) (names []string) {
	app.namespace = "" // The user is still typing it, so connect might refuse it.
	if c, err := app.connect(); err == nil {
		namespaces, _ := c.Client.Names(ctx, kube.Namespaces, kube.Query{})
		for _, namespace := range namespaces {
			names = append(names, namespace.Name())
		}
	}
	return names
}

// namesInPackage completes names from the package that the arguments lead to. Only hull packages have any.
func (app *App) namesInPackage(names func(*pack.Package) []string) completer {
	return func(ctx context.Context, args []string) []string {
		_, path := releaseAndPackage(args)
		src, _ := app.finder.Open(ctx, app.packageAt(path))
		if own, ok := src.(hullpkg.Source); ok {
			return names(own.Pack)
		}
		return nil
	}
}
