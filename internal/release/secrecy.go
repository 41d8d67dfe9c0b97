package release

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
)

// Secrecy says what is secret in a revision, where its objects alone do not show that. It changes nothing in the
// cluster, so a run that only learns of more secrets updates the deployed revision, and makes no new one.
type Secrecy struct {
	// Texts were encrypted: in the package's own files, or in the overrides of an earlier revision.
	Texts []string `json:"texts,omitzero"`
	// Derived are the lines of fields that templates made from secrets.
	Derived []mask.Derived `json:"derived,omitzero"`
	// Untraceable says that the render with stand-ins failed, so that any field may be derived.
	Untraceable bool `json:"untraceable,omitzero"`
	// StandIns is nil if no such render was made.
	StandIns *StandInRender `json:"standIns,omitzero"`
}

// StandInRender is the revision as it comes out with stand-ins for its secrets.
// A plan that has no key compares its own render with this one.
type StandInRender struct {
	// Objects has only those that differ from the real ones.
	Objects []StandInObject `json:"objects,omitzero"`
	Notes   string          `json:"notes,omitzero"`
	Given   *document.Node  `json:"given,omitzero"`
	// Generated are this render's own random values, so that an untrusted render never gets the real ones.
	Generated map[string]*document.Node `json:"generated,omitzero"`
	// Digest covers the templates, values and patches that went in.
	Digest string `json:"digest,omitzero"`
	// Files are the encrypted files of the package itself.
	Files []EncryptedFile `json:"files,omitzero"`
}

// StandInObject pairs an object of that render with the real one, whose name may differ. Either may be absent.
type StandInObject struct {
	Of     object.Ref    `json:"of,omitzero"`
	Object object.Object `json:"object,omitzero"`
}

// EncryptedFile is one that went into a revision.
type EncryptedFile struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// Opaque says that it was encrypted as one text, so that not even its keys can be read without decrypting it.
	Opaque bool `json:"opaque,omitzero"`
}

// These two stand among a revision's encrypted files for the secrets that ref+ addresses gave it. They name no
// address, since one may hold a token. Records store them, so they must never change.
var (
	References = EncryptedFile{Name: "ref+"}
	// ReferencedMaps is for an address that gives a whole map, whose keys only a trusted run can know.
	ReferencedMaps = EncryptedFile{Name: "the map that a ref+ key gives", Opaque: true}
)

// Uncompared is what a comparison without keys has left out. Its JSON is a public format.
type Uncompared struct {
	Fields []UncomparedField `json:"notCompared,omitempty"`
	Files  []UncomparedFile  `json:"encryptedFiles,omitempty"`
	// Unresolved says that the release may depend on ref+ addresses, whose secrets can change with no edit of a file.
	Unresolved bool `json:"unresolvedAddresses,omitempty"`
}

// UncomparedField depends on a stand-in. It has no path if that holds for the whole object.
type UncomparedField struct {
	object.Ref
	Path string `json:"path,omitempty"`
	// Unknown says that the field may have changed. Otherwise the deployed revision gave the same with the same stand-ins.
	Unknown bool `json:"unknown,omitempty"`
}

// UncomparedFile is an encrypted file that is not known to be the deployed one.
type UncomparedFile struct {
	Name string `json:"name"`
	// Status is new, changed or opaque.
	Status string `json:"status"`
}

// The statuses of an UncomparedFile.
const (
	NewFile     = "new"
	ChangedFile = "changed"
	OpaqueFile  = "opaque"
)

// Undecided reports whether the comparison may have missed a change. A new file cannot hide one, since its stand-ins are new too.
func (u Uncompared) Undecided() bool {
	return slices.ContainsFunc(u.Fields, func(f UncomparedField) bool { return f.Unknown }) ||
		slices.ContainsFunc(u.Files, func(f UncomparedFile) bool { return f.Status != NewFile })
}

// SecretTexts returns all that the content has from encrypted files.
func (c *Content) SecretTexts() []string { return slices.Concat(c.Inputs.Secrets(), c.Secrecy.Texts) }

// Documents returns the objects of all lists, and the notes.
func (c *Content) Documents() []*document.Node {
	documents := []*document.Node{mask.NotesDocument(c.Notes)}
	for _, o := range slices.Concat(c.Lists()...) {
		documents = append(documents, o.Node)
	}
	return documents
}

// Teach tells a masker what is secret in the content.
func (c *Content) Teach(m *mask.Masker) {
	m.LearnDocuments(append(c.Documents(), c.Values, c.Given)...)
	m.LearnTexts(c.SecretTexts()...)
	m.LearnDerived(c.derived())
	if c.Secrecy.Untraceable {
		m.HideAll()
	}
}

// Untraced reports whether the content has secrets for which no render with stand-ins was tried, as in an older record.
func (c *Content) Untraced() bool {
	tried := c.Secrecy.StandIns != nil || c.Secrecy.Untraceable
	return !tried && len(c.Inputs.Secrets()) > 0
}

// derived returns the lines that were made from secrets. In untraced content, it can only find those that quote one.
func (c *Content) derived() []mask.Derived {
	if c.Untraced() {
		return slices.Concat(c.Secrecy.Derived, mask.LinesWith(c.Inputs.Secrets(), c.Documents()...))
	}
	return c.Secrecy.Derived
}

// SecretsBeyond returns the content's secret texts that a later one does not have from encrypted files.
func (c *Content) SecretsBeyond(later *Content) []string {
	known := map[string]bool{}
	for _, text := range later.SecretTexts() {
		known[text] = true
	}
	return slices.DeleteFunc(c.SecretTexts(), func(text string) bool { return known[text] })
}

// InheritSecrecy keeps secret what an earlier revision had from encrypted files, for as long as the content holds it.
// A rollback, or a run with a plain copy of the file, would otherwise reveal it.
func (c *Content) InheritSecrecy(earlier *Content) {
	var texts []string
	if lost := earlier.SecretsBeyond(c); len(lost) > 0 {
		var m mask.Masker
		m.LearnTexts(lost...)
		texts = m.FoundIn(append(c.Documents(), c.Values)...)
	}
	s := &c.Secrecy
	if earlier.Secrecy.Untraceable && len(texts) > 0 {
		s.Untraceable = true
	}
	s.Texts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Texts, texts))))
	s.Derived = mask.Distinct(slices.Concat(s.Derived, mask.StillIn(earlier.derived(), c.Documents()...)))
}
