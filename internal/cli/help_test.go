package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const screenLines, screenColumns = 40, 100

func commandsBelow(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, commandsBelow(sub)...)
	}
	return all
}

// wordsOf returns what a user types after "hull" to reach a command.
func wordsOf(cmd *cobra.Command) []string { return strings.Fields(cmd.CommandPath())[1:] }

func outputOf(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	root := Commands()
	root.SetOut(&out)
	root.SetArgs(args)
	if err := root.Execute(); err != nil {
		t.Fatalf("hull %s: %v", strings.Join(args, " "), err)
	}
	return out.String()
}

func checkWidth(t *testing.T, help string) {
	t.Helper()
	for line := range strings.SplitSeq(help, "\n") {
		if width := utf8.RuneCountInString(line); width > screenColumns {
			t.Errorf("a line has %d columns: %s", width, line)
		}
	}
}

func TestShortHelpFitsAScreen(t *testing.T) {
	root := Commands()
	root.InitDefaultCompletionCmd()
	for _, cmd := range commandsBelow(root) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			for name := range strings.FieldsSeq(cmd.Annotations[commonAnnotation]) {
				if cmd.Flag(name) == nil {
					t.Fatalf("the common flag --%s does not exist", name)
				}
			}
			help := outputOf(t, append(wordsOf(cmd), "--help")...)
			if lines := strings.Count(help, "\n"); lines > screenLines {
				t.Errorf("the help has %d lines:\n%s", lines, help)
			}
			checkWidth(t, help)
			if cmd.Short == "" || !strings.HasPrefix(help, Purpose(cmd)) {
				t.Errorf("the help does not start with a purpose:\n%s", help)
			}
			if fullHelp := strings.Join(append([]string{"hull", "help"}, wordsOf(cmd)...), " "); !strings.HasSuffix(help, fullHelp+"\n") {
				t.Errorf("the help does not end with %q:\n%s", fullHelp, help)
			}
		})
	}
}

func TestRootHelpNamesEveryCommand(t *testing.T) {
	_, lists, _ := strings.Cut(outputOf(t, "--help"), "Common commands:")
	for _, cmd := range Commands().Commands() {
		if !regexp.MustCompile(`(?m)(^  |:  +|, )` + cmd.Name() + `(  |,|$)`).MatchString(lists) {
			t.Errorf("hull --help lacks %s", cmd.Name())
		}
	}
}

func TestFullHelpAndCompletionHaveEveryFlag(t *testing.T) {
	for _, cmd := range commandsBelow(Commands()) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			help := outputOf(t, append([]string{"help"}, wordsOf(cmd)...)...)
			checkWidth(t, help)
			completions := "\n" + outputOf(t, slices.Concat([]string{cobra.ShellCompRequestCmd}, wordsOf(cmd), []string{"--"})...)
			// While a required flag is missing, cobra completes that flag alone.
			if cmd.Name() == "apply" && cmd.Parent() == cmd.Root() {
				completions += outputOf(t, cobra.ShellCompRequestCmd, "apply", "--plan=web.plan", "--")
			}
			check := func(flag *pflag.Flag) {
				listed := regexp.MustCompile(`(?m)^  (-\w, |    )--`+flag.Name+` `).FindAllString(help, -1)
				if len(listed) != 1 {
					t.Errorf("the full help lists --%s %d times", flag.Name, len(listed))
				}
				if !strings.Contains(completions, "\n--"+flag.Name+"\t") {
					t.Errorf("completion lacks --%s", flag.Name)
				}
			}
			cmd.LocalFlags().VisitAll(check)
			cmd.InheritedFlags().VisitAll(check)
		})
	}
}

func TestEveryCommandHasTwoExamplesThatParse(t *testing.T) {
	for _, cmd := range commandsBelow(Commands()) {
		own := 0
		for line := range strings.Lines(cmd.Example) {
			args, found := hullArguments(line)
			if !found {
				continue
			}
			called, err := parse(args)
			if err != nil {
				t.Errorf("%s: %v", strings.TrimSpace(line), err)
			} else if strings.HasPrefix(called.CommandPath()+" ", cmd.CommandPath()+" ") {
				own++
			}
		}
		if own < 2 {
			t.Errorf("%s has %d example(s) of its own", cmd.CommandPath(), own)
		}
	}
}

var (
	hullCall  = regexp.MustCompile(`^  (?:[^#]*\| )?hull ([^|<>\n]*)`)
	shellWord = regexp.MustCompile(`'[^']*'|\S+`)
)

// hullArguments returns the arguments that a line of an example gives to hull, up to a pipe or a redirection.
func hullArguments(line string) (args []string, found bool) {
	call := hullCall.FindStringSubmatch(line)
	if call == nil {
		return nil, false
	}
	for _, word := range shellWord.FindAllString(call[1], -1) {
		args = append(args, strings.Trim(word, "'"))
	}
	return args, true
}

// parse checks a command line as a run would, but does not run the command.
func parse(args []string) (*cobra.Command, error) {
	root := Commands()
	for _, cmd := range commandsBelow(root) {
		if !cmd.HasSubCommands() {
			cmd.RunE = func(*cobra.Command, []string) error { return nil }
		}
	}
	root.PersistentPreRunE = nil // It reads files and variables.
	root.SetArgs(joinOptionalValues(args))
	return root.ExecuteC()
}
