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

// addCompletions goes by each command's usage line and flags, so a new command has them too.
func (app *App) addCompletions(cmd *cobra.Command) {
	if _, operands, _ := strings.Cut(cmd.Use, " "); strings.HasPrefix(operands, "RELEASE") || operands == "[RELEASE]" {
		cmd.ValidArgsFunction = complete(app.releaseNames)
	} else if strings.Contains(operands, "RELEASE") && cmd.Name() != "install" {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			names, _ := complete(app.releaseNames)(cmd, args, typed)
			return names, cobra.ShellCompDirectiveDefault
		}
	}
	profiles := app.ofPackage((*pack.Package).Profiles)
	environments := app.ofPackage((*pack.Package).Environments)
	for flag, names := range map[string]completer{
		"namespace": app.namespaceNames, "release": func(ctx context.Context, _ []string) []string { return app.releaseNames(ctx, nil) },
		"profile": profiles, "from-profile": profiles, "to-profile": profiles, "env": environments,
	} {
		if cmd.LocalFlags().Lookup(flag) != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag, complete(names))
		}
	}
	for _, sub := range cmd.Commands() {
		app.addCompletions(sub)
	}
}

// completer returns nothing if anything goes wrong: a shell has no place for an error.
type completer func(ctx context.Context, args []string) []string

func complete(names completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
		defer cancel()
		return names(ctx, args), cobra.ShellCompDirectiveNoFileComp
	}
}

func (app *App) releaseNames(ctx context.Context, args []string) (names []string) {
	if c, err := app.connect(); err == nil && len(args) == 0 {
		heads, _ := c.List(ctx, release.Query{Namespace: c.namespace})
		for _, head := range heads {
			names = append(names, head.Name)
		}
	}
	return names
}

func (app *App) namespaceNames(ctx context.Context, _ []string) (names []string) {
	app.namespace = "" // It is only half typed.
	if c, err := app.connect(); err == nil {
		namespaces, _ := c.Client.Names(ctx, kube.Namespaces, kube.Query{})
		for _, namespace := range namespaces {
			names = append(names, namespace.Name())
		}
	}
	return names
}

func (app *App) ofPackage(names func(*pack.Package) []string) completer {
	return func(ctx context.Context, args []string) []string {
		_, path := releaseAndPackage(args)
		src, _ := app.finder.Open(ctx, app.packageAt(path))
		if own, ok := src.(hullpkg.Source); ok {
			return names(own.Pack)
		}
		return nil
	}
}
