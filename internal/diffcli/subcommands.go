package diffcli

import (
	"fmt"
	"os"
	"slices"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/format"
)

type subcommand struct {
	operands string
	// counts are the numbers of operands that it takes.
	counts []int
	run    func(p *program, operands []string) error
}

var subcommands = map[string]subcommand{
	"patch":     {"FILE CHANGES", []int{2}, (*program).patch},
	"convert":   {"IN OUT", []int{2}, (*program).convert},
	"normalize": {"FILE", []int{1}, (*program).normalize},
	"git-diff":  {"PATH OLD-FILE OLD-HASH OLD-MODE NEW-FILE NEW-HASH NEW-MODE", []int{1, 7, 9}, (*program).gitDiff},
}

func (p *program) subcommand(line commandLine) error {
	command := subcommands[line.command]
	if !slices.Contains(command.counts, len(line.operands)) {
		return usagef("usage: datadiff %s %s", line.command, command.operands)
	}
	for _, o := range options {
		if line.options[o.name] != nil && !takesOption(line.command, o.name) {
			return usagef("%s does not take --%s", line.command, o.name)
		}
	}
	return command.run(p, line.operands)
}

// takesOption reports whether a subcommand has any use for an option. git-diff compares,
// so it takes all but --fail-on: it must always exit with 0.
func takesOption(command, option string) bool {
	if command == "git-diff" {
		return option != "fail-on"
	}
	return option == "format"
}

func (p *program) parse(path string) (*format.File, error) {
	in, err := p.Read(path)
	if err != nil {
		return nil, err
	}
	file, err := p.Parse(in)
	if err == nil {
		format.Align(file)
	}
	return file, err
}

func (p *program) patch(operands []string) error {
	if operands[0] == "-" && operands[1] == "-" {
		return usagef("only one of FILE and CHANGES can be standard input")
	}
	file, err := p.parse(operands[0])
	if err != nil {
		return err
	}
	p.Format = format.JSON
	report, err := p.parse(operands[1])
	if err != nil {
		return err
	}
	if len(report.Documents) != 1 {
		return fmt.Errorf("%s does not hold one report; make one with --output json", report.Name)
	}
	file.Documents, err = compare.Patch(file.Documents, report.Documents[0])
	if err != nil {
		return err
	}
	if file.Format == format.XML { // The changes may have made an element one of several.
		format.Align(file)
	}
	file.Format = format.JSON
	return p.print(file)
}

func (p *program) print(file *format.File) error {
	text, err := file.Bytes()
	if err == nil {
		_, err = p.stdout.Write(text)
	}
	return err
}

func (p *program) convert(operands []string) error {
	out := &format.File{Name: operands[1], Format: format.Of(operands[1])}
	if out.Format == "" {
		return usagef("the name %s has no known extension; end it in .json, .yaml, .csv, .toml or .xml", out.Name)
	}
	in, err := p.parse(operands[0])
	if err != nil {
		return err
	}
	formulas := 0
	if out.Format.IsTable() && len(in.Documents) == 1 {
		in.Documents[0], formulas = format.Defuse(in.Documents[0])
	}
	// Other formats get only the content of the root element. Converting back names it <root>, so any other name is lost.
	hasOwnRoot := in.Root != "" && in.Root != "root"
	if hasOwnRoot && out.Format != format.XML {
		p.Warn(fmt.Errorf("%s holds what is inside <%s>, without that name", out.Name, in.Root))
	}
	if in.Title != "" {
		p.Warn(fmt.Errorf("%s leaves out the title above the header of %s", out.Name, in.Name))
	}
	text, err := in.Convert(out.Format)
	if err != nil {
		return fmt.Errorf("convert %s: %w", in.Name, err)
	}
	if formulas > 0 {
		p.Warn(fmt.Errorf("%s: added an apostrophe before %d cell(s) that a spreadsheet would run as a formula", out.Name, formulas))
	}
	return os.WriteFile(out.Name, text, 0o666) //nolint:gosec // The umask decides, as for any file that a user writes.
}
