// Package diffcli is datadiff's command line.
//
// It links no Kubernetes client and no Helm: git and kubectl start it once for
// each file or each diff, so it has to start at once.
package diffcli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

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

// program is one run.
type program struct {
	settings
	stdout, stderr io.Writer
}

// Main runs the command line, and returns the exit status.
func Main() int {
	p := &program{stdout: os.Stdout, stderr: os.Stderr}
	p.Stdin = os.Stdin
	p.Warn = func(warning error) { p.tell("warning", warning) }
	status, err := p.run(os.Args[1:], strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == pluginName && os.Getenv(underKubectl) == "")
	if err != nil {
		p.tell("error", err)
		return statusError
	}
	return status
}

func (p *program) tell(label string, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok { // Only a join at the top is a list of errors.
		for _, each := range joined.Unwrap() {
			p.tell(label, each)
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
	warnings, misspelt := p.Check(report)
	for _, warning := range warnings {
		p.Warn(warning)
	}
	if err := errors.Join(diffreport.Write(p.stdout, report, p.Style), err, misspelt); err != nil {
		return 0, err
	}
	differs := compare.Summarize(report.Sections...).Total() > 0
	if len(p.FailOn) > 0 {
		differs = report.Gated()
	}
	if differs && !p.exitZero {
		return statusDiffers, nil
	}
	return statusSame, nil
}
