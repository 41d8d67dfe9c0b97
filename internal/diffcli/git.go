package diffcli

import (
	"cmp"
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diffreport"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/format"
)

// normalize prints a file in the fixed layout. It copies one that it cannot parse, so that git still has something to compare.
func (p *program) normalize(operands []string) error {
	in, err := p.Read(operands[0])
	if err != nil {
		return err
	}
	_, err = p.stdout.Write(p.normalized(in))
	return err
}

func (p *program) normalized(in compare.Input) []byte {
	if cmp.Or(p.Format, format.Of(in.Name)) == "" {
		return in.Data
	}
	file, err := p.Parse(in)
	if err != nil {
		return in.Data
	}
	text, err := file.Bytes()
	if err != nil {
		return in.Data
	}
	return text
}

// gitDiff is git's external diff command. It fails only if it cannot print, since any status but 0 makes git stop at this file.
//
// The operands are PATH OLD-FILE OLD-HASH OLD-MODE NEW-FILE NEW-HASH NEW-MODE. For a rename,
// the new path and a message follow. For an unmerged file there is only PATH.
func (p *program) gitDiff(operands []string) error {
	oldPath, newPath := operands[0], operands[0]
	heading := oldPath
	if len(operands) == 9 && operands[7] != oldPath {
		newPath = operands[7]
		heading = oldPath + " → " + newPath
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

// compareBlobs compares git's temporary files, under the names that they have in the repository.
func (p *program) compareBlobs(paths, blobs [2]string) (err error) {
	if cmp.Or(p.Format, format.Of(paths[0]), format.Of(paths[1])) == "" {
		return fmt.Errorf("the name %s has no known extension", paths[1])
	}
	var inputs [2]compare.Input
	for side, blob := range blobs {
		if blob != "/dev/null" { // That is how git names a missing side, on Windows too.
			inputs[side], err = p.Read(blob)
			if err != nil {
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

// fromGit recognises the arguments that git gives an external diff: 7, or 9 for a rename, with two file modes among them.
func fromGit(args []string) bool {
	if len(args) != 7 && len(args) != 9 {
		return false
	}
	return isFileMode(args[3]) && isFileMode(args[6])
}

// isFileMode accepts a mode such as 100644, and the dot that git passes for a missing side.
func isFileMode(arg string) bool {
	isOctal := len(arg) == 6 && strings.Trim(arg, "01234567") == ""
	return isOctal || arg == "."
}
