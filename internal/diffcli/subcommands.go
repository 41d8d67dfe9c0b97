package diffcli

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diffreport"
	"hull.dev/hull/internal/data/document"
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
		if line.options[o.name] != nil && o.name != "format" && (line.command != "git-diff" || o.name == "fail-on") {
			return usagef("%s does not take --%s", line.command, o.name)
		}
	}
	return command.run(p, line.operands)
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
	if file.Documents, err = compare.Patch(file.Documents, report.Documents[0]); err != nil {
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
		return usagef("the name %s tells no format; end it in .json, .yaml, .csv, .toml or .xml", out.Name)
	}
	in, err := p.parse(operands[0])
	if err != nil {
		return err
	}
	formulas := 0
	if out.Format.IsTable() && len(in.Documents) == 1 {
		in.Documents[0], formulas = format.Defuse(in.Documents[0])
	}
	// Elsewhere a document is what the root element holds, and XML is written with <root> around it.
	if in.Format == format.XML && out.Format != format.XML && len(in.Documents) == 1 && in.Root != "root" {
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
		p.Warn(fmt.Errorf("%s: an apostrophe now stands before %d cell(s) that a spreadsheet would run as a formula", out.Name, formulas))
	}
	return os.WriteFile(out.Name, text, 0o666) //nolint:gosec // The umask decides, as for any file that a user writes.
}

// normalize copies what it cannot read, so that git still has something to compare.
func (p *program) normalize(operands []string) error {
	in, err := p.Read(operands[0])
	if err != nil {
		return err
	}
	if known := cmp.Or(p.Format, format.Of(in.Name)); known != "" {
		if file, err := p.Parse(in); err == nil && p.print(file) == nil {
			return nil
		}
	}
	_, err = p.stdout.Write(in.Data)
	return err
}

// gitDiff fails only if it cannot print: any other status would stop git at this file.
func (p *program) gitDiff(operands []string) error {
	oldPath, newPath, heading := operands[0], operands[0], operands[0]
	if len(operands) == 9 && operands[7] != oldPath {
		newPath = operands[7]
		heading = oldPath + " → " + operands[7]
	}
	if _, err := fmt.Fprintln(p.stdout, document.Printable(heading)); err != nil {
		return err
	}
	reason := "the path is unmerged"
	if len(operands) > 1 {
		err := p.compareBlobs([2]string{oldPath, newPath}, [2]string{operands[1], operands[4]})
		if err == nil {
			return nil
		}
		reason = err.Error()
	}
	_, err := fmt.Fprintf(p.stdout, "  not compared: %s\n  see its lines with: git diff --no-ext-diff\n", document.Printable(reason))
	return err
}

func (p *program) compareBlobs(paths, blobs [2]string) (err error) {
	if cmp.Or(p.Format, format.Of(paths[0]), format.Of(paths[1])) == "" {
		return fmt.Errorf("the name %s tells no format", paths[1])
	}
	var inputs [2]compare.Input
	for side, blob := range blobs {
		if blob != "/dev/null" { // git says so on Windows too.
			if inputs[side], err = p.Read(blob); err != nil {
				return err
			}
		}
		inputs[side].Name = paths[side]
	}
	sections, err := p.Inputs(inputs[0], inputs[1])
	if err != nil {
		return err
	}
	for _, section := range sections {
		for _, warning := range section.Warnings {
			p.Warn(warning)
		}
	}
	return diffreport.Write(p.stdout, compare.Report{Sections: sections}, p.Style)
}
