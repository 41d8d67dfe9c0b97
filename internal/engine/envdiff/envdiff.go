// Package envdiff compares the releases of two places, such as staging and production. It makes no requests.
//
// It compares what runs, but only in the fields that a manifest sets or a person has added (objects.go). What differs
// only because the two namespaces do is left out (aliases.go). It also compares the values that were given (values.go).
package envdiff

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
)

// Report is how two places differ. Its secrets are masked, and its JSON is a public format.
type Report struct {
	// From and To name the places.
	From string `json:"from"`
	To   string `json:"to"`
	// Releases includes those that are the same.
	Releases []Release `json:"releases"`
	// Unreadable has a reason for each release or object that was not compared.
	Unreadable []string `json:"unreadable"`
	Summary    Summary  `json:"summary"`
}

// Summary counts the releases of each status, and the fields that are special.
type Summary struct {
	Same      int `json:"same"`
	Differ    int `json:"differ"`
	OnlyFrom  int `json:"onlyFrom"`
	OnlyTo    int `json:"onlyTo"`
	Unknown   int `json:"unknown"`
	HandEdits int `json:"handEdits"`
	// ByNamespace counts what is left out since it differs only by the namespace.
	ByNamespace int `json:"byNamespace"`
}

// Differs reports whether anything is known to differ.
func (r Report) Differs() bool { return r.Summary.Differ+r.Summary.OnlyFrom+r.Summary.OnlyTo > 0 }

// Status says how a release or an object compares.
type Status string

// The statuses. Unknown is a release in which nothing differs of what could be read.
const (
	Same     Status = "same"
	Differs  Status = "differs"
	OnlyFrom Status = "only-from"
	OnlyTo   Status = "only-to"
	Unknown  Status = "unknown"
)

// Release is one release in both places.
type Release struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// From or To is nil for a place that lacks it.
	From      *Deployed    `json:"from,omitzero"`
	To        *Deployed    `json:"to,omitzero"`
	Images    []plan.Image `json:"images,omitempty"`
	Values    []Field      `json:"values,omitempty"`
	Resources []Resource   `json:"resources,omitempty"`
	// ByNamespace names the fields that are left out, since they differ only by the namespace or the release's name.
	ByNamespace []string `json:"byNamespace,omitempty"`

	unreadable []string
}

// Deployed is a release in one place.
type Deployed struct {
	Name      string          `json:"name"`
	Namespace string          `json:"namespace"`
	Revision  int             `json:"revision,omitzero"`
	Package   release.Package `json:"package"`
	// Trouble says that its last run did not succeed, or that its record is outdated.
	Trouble string `json:"trouble,omitempty"`
}

// Resource is an object that differs. It has the name that it has in To, if it is there.
type Resource struct {
	object.Ref
	Status Status `json:"status"`
	// Deleted says that the other place's release has it too, and that someone has deleted it there.
	Deleted bool    `json:"deleted,omitzero"`
	Fields  []Field `json:"fields,omitempty"`
}

// Field is a field or a value in both places. A place that lacks it has nil.
type Field struct {
	Path string         `json:"path"`
	From *document.Node `json:"from,omitzero"`
	To   *document.Node `json:"to,omitzero"`
	// Order says that From and To are the keys of a list's items, in each place's order.
	Order  bool `json:"order,omitzero"`
	Masked bool `json:"masked,omitzero"`
	// FromEdit and ToEdit are set where that place's value is a hand edit. They are empty if its author is not known.
	FromEdit *drift.Author `json:"fromEdit,omitzero"`
	ToEdit   *drift.Author `json:"toEdit,omitzero"`
}

// Side is all that is known of a release in one place.
type Side struct {
	Deployed
	Content *release.Content
	Views   []drift.Views
	// Options have the release's owner.
	Options drift.Options
}

// Compare compares a release in two places, of which one may be nil. The masker must know the secrets of both contents.
func Compare(from, to *Side, ignore drift.Selectors, m *mask.Masker) Release {
	switch {
	case to == nil:
		return Outline(&from.Deployed, nil, nil)
	case from == nil:
		return Outline(nil, &to.Deployed, nil)
	}
	drift.Options{Masker: m}.MaskerFor(slices.Concat(from.Views, to.Views)...)
	c := comparison{from: from, to: to, ignore: ignore, masker: m}
	c.aliases = Aliases{}.With(from.Namespace, to.Namespace).With(from.Name, to.Name)
	c.compareValues()
	c.compareObjects()

	r := Outline(&from.Deployed, &to.Deployed, c.images)
	r.Values, r.Resources, r.ByNamespace, r.unreadable = c.values, c.resources, c.byNamespace, c.unreadable
	switch {
	case len(r.Values)+len(r.Resources) > 0:
		r.Status = Differs
	case r.Status == Same && len(r.unreadable) > 0:
		r.Status = Unknown
	}
	return r
}

// comparison collects what differs in one release.
type comparison struct {
	from, to *Side
	aliases  Aliases
	ignore   drift.Selectors
	masker   *mask.Masker

	images      []plan.Image
	values      []Field
	resources   []Resource
	byNamespace []string
	unreadable  []string
}

// Outline compares only what the report's table shows. One of from and to may be nil.
func Outline(from, to *Deployed, images []plan.Image) Release {
	r := Release{Name: cmp.Or(to, from).Name, From: from, To: to, Images: images, Status: Same}
	switch {
	case to == nil:
		r.Status = OnlyFrom
	case from == nil:
		r.Status = OnlyTo
	case !from.Package.SameNameAndVersion(to.Package), len(images) > 0, from.Trouble != to.Trouble:
		r.Status = Differs
	}
	return r
}

// NewReport returns the report of some releases, in order. unreadable has a reason for each release that is not among them.
func NewReport(from, to string, releases []Release, unreadable []string) Report {
	r := Report{From: from, To: to, Releases: append([]Release{}, releases...), Unreadable: append([]string{}, unreadable...)}
	slices.SortStableFunc(r.Releases, func(a, b Release) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(cmp.Or(a.To, a.From).Namespace, cmp.Or(b.To, b.From).Namespace))
	})
	counts := map[Status]int{Unknown: len(unreadable)}
	for _, one := range r.Releases {
		counts[one.Status]++
		r.Unreadable = append(r.Unreadable, one.unreadable...)
		r.Summary.ByNamespace += len(one.ByNamespace)
		for _, resource := range one.Resources {
			r.Summary.HandEdits += resource.handEdits()
		}
	}
	s := &r.Summary
	s.Same, s.Differ, s.OnlyFrom, s.OnlyTo, s.Unknown = counts[Same], counts[Differs], counts[OnlyFrom], counts[OnlyTo], counts[Unknown]
	return r
}

func (r Resource) handEdits() (count int) {
	if r.Deleted {
		return 1
	}
	for _, f := range r.Fields {
		if f.FromEdit != nil || f.ToEdit != nil {
			count++
		}
	}
	return count
}
