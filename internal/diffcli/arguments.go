package diffcli

import (
	"fmt"
	"slices"
	"strings"
)

// commandLine is the parsed arguments.
type commandLine struct {
	command       string
	operands      []string
	options       layer
	help, version bool
}

// usageError is a mistake in the arguments. Its hint is printed on a line of its own.
type usageError struct {
	message, hint string
}

func (e *usageError) Error() string { return e.message }

func usagef(format string, args ...any) error {
	return &usageError{fmt.Sprintf(format, args...), "see datadiff --help"}
}

// parseArguments does not use a flag library, because those take --key in "--fail-on --key name" for a value.
// That happens whenever kubectl drops a word: see missingValue. They also cannot pass unknown
// options on, which forKubectl asks for: all that is not datadiff's then becomes an operand for kubectl diff.
func parseArguments(args []string, forKubectl bool) (commandLine, error) {
	line := commandLine{options: layer{}}
	for len(args) > 0 {
		// git passes paths as they are, even one that is spelt like an option.
		isGitDiff := line.command == "git-diff"
		atGitOperands := isGitDiff && line.operands == nil
		if atGitOperands && fromGit(args) {
			line.operands = args
			break
		}
		arg := args[0]
		args = args[1:]
		flag, _, _ := strings.Cut(arg, "=")
		known := slices.IndexFunc(options, func(o option) bool { return "--"+o.name == flag })
		looksLikeOption := strings.HasPrefix(arg, "-") && arg != "-"
		mayBeUnmergedPath := isGitDiff && len(args) == 0 // For an unmerged file, git passes its path alone.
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
			text, rest, err := o.takeValue(arg, args)
			if err != nil {
				return line, err
			}
			args = rest
			line.options[o.name] = append(line.options[o.name], given{text: text, spelling: flag})
		case forKubectl:
			line.operands = append(line.operands, arg)
		case looksLikeOption && !mayBeUnmergedPath:
			return line, usagef("unknown option '%s'", flag)
		case line.hasNoWords() && subcommands[arg].run != nil:
			line.command = arg
		default:
			line.operands = append(line.operands, arg)
		}
	}
	return line, nil
}

// hasNoWords reports whether only options have been read so far.
func (line commandLine) hasNoWords() bool { return line.command == "" && line.operands == nil }

// takeValue returns the value of the option arg, from behind its = or from the following arguments, and the arguments that remain.
func (o option) takeValue(arg string, following []string) (text string, rest []string, err error) {
	_, text, hasText := strings.Cut(arg, "=")
	rest = following
	switch {
	case hasText:
	case o.operand == "":
		text = "true"
	case len(following) > 0:
		text, rest = following[0], following[1:]
	default:
		return "", nil, missingValue(o)
	}
	if strings.HasPrefix(text, "--") {
		return "", nil, missingValue(o)
	}
	return text, rest, nil
}

// missingValue hints at the usual cause: kubectl silently drops most punctuated words from KUBECTL_EXTERNAL_DIFF.
// See https://github.com/kubernetes/kubectl/blob/v0.34.0/pkg/cmd/diff/diff.go#L197.
func missingValue(o option) error {
	return &usageError{
		message: fmt.Sprintf("a value is required for '--%s <%s>' but none was supplied", o.name, o.placeholder()),
		hint: "in KUBECTL_EXTERNAL_DIFF, kubectl drops each word " +
			"that has a character other than letters, digits, - and =; set " + o.variable() + " instead",
	}
}
