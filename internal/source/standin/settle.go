package standin

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// Settle makes a render without keys fit to be compared with a recorded revision, and returns what cannot be.
//
// A field that depends on a stand-in takes its recorded value if the revision gave the same with the same
// stand-ins, or if nothing tells. Otherwise it has changed, and keeps its stand-ins. Both contents
// must have been through a [Tracer], and namespace is the release's.
func Settle(rendered, recorded *release.Content, namespace string, m *mask.Masker) release.Uncompared {
	now, then := rendered.Secrecy.StandIns, recorded.Secrecy.StandIns
	// The stand-ins for a file of -f are not those that a helmfile gets for it.
	byFlags := len(recorded.Inputs.Secrets()) > 0 && len(recorded.Inputs.Encrypted) == 0
	s := settler{namespace: namespace, isOnRecord: then != nil && !byFlags, standIns: map[string]string{}}
	s.sameInputs = now != nil && then != nil && now.Digest == then.Digest
	s.found.Files = uncomparedFiles(rendered, recorded)
	s.isBlind = slices.ContainsFunc(s.found.Files, func(f release.UncomparedFile) bool { return f.Status == release.OpaqueFile })
	s.settleObjects(rendered, recorded)

	// These are no fields of objects, but a change in one makes a revision.
	now = cmp.Or(now, &release.StandInRender{Notes: rendered.Notes, Given: rendered.Given})
	then = cmp.Or(then, &release.StandInRender{Notes: recorded.Notes, Given: recorded.Given})
	rendered.Given = s.unlisted(versions{rendered.Given, now.Given, then.Given, recorded.Given})
	rendered.Notes = s.unlisted(versionsOf(rendered.Notes, now.Notes, then.Notes, recorded.Notes)).Text
	rendered.Inputs.Patches = slices.Clone(rendered.Inputs.Patches)
	for i, p := range rendered.Inputs.Patches[:min(len(rendered.Inputs.Patches), len(recorded.Inputs.Patches))] {
		old := recorded.Inputs.Patches[i]
		rendered.Inputs.Patches[i].Content = s.unlisted(versionsOf(p.Content, textOf(p), textOf(old), old.Content)).Text
	}
	rendered.Secrecy = release.Secrecy{} // What differs between two stand-ins is no secret.
	m.LearnStandIns(s.standIns)
	return s.found
}

// textOf returns a patch as the second render sees it.
func textOf(p release.Patch) string {
	if standIn := patchStandIn(p); standIn != nil {
		return standIn.Content
	}
	return p.Content
}

func filesOf(content *release.Content) []release.EncryptedFile {
	return slices.Concat(content.Inputs.Encrypted, cmp.Or(content.Secrecy.StandIns, &release.StandInRender{}).Files)
}

func uncomparedFiles(rendered, recorded *release.Content) (files []release.UncomparedFile) {
	deployed := filesOf(recorded)
	for _, f := range filesOf(rendered) {
		switch {
		case f.Opaque:
			files = append(files, release.UncomparedFile{Name: f.Name, Status: release.OpaqueFile})
		case slices.Contains(deployed, f), recorded.Secrecy.StandIns == nil:
		case slices.ContainsFunc(deployed, func(old release.EncryptedFile) bool { return old.Name == f.Name }):
			files = append(files, release.UncomparedFile{Name: f.Name, Status: release.ChangedFile})
		default:
			files = append(files, release.UncomparedFile{Name: f.Name, Status: release.NewFile})
		}
	}
	return files
}

type settler struct {
	namespace string
	// isOnRecord says that the record has a render with stand-ins, and isBlind that today's lacks the keys of an opaque file.
	isOnRecord, isBlind bool
	// sameInputs says that no template, value or patch has changed since.
	sameInputs bool

	found release.Uncompared
	// standIns has, for each recorded text that is derived, what it was with stand-ins.
	standIns map[string]string
}

// unlisted settles a value of which no report tells.
func (s *settler) unlisted(v versions) *document.Node {
	scratch := settler{isOnRecord: s.isOnRecord, isBlind: s.isBlind, standIns: map[string]string{}}
	return scratch.value(object.Ref{}, nil, v)
}
