// Command docgen writes what is generated from the command line's own help.
//
//	docgen reference FILE   the manual's command reference
//	docgen dist DIRECTORY   man pages and shell completions
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"hull.dev/hull/internal/cli"
	"hull.dev/hull/internal/diffcli"
)

//go:generate go run . reference ../../docs/reference/commands.md

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "docgen:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "reference":
		return os.WriteFile(args[1], []byte(reference(cli.Commands())), 0o644)
	case len(args) == 2 && args[0] == "dist":
		return dist(args[1])
	}
	return errors.New("usage: docgen reference FILE | dist DIRECTORY")
}

// dist writes the man pages and the shell completions that go into a release archive.
func dist(dir string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	if err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	hull := cli.Commands()
	datadiff := &cobra.Command{
		Use: "datadiff OLD NEW", Short: "Compare structured data", Long: "```\n" + diffcli.Usage() + "```",
		DisableAutoGenTag: true,
	}
	hull.DisableAutoGenTag = true
	datadiffCompletion := fmt.Appendf(nil, "complete -o default -W '%s' datadiff\n", strings.Join(diffcli.Words(), " "))
	return errors.Join(
		doc.GenManTree(hull, &doc.GenManHeader{Source: "hull"}, man),
		doc.GenManTree(datadiff, &doc.GenManHeader{Source: "hull"}, man),
		hull.GenBashCompletionFileV2(filepath.Join(completions, "hull.bash"), true),
		hull.GenZshCompletionFile(filepath.Join(completions, "_hull")),
		hull.GenFishCompletionFile(filepath.Join(completions, "hull.fish"), true),
		hull.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "hull.ps1")),
		os.WriteFile(filepath.Join(completions, "datadiff.bash"), datadiffCompletion, 0o644),
	)
}
