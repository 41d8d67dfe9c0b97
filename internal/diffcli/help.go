package diffcli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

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
