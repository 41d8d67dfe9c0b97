// Package diffcli is datadiff's command line: it parses the options, calls package compare, and prints.
//
// An option comes from a flag, a DATADIFF_* variable or a .env file, in that order of precedence (options.go).
// Under the name kubectl-datadiff, the same program is a kubectl plugin (kubectl.go).
//
// It links no Kubernetes client and no Helm, because git starts it once for
// each file, and those libraries would slow every start.
package diffcli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diffreport"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/sys/markup"
	"hull.dev/hull/internal/sys/version"
)

// The exit statuses are those of diff, which is what kubectl expects.
const (
	statusSame = iota
	statusDiffers
	statusError
)

// program holds the settings and the outputs of one run.
type program struct {
	settings
	stdout, stderr io.Writer
}

// Main runs the command line, and returns the exit status.
func Main() int {
	p := &program{stdout: os.Stdout, stderr: os.Stderr}
	p.Stdin = os.Stdin
	p.Warn = func(warning error) { p.printError("warning", warning) }
	status, err := p.run(os.Args[1:], startedAsPlugin())
	if err != nil {
		p.printError("error", err)
		return statusError
	}
	return status
}

// printError writes an error or a warning to stderr, with its hint. Each of several joined errors gets its own line.
func (p *program) printError(label string, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok { // Not errors.As, since a wrapped join is one message.
		for _, each := range joined.Unwrap() {
			p.printError(label, each)
		}
		return
	}
	fmt.Fprintf(p.stderr, "%s: %s\n", label, document.Printable(err.Error()))
	if hinted, ok := errors.AsType[*usageError](err); ok {
		fmt.Fprintf(p.stderr, "hint: %s\n", hinted.hint)
	}
}

func (p *program) run(args []string, asPlugin bool) (int, error) {
	line, err := parseArguments(args, asPlugin)
	switch {
	case err != nil:
		return 0, err
	case line.help:
		_, err = io.WriteString(p.stdout, Usage())
		return statusSame, err
	case line.version:
		_, err = fmt.Fprintln(p.stdout, "datadiff", version.String())
		return statusSame, err
	case asPlugin:
		return p.kubectl(line)
	}
	if err := p.load(line.options, fromEnvironment(), fromDotEnv(p.Warn)); err != nil {
		return 0, err
	}
	p.Style.Color = !p.noColor && markup.WantsColor(p.stdout)

	if line.command != "" {
		return statusSame, p.subcommand(line)
	}
	if len(line.operands) != 2 {
		return 0, usagef("two files or two directories are needed, and %d were given", len(line.operands))
	}
	return p.compare(line.operands[0], line.operands[1])
}

func (p *program) compare(old, new string) (int, error) {
	report, err := p.Paths(old, new)
	if err != nil && !report.Directories {
		return 0, err
	}
	// With directories, err names the files that could not be read. The others are still reported.
	warnings, failOnErr := p.Check(report)
	for _, warning := range warnings {
		p.Warn(warning)
	}
	writeErr := diffreport.Write(p.stdout, report, p.Style)
	if err := errors.Join(writeErr, err, failOnErr); err != nil {
		return 0, err
	}
	differs := compare.Summarize(report.Sections...).Total() > 0
	if len(p.FailOn) > 0 {
		differs = report.MatchesFailOn()
	}
	if differs && !p.exitZero {
		return statusDiffers, nil
	}
	return statusSame, nil
}
