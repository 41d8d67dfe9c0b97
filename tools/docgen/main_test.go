package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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

func TestReferenceHasEveryFlagOfEveryCommand(t *testing.T) {
	page := reference(cli.Commands())
	section := func(heading string) string {
		_, rest, _ := strings.Cut(page, "\n## "+heading+"\n")
		text, _, _ := strings.Cut(rest, "\n## ")
		return text
	}
	describes := func(text string, flag *pflag.Flag) bool {
		return strings.Contains(strings.Join(strings.Fields(text), " "), strings.Join(strings.Fields(describe(flag)), " "))
	}
	shared, global := strings.NewReplacer("`", "", "|", "").Replace(section("Shared flags")), section("Global flags")
	for _, cmd := range leavesOf(cli.Commands()) {
		own := section(cmd.CommandPath())
		check := func(flag *pflag.Flag) {
			isShared := strings.Contains(own, "`--"+flag.Name+"`") && describes(shared, flag)
			if !isShared && !describes(own+global, flag) {
				t.Errorf("the reference lacks --%s of %s", flag.Name, cmd.CommandPath())
			}
		}
		cmd.LocalFlags().VisitAll(check)
		cmd.InheritedFlags().VisitAll(check)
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
