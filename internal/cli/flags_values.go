package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/values"
)

// valueFlags are the flags that choose a package's values.
type valueFlags struct {
	values.Flags
	profile, environment *string
	postRenderer         *string
	patchFiles           []string
	postRendererArgs     []string
	reuse, reset         bool
	// resetThenReuse is Helm's name for what reuse does in hull.
	resetThenReuse     bool
	switches           source.Switches
	updateDependencies bool
}

func (v *valueFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVarP(&v.Files, "values", "f", nil,
		"a `file` or URL of values; - is standard input (repeatable, or with commas between)")
	flags.StringArrayVar(&v.Set, "set", nil, "set values: `key=value`,key2=value2 (repeatable)")
	flags.StringArrayVar(&v.SetString, "set-string", nil, "set a string: `key=text` (repeatable)")
	flags.StringArrayVar(&v.SetFile, "set-file", nil, "set a value to a file's content: `key=file` (repeatable)")
	flags.StringArrayVar(&v.SetJSON, "set-json", nil, "set a value from JSON: `key=json` (repeatable)")
	addOptional(flags, &v.profile, "profile", "use the package's profile of this `name`")
	addOptional(flags, &v.environment, "env", "use the package's environment of this `name`")
	rarely(flags, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&v.SetLiteral, "set-literal", nil, "set a string, with no escapes: `key=text` (repeatable)")
	})
}

func (v *valueFlags) registerSkipSchema(flags *pflag.FlagSet) {
	rarely(flags, func(flags *pflag.FlagSet) {
		flags.BoolVar(&v.switches.SkipSchema, "skip-schema-validation", false, "do not check the values against the package's schema")
	})
}

// registerRendering adds the flags that change how a package renders.
func (v *valueFlags) registerRendering(flags *pflag.FlagSet) {
	v.registerSkipSchema(flags)
	flags.StringArrayVar(&v.patchFiles, "patch", nil, "a `file` of patches, which the release remembers; --patch= drops them (repeatable)")
	rarely(flags, func(flags *pflag.FlagSet) {
		addOptional(flags, &v.postRenderer, "post-renderer", "a `program` that reads the rendered objects and prints those to use")
		flags.StringArrayVar(&v.postRendererArgs, "post-renderer-args", nil, "an `argument` for the post-renderer (repeatable)")
		flags.BoolVar(&v.switches.SkipCRDs, "skip-crds", false, "leave out the CRDs in crds/")
		flags.BoolVar(&v.switches.EnableDNS, "enable-dns", false, "let a chart's getHostByName make DNS lookups")
		flags.BoolVar(&v.updateDependencies, "dependency-update", false, "run hull dependency update first, if a dependency is missing")
	})
}

// registerRecorded adds the flags that say what becomes of a release's recorded overrides.
func (v *valueFlags) registerRecorded(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&v.reuse, "reuse-values", false, "merge -f and --set into the values of the last deploy")
	cmd.Flags().BoolVar(&v.reset, "reset-values", false, "forget the -f and --set values of earlier deploys")
	rarely(cmd.Flags(), func(flags *pflag.FlagSet) {
		flags.BoolVar(&v.resetThenReuse, "reset-then-reuse-values", false, "the same as --reuse-values")
	})
}

// given reports whether any of the flags was given.
func (v *valueFlags) given() bool {
	return anyTrue(
		!v.Empty(), v.profile != nil, v.environment != nil,
		v.reuse, v.reset, v.resetThenReuse,
		v.postRenderer != nil, v.patchFiles != nil, v.switches != source.Switches{}, v.updateDependencies,
	)
}

// read opens the files that the flags name. The grammar says how to read --set, which differs between charts and packages.
func (v *valueFlags) read(open values.Opener, grammar values.Grammar) (inspect.Values, error) {
	overrides, err := grammar.Read(v.Flags, open)
	if err != nil {
		return inspect.Values{}, err
	}
	patches, err := v.readPatches(open)
	// As in Helm, --reset-values wins over --reuse-values.
	// See reuseValues in https://github.com/helm/helm/blob/v4.3.2/pkg/action/upgrade.go.
	reuse := v.reuse || v.resetThenReuse
	return inspect.Values{
		Patches: patches, PostRenderer: v.postRenderer,
		Overrides: overrides, Profile: v.profile, Environment: v.environment, Switches: v.switches,
		Reset: v.reset, Reuse: reuse && !v.reset,
	}, err
}

// readPatches returns nil if --patch was not given, and so the release keeps its recorded patches.
// "--patch=" gives an empty list, which drops them.
func (v *valueFlags) readPatches(open values.Opener) (*[]release.Patch, error) {
	if v.patchFiles == nil {
		return nil, nil
	}
	var patches []release.Patch
	for _, name := range v.patchFiles {
		if name == "" {
			continue
		}
		patch, err := readPatch(open, name)
		if err != nil {
			return nil, fmt.Errorf("--patch: %w", err)
		}
		patches = append(patches, patch)
	}
	return &patches, nil
}

func readPatch(open values.Opener, name string) (release.Patch, error) {
	file, err := open(name)
	if err != nil {
		return release.Patch{}, err
	}
	if file.StandIn != nil {
		return release.Patch{}, fmt.Errorf("%s is encrypted with SOPS; only files of values may be", file.Name)
	}
	text, err := document.Decode(file.Name, file.Data)
	return release.Patch{File: file.Name, Content: string(text)}, err
}

// opener returns a function that reads a local file or an http or https address, and decrypts it if need be.
func (app *App) opener(ctx context.Context) values.Opener {
	return values.Opener(func(name string) (values.Opened, error) {
		if strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://") {
			data, err := app.finder.Get(ctx, name)
			return values.Opened{Data: data, Name: registry.Redacted(name)}, err
		}
		return app.localFiles(name)
	}).Decrypting(ctx, app.decrypt)
}

func textOf(optional *string) string {
	if optional == nil {
		return ""
	}
	return *optional
}
