package cli

import (
	"github.com/spf13/pflag"
)

// This file is about the flags and commands of helmfile's that a pipeline may bring along to hull stack.

// alwaysInStack has, by subcommand, helmfile's flags that ask for what hull always does.
var alwaysInStack = map[string]map[string]string{
	"apply":    {"skip-needs": needsAreSkipped, "suppress-secrets": secretsAreMasked, "skip-diff-on-install": "apply prints no diff"},
	"sync":     {"skip-needs": needsAreSkipped},
	"plan":     {"skip-needs": needsAreSkipped, "suppress-secrets": secretsAreMasked},
	"template": {"skip-needs": needsAreSkipped},
	"list":     {"skip-charts": "list opens no chart"},
}

const (
	needsAreSkipped  = "needs are selected only with --include-needs"
	secretsAreMasked = "secrets are masked unless you pass --show-secrets"
)

func addHelmfileDefaults(flags *pflag.FlagSet, command string) {
	rarely(flags, func(flags *pflag.FlagSet) {
		for name, always := range alwaysInStack[command] {
			addAlways(flags, name, always)
		}
	})
}

const (
	setInFile = "put it into the release in the helmfile, or pass --state-values-set to a template there"
	noLevels  = "hull prints results to standard output, and progress to standard error; drop it"
	noProgram = "hull runs no Helm, plugin or kustomize; drop it"
)

// helmfileOnly says what to type in place of the flags of helmfile's that hull stack does not take.
var helmfileOnly = map[string]string{
	"args": setInFile, "set": setInFile, "values": setInFile, "chart": setInFile, "c": setInFile, "post-renderer": setInFile,
	"quiet": noLevels, "q": noLevels, "log-level": noLevels, "enable-live-output": noLevels,
	"helm-binary": noProgram, "b": noProgram, "kustomize-binary": noProgram, "k": noProgram, "diff-args": noProgram,
	"context":  "hull stack plan shows only the fields that change; drop it",
	"validate": "hull stack plan has the server check the objects",
}

// helmfileCommands says what to type in place of the commands of helmfile's that hull stack lacks.
var helmfileCommands = map[string]string{
	"stack repos": "every run reads the helmfile's repositories; drop it",
	"stack init":  "hull needs no plugin; drop it",
	"stack lint":  "hull stack plan has the server check every release, and hull lint checks one chart",
	"stack test":  "hull test runs the tests of one release",
}
