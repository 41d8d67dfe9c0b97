package standin

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// Align aligns a render that had no keys with a recorded revision, so that the two can be
// compared. It changes rendered in place, and returns the fields and files that cannot be compared.
//
// A derived field gets its recorded value if both revisions render it alike with the same stand-ins, or
// if there is no way to tell. Otherwise it has changed, and keeps its stand-ins. Both contents
// must have been through a [Tracer], and namespace is the release's.
func Align(rendered, recorded *release.Content, namespace string, m *mask.Masker) release.Uncompared {
	now, then := rendered.Secrecy.StandIns, recorded.Secrecy.StandIns
	// A file that was given with -f gets other stand-ins than it gets from a helmfile, so those on record are of no use.
	secretsCameByFlags := len(recorded.Inputs.Secrets()) > 0 && len(recorded.Inputs.Encrypted) == 0
	a := aligner{namespace: namespace, recordHasStandIns: then != nil && !secretsCameByFlags, standIns: map[string]string{}}
	if now != nil && then != nil {
		a.sameInputs = now.Digest == then.Digest
	}
	a.found.Files = uncomparedFiles(rendered, recorded)
	a.hasOpaqueFile = slices.ContainsFunc(a.found.Files, func(f release.UncomparedFile) bool { return f.Status == release.OpaqueFile })
	a.alignObjects(rendered, recorded)

	// Values, notes and patches are not part of any object, but a change in one also makes a new revision.
	now = cmp.Or(now, &release.StandInRender{Notes: rendered.Notes, Given: rendered.Given})
	then = cmp.Or(then, &release.StandInRender{Notes: recorded.Notes, Given: recorded.Given})
	hasStandIns := len(a.found.Fields) > 0 || !document.Equal(rendered.Given, now.Given)
	a.found.Unresolved = hasStandIns && slices.Contains(rendered.Inputs.Encrypted, release.References)
	rendered.Given = a.unreported(versions{rendered.Given, now.Given, then.Given, recorded.Given})
	rendered.Notes = a.unreported(versionsOf(rendered.Notes, now.Notes, then.Notes, recorded.Notes)).Text
	rendered.Inputs.Patches = slices.Clone(rendered.Inputs.Patches)
	for i, p := range rendered.Inputs.Patches[:min(len(rendered.Inputs.Patches), len(recorded.Inputs.Patches))] {
		old := recorded.Inputs.Patches[i]
		rendered.Inputs.Patches[i].Content = a.unreported(versionsOf(p.Content, standInText(p), standInText(old), old.Content)).Text
	}
	rendered.Secrecy = release.Secrecy{} // Both of today's renders had only stand-ins, so nothing in them is secret.
	m.LearnStandIns(a.standIns)
	return a.found
}

// standInText returns the text of a patch with stand-ins for its secrets.
func standInText(p release.Patch) string {
	if standIn := patchStandIn(p); standIn != nil {
		return standIn.Content
	}
	return p.Content
}

func filesOf(content *release.Content) []release.EncryptedFile {
	return slices.Concat(content.Inputs.Encrypted, cmp.Or(content.Secrecy.StandIns, &release.StandInRender{}).Files)
}

// uncomparedFiles returns the encrypted files that are opaque, or that differ from those of the record.
func uncomparedFiles(rendered, recorded *release.Content) (files []release.UncomparedFile) {
	deployed := filesOf(recorded)
	for _, f := range filesOf(rendered) {
		switch {
		case f.Opaque:
			files = append(files, release.UncomparedFile{Name: f.Name, Status: release.OpaqueFile})
		case f == release.References: // A new address has a new stand-in, and so shows in its fields.
		case slices.Contains(deployed, f), recorded.Secrecy.StandIns == nil:
		case slices.ContainsFunc(deployed, func(old release.EncryptedFile) bool { return old.Name == f.Name }):
			files = append(files, release.UncomparedFile{Name: f.Name, Status: release.ChangedFile})
		default:
			files = append(files, release.UncomparedFile{Name: f.Name, Status: release.NewFile})
		}
	}
	return files
}

// aligner is one call of Align.
type aligner struct {
	namespace string
	recorded  map[object.ID]object.Object
	// recordHasStandIns says that the record has a render with the same stand-ins as today's.
	recordHasStandIns bool
	// hasOpaqueFile says that a file is encrypted as one text, or with its object's name. Without the key, its structure is unknown.
	hasOpaqueFile bool
	// sameInputs says that no template, value or patch has changed since the recorded revision.
	sameInputs bool

	found release.Uncompared
	// standIns maps each derived text of the record to the text that it had with stand-ins.
	standIns map[string]string
}

// unreported aligns a value, and does not list it among the uncompared fields.
func (a *aligner) unreported(v versions) *document.Node {
	scratch := aligner{recordHasStandIns: a.recordHasStandIns, hasOpaqueFile: a.hasOpaqueFile, standIns: map[string]string{}}
	return scratch.value(object.Ref{}, nil, v)
}
