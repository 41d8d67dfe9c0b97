package report

import (
	"cmp"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/markup"
)

// uncompared gives each object one block, and then names the encrypted files. The fields come grouped by object.
func (l layout) uncompared(u release.Uncompared) (blocks []block) {
	for i, f := range u.Fields {
		if i == 0 || f.Ref != u.Fields[i-1].Ref {
			blocks = append(blocks, l.block(markup.Yellow, "? not compared", f.Ref))
		}
		last := &blocks[len(blocks)-1]
		last.entries = append(last.entries, pathIndent+document.Printable(UncomparedField(f))+"\n")
	}
	for _, f := range u.Files {
		blocks = append(blocks, block{heading: l.heading(markup.Yellow, "? encrypted file", UncomparedFile(f))})
	}
	if u.Unresolved {
		blocks = append(blocks, block{heading: l.heading(markup.Yellow, "? not resolved", "ref+ addresses may give other secrets by now")})
	}
	return blocks
}

// UncomparedField names a field that depends on a secret, and says what is known of it.
func UncomparedField(f release.UncomparedField) string {
	path := cmp.Or(f.Path, "(all of it)")
	if f.Unknown {
		return path + ": depends on a secret, and hull cannot tell whether it differs"
	}
	return path + ": depends on a secret, in the same way as in the deployed revision"
}

// UncomparedFile names an encrypted file, and says why it may hide a change.
func UncomparedFile(f release.UncomparedFile) string {
	return document.Printable(f.Name) + map[string]string{
		release.NewFile:     " is not among the deployed ones",
		release.ChangedFile: " differs from the deployed one, and hull cannot tell how",
		release.OpaqueFile:  " is encrypted as a whole, so nothing in it is compared",
	}[f.Status]
}
