package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Each command has two forms of help. "hull COMMAND --help" fits one screen, because it lists only the common flags.
// "hull help COMMAND" has the same text, and every flag.

// helpWidth is the column at which the descriptions of flags wrap.
const helpWidth = 100

// commonCommands are the commands that "hull --help" describes. It only names the others, so that it fits a screen.
var commonCommands = []string{"drift", "watch", "reconcile", "plan", "outdated", "install", "upgrade", "rollback", "list", "adopt", "stack"}

// setHelp replaces cobra's help for the whole command tree.
func setHelp(root *cobra.Command) {
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		if ranHelpCommand(root) {
			writeFullHelp(cmd.OutOrStdout(), cmd)
		} else {
			writeShortHelp(cmd.OutOrStdout(), cmd)
		}
	})
	// cobra prints the usage after "hull help" with an unknown command.
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		writeShortHelp(cmd.OutOrStderr(), cmd)
		return nil
	})
}

// ranHelpCommand tells "hull help COMMAND" from "hull COMMAND --help". cobra calls the same function for both.
func ranHelpCommand(root *cobra.Command) bool {
	return slices.ContainsFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.CalledAs() == "help" })
}

func writeShortHelp(w io.Writer, cmd *cobra.Command) {
	writeIntroduction(w, cmd)
	if cmd.HasParent() {
		writeSection(w, "Commands", describeCommands(cmd.Commands()))
	} else {
		writeCommandOverview(w, cmd)
	}
	writeSection(w, "Common flags", FlagUsages(GroupFlags(cmd).Common))

	fmt.Fprintln(w)
	if cmd.HasSubCommands() {
		fmt.Fprintf(w, "Help on a command: %s COMMAND --help\n", cmd.CommandPath())
	}
	if cmd.HasParent() {
		fmt.Fprintf(w, "All flags: hull help %s\n", strings.TrimPrefix(cmd.CommandPath(), "hull "))
	} else {
		fmt.Fprintln(w, "All commands and flags: hull help")
	}
}

func writeFullHelp(w io.Writer, cmd *cobra.Command) {
	writeIntroduction(w, cmd)
	for _, group := range commandGroups(cmd) {
		writeSection(w, group.title, describeCommands(group.commands))
	}
	flags := GroupFlags(cmd)
	writeSection(w, "Common flags", FlagUsages(flags.Common))
	writeSection(w, "More flags", FlagUsages(flags.More))
	writeSection(w, "Rarely needed flags", FlagUsages(flags.Rare))
	writeSection(w, "Global flags", FlagUsages(flags.Global))
}

// Purpose returns the text with which a command's help starts.
func Purpose(cmd *cobra.Command) string {
	return strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+"."))
}

func writeIntroduction(w io.Writer, cmd *cobra.Command) {
	usage := cmd.UseLine()
	if cmd.HasSubCommands() {
		usage = cmd.CommandPath() + " COMMAND [flags]"
	}
	fmt.Fprintf(w, "%s\n\nUsage: %s\n", Purpose(cmd), usage)
	if len(cmd.Aliases) > 0 {
		fmt.Fprintf(w, "Aliases: %s\n", strings.Join(cmd.Aliases, ", "))
	}
	writeSection(w, "Examples", cmd.Example)
}

// writeCommandOverview describes the common commands, and names the others with one line for each group.
func writeCommandOverview(w io.Writer, root *cobra.Command) {
	var common []*cobra.Command
	for _, name := range commonCommands {
		cmd, _, _ := root.Find([]string{name})
		common = append(common, cmd)
	}
	writeSection(w, "Common commands", describeCommands(common))

	var others strings.Builder
	for _, group := range commandGroups(root) {
		var names []string
		for _, cmd := range group.commands {
			if !slices.Contains(common, cmd) {
				names = append(names, cmd.Name())
			}
		}
		if len(names) > 0 {
			fmt.Fprintf(&others, "  %-19s %s\n", group.title+":", strings.Join(names, ", "))
		}
	}
	writeSection(w, "More commands", others.String())
}

// commandGroup is a list of subcommands under one title.
type commandGroup struct {
	title    string
	commands []*cobra.Command
}

// commandGroups sorts a command's subcommands into its groups. Those that are in no group come last.
func commandGroups(parent *cobra.Command) []commandGroup {
	byID := map[string][]*cobra.Command{}
	for _, cmd := range parent.Commands() {
		if !cmd.Hidden {
			byID[cmd.GroupID] = append(byID[cmd.GroupID], cmd)
		}
	}
	var groups []commandGroup
	for _, group := range parent.Groups() {
		groups = append(groups, commandGroup{group.Title, byID[group.ID]})
	}
	if len(groups) == 0 {
		return []commandGroup{{"Commands", byID[""]}}
	}
	return append(groups, commandGroup{"Other", byID[""]})
}

func describeCommands(commands []*cobra.Command) string {
	var out strings.Builder
	for _, cmd := range commands {
		fmt.Fprintf(&out, "  %-*s  %s\n", cmd.NamePadding(), cmd.Name(), cmd.Short)
	}
	return out.String()
}

// writeSection writes nothing for an empty body.
func writeSection(w io.Writer, title, body string) {
	if body != "" {
		fmt.Fprintf(w, "\n%s:\n%s\n", title, strings.TrimRight(body, "\n"))
	}
}
