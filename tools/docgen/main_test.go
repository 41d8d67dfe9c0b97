package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/cli"
)

func TestReferenceIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	if string(page) != reference(cli.Commands()) {
		t.Error("docs/reference/commands.md is out of date; run go generate ./tools/docgen")
	}
}

func TestEveryCommandHasAnExampleAndAManPage(t *testing.T) {
	dir := t.TempDir()
	if err := dist(dir); err != nil {
		t.Fatal(err)
	}
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		if _, err := os.Stat(filepath.Join(dir, "man", strings.ReplaceAll(cmd.CommandPath(), " ", "-")+".1")); err != nil {
			t.Error(err)
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(cli.Commands())
}
