package diffcli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// commandLine is the arguments, sorted out.
type commandLine struct {
	command       string
	operands      []string
	options       layer
	help, version bool
}

type usageError struct {
	message, hint string
}

func (e *usageError) Error() string { return e.message }

func usagef(format string, args ...any) error {
	return &usageError{fmt.Sprintf(format, args...), "see datadiff --help"}
}

// parseArguments is not a flag library's, because those take --key in
// "--fail-on --key name" for a value, and cannot pass on what they do not know.
func parseArguments(args []string, forKubectl bool) (commandLine, error) {
	line := commandLine{options: layer{}}
	for len(args) > 0 {
		// git passes paths as they are, even one that is spelt like an option.
		if line.command == "git-diff" && line.operands == nil && fromGit(args) {
			line.operands = args
			break
		}
		arg := args[0]
		args = args[1:]
		flag, text, hasText := strings.Cut(arg, "=")
		known := slices.IndexFunc(options, func(o option) bool { return "--"+o.name == flag })
		switch {
		case arg == "--":
			line.operands = append(line.operands, args...)
			return line, nil
		case arg == "-h" || arg == "--help":
			line.help = true
		case arg == "-V" || arg == "--version":
			line.version = true
		case known >= 0:
			o := options[known]
			if !hasText && o.operand == "" {
				text, hasText = "true", true
			} else if !hasText && len(args) > 0 {
				text = args[0]
				hasText = true
				args = args[1:]
			}
			if !hasText || strings.HasPrefix(text, "--") {
				return line, missingValue(o)
			}
			line.options[o.name] = append(line.options[o.name], given{text: text, spelling: flag})
		// A last word may be git's unmerged path.
		case strings.HasPrefix(arg, "-") && arg != "-" && !forKubectl && (line.command != "git-diff" || len(args) > 0):
			return line, usagef("unknown option '%s'", flag)
		case !forKubectl && line.command == "" && line.operands == nil && subcommands[arg].run != nil:
			line.command = arg
		default:
			line.operands = append(line.operands, arg)
		}
	}
	return line, nil
}

// fromGit knows git's arguments by the two file modes, of which a missing side has ".".
func fromGit(args []string) bool {
	isMode := func(arg string) bool { return arg == "." || len(arg) == 6 && strings.Trim(arg, "01234567") == "" }
	return (len(args) == 7 || len(args) == 9) && isMode(args[3]) && isMode(args[6])
}

func missingValue(o option) error {
	return &usageError{
		message: fmt.Sprintf("a value is required for '--%s <%s>' but none was supplied", o.name, o.placeholder()),
		hint: "in KUBECTL_EXTERNAL_DIFF, kubectl drops each word " +
			"that has a character other than letters, digits, - and =; set " + o.variable() + " instead",
	}
}

// Words returns the subcommands and the options, for a shell to complete.
func Words() []string {
	words := slices.Sorted(maps.Keys(subcommands))
	for _, o := range options {
		words = append(words, "--"+o.name)
	}
	return words
}

// Usage returns the text of --help.
func Usage() string {
	var lines strings.Builder
	for _, o := range options {
		fmt.Fprintf(&lines, "  %-20s %s\n", "--"+o.name+" "+o.operand, o.help)
	}
	return `Compare the data in JSON, YAML, CSV, TOML or XML files, and name each change by its path.

Usage:
  datadiff OLD NEW              two files (one may be -) or two directories
  datadiff patch FILE CHANGES   apply a report that --output json made
  datadiff convert IN OUT       write IN in the format of OUT's extension
  datadiff normalize FILE       print with sorted keys, for git's textconv
  datadiff git-diff PATH ...    be git's diff.NAME.command
  kubectl datadiff ARGUMENTS    run kubectl diff with datadiff

Options:
` + lines.String() + `  -h, --help           print this
  -V, --version        print the version

Each option is also a variable, such as DATADIFF_FAIL_ON, which .env may set.
The exit status is 0 without changes, 1 with changes, and 2 after an error.

Examples:
  datadiff old.yaml new.yaml --key name --ignore '*.image'
  KUBECTL_EXTERNAL_DIFF=datadiff DATADIFF_PRESET=kubectl kubectl diff -f app.yaml
`
}
