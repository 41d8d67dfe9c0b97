package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/cli"
)

const introduction = "# Commands\n\n" +
	"`hull COMMAND --help` prints a command's common flags, and `hull help COMMAND` prints them all. " +
	"This page is generated from the same texts by `make generate`.\n\n" +
	"Flags that several commands have are described once, under [Shared flags](#shared-flags). " +
	"Every command also takes the [global flags](#global-flags).\n"

// reference returns the manual's page of commands.
func reference(root *cobra.Command) string {
	commands := leavesOf(root)
	shared := findSharedFlags(commands)

	var out strings.Builder
	out.WriteString(introduction)
	for _, cmd := range commands {
		writeCommand(&out, cmd, shared)
	}
	writeSharedFlags(&out, shared)
	global := cli.GroupFlags(root)
	fmt.Fprintf(&out, "\n## Global flags\n\n```text\n%s```\n", cli.FlagUsages(slices.Concat(global.Common, global.Global)))
	return out.String()
}

func writeCommand(out *strings.Builder, cmd *cobra.Command, shared sharedFlags) {
	var own []*pflag.Flag
	var sharedNames []string
	for _, flag := range flagsOf(cmd) {
		if shared.has(flag) {
			sharedNames = append(sharedNames, "`--"+flag.Name+"`")
		} else {
			own = append(own, flag)
		}
	}

	fmt.Fprintf(out, "\n## %s\n\n%s\n", cmd.CommandPath(), cli.Purpose(cmd))
	if len(cmd.Aliases) > 0 {
		fmt.Fprintf(out, "\nAliases: `%s`\n", strings.Join(cmd.Aliases, "`, `"))
	}
	fmt.Fprintf(out, "\n```text\n%s\n\n%s\n", cmd.UseLine(), cmd.Example)
	if len(own) > 0 {
		out.WriteString("\n" + cli.FlagUsages(own))
	}
	out.WriteString("```\n")
	if len(sharedNames) > 0 {
		fmt.Fprintf(out, "\n[Shared](#shared-flags): %s\n", strings.Join(sharedNames, ", "))
	}
}

// writeSharedFlags writes a table, because one pflag.FlagSet cannot hold two flags with the same shorthand.
func writeSharedFlags(out *strings.Builder, shared sharedFlags) {
	out.WriteString("\n## Shared flags\n\nEach command above names the ones that it takes.\n\n| Flag | What it does |\n|---|---|\n")
	for _, name := range slices.Sorted(maps.Keys(shared)) {
		spelling, meaning, _ := strings.Cut(strings.TrimSpace(describe(shared[name])), "   ")
		fmt.Fprintf(out, "| `%s` | %s |\n", spelling, strings.Join(strings.Fields(meaning), " "))
	}
}

// leavesOf returns the commands that do something, and leaves out those that only hold others.
func leavesOf(cmd *cobra.Command) []*cobra.Command {
	if !cmd.HasSubCommands() {
		return []*cobra.Command{cmd}
	}
	var leaves []*cobra.Command
	for _, sub := range cmd.Commands() {
		leaves = append(leaves, leavesOf(sub)...)
	}
	return leaves
}

// flagsOf returns a command's flags in the order of its help, without the global ones.
func flagsOf(cmd *cobra.Command) []*pflag.Flag {
	groups := cli.GroupFlags(cmd)
	return slices.DeleteFunc(slices.Concat(groups.Common, groups.More, groups.Rare), func(flag *pflag.Flag) bool {
		return flag == cmd.Root().PersistentFlags().Lookup(flag.Name)
	})
}

// sharedFlags has the flags that the page describes only once, by name.
type sharedFlags map[string]*pflag.Flag

// has compares descriptions too, because a name such as --timeout means different things to different commands.
func (s sharedFlags) has(flag *pflag.Flag) bool {
	other, found := s[flag.Name]
	return found && describe(other) == describe(flag)
}

// findSharedFlags picks the most frequent description of each flag, provided that enough commands have it.
func findSharedFlags(commands []*cobra.Command) sharedFlags {
	const leastCommands = 3
	shared := sharedFlags{}
	counts := map[string]int{} // by description
	for _, cmd := range commands {
		for _, flag := range flagsOf(cmd) {
			description := describe(flag)
			counts[description]++
			if counts[description] < leastCommands {
				continue
			}
			if best, found := shared[flag.Name]; !found || counts[description] > counts[describe(best)] {
				shared[flag.Name] = flag
			}
		}
	}
	return shared
}

func describe(flag *pflag.Flag) string { return cli.FlagUsages([]*pflag.Flag{flag}) }
