package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/markup"
)

// Review is the plans of one release or many, in the order in which a person reads them. Text, Markdown and HTML all show it.
type Review struct {
	Risks RiskLists
	Table []Row
	// Releases are those that change, or that were not fully compared.
	Releases []Reviewed
	// found counts the risks that are not accepted.
	found int
}

// Row is a release in the table. Its texts are printable.
type Row struct {
	Release                     string
	Action                      release.Action
	Versions                    string
	Images, Restarts, Destroyed []string
}

// Reviewed is a release's plan without its churn.
type Reviewed struct {
	plan.Preview
	// Label tells the release from the others of its stack, and is printable.
	Label string
	// Folded says what churn there is, if any.
	Folded string
}

// ReviewOf arranges the plans of a stack.
func ReviewOf(previews []plan.Preview) Review {
	var review Review
	var risks riskLines
	for i, label := range labelsOf(previews) {
		p := previews[i]
		risks.add(label, p.Report)
		if p.Changed {
			review.Table = append(review.Table, rowOf(label, p))
		}
		if p.Changed || len(p.Fields)+len(p.Files) > 0 {
			review.Releases = append(review.Releases, reviewed(label, p))
		}
	}
	review.Risks, review.found = risks.lists(), len(risks.found)
	return review
}

// reviewOfOne arranges a plan that is not part of a stack. It has no table if that would only repeat the plan's heading.
func reviewOfOne(p plan.Preview) Review {
	label := document.Printable(p.Name)
	review := Review{Risks: riskListsOf(p.Report), Releases: []Reviewed{reviewed(label, p)}, found: len(p.Risks)}
	row := rowOf(label, p)
	hasItems := len(row.Images)+len(row.Restarts)+len(row.Destroyed) > 0
	if hasItems || changesVersion(p) {
		review.Table = []Row{row}
	}
	return review
}

// labelsOf returns the names of releases. Those that share a name also get their namespace, and their context.
func labelsOf(previews []plan.Preview) (labels []string) {
	uses := map[string]int{}
	for _, p := range previews {
		uses[p.Name]++
	}
	for _, p := range previews {
		label := p.Name
		if uses[p.Name] > 1 {
			label = strings.TrimPrefix(p.Context+"/"+p.Namespace+"/"+p.Name, "/")
		}
		labels = append(labels, document.Printable(label))
	}
	return labels
}

func reviewed(label string, p plan.Preview) Reviewed {
	p, folded := p.WithoutChurn()
	p.Resources = crdsLast(p.Resources, func(r plan.Resource) bool { return r.ID().GroupKind == object.CRD })

	var counts []string
	for _, kind := range []struct {
		churn plan.Churn
		noun  string
	}{{plan.VersionLabel, "version label"}, {plan.Checksum, "checksum"}, {plan.CRDDescription, "CRD description"}} {
		if n := folded.Fields[kind.churn]; n > 0 {
			counts = append(counts, markup.Count(n, kind.noun))
		}
	}
	r := Reviewed{Preview: p, Label: label}
	if len(counts) > 0 {
		r.Folded = strings.Join(counts, ", ") + " in " + markup.Count(folded.Objects, "object")
	}
	return r
}

// crdsLast reorders a report, since a schema has hundreds of lines, which would hide the changes after it.
func crdsLast[T any](parts []T, isCRD func(T) bool) []T {
	crds := slices.DeleteFunc(slices.Clone(parts), func(part T) bool { return !isCRD(part) })
	return append(slices.DeleteFunc(slices.Clone(parts), isCRD), crds...)
}

func rowOf(label string, p plan.Preview) Row {
	row := Row{Release: label, Action: p.Action, Versions: document.Printable(versionsOf(p))}
	if p.Summary.Refused > 0 { // The reasons are among the details, which may be long.
		row.Versions += ", but the server would refuse " + markup.Count(p.Summary.Refused, "object")
	}
	listed := map[string]bool{}
	for _, image := range p.Images {
		// Many objects may share an image, and a reviewer needs to see it once.
		if text := imageText(image); !listed[text] {
			listed[text] = true
			row.Images = append(row.Images, text)
		}
	}
	for _, r := range p.Resources {
		name := nameBeside(p.Namespace, r.Ref)
		if r.Restarts {
			row.Restarts = append(row.Restarts, name)
		}
		switch r.Action {
		case plan.Delete:
			row.Destroyed = append(row.Destroyed, name)
		case plan.Replace:
			row.Destroyed = append(row.Destroyed, name+" (replaced)")
		}
	}
	return row
}

// nameBeside names an object, with its namespace only if that is not the release's.
func nameBeside(namespace string, ref object.Ref) string {
	if cmp.Or(ref.Namespace, namespace) == namespace {
		return ref.String()
	}
	return ref.String() + " in " + document.Printable(ref.Namespace)
}

const arrow = " → "

func imageText(image plan.Image) string {
	switch {
	case image.From == "":
		return document.Printable(image.To) + " (new)"
	case image.To == "":
		return document.Printable(image.From) + " (removed)"
	}
	return document.Printable(image.From + arrow + image.To)
}

func changesVersion(p plan.Preview) bool {
	return p.From.Name != "" && !p.From.SameNameAndVersion(p.Package)
}

// versionsOf gives, for example, "web 1.0.0 → 2.0.0 (app 1.27 → 1.29)".
func versionsOf(p plan.Preview) string {
	from, to := p.From, p.Package
	text := to.Name + " " + to.Version
	switch {
	case !changesVersion(p):
	case from.Name == to.Name:
		text = from.Name + " " + from.Version + arrow + to.Version
	default:
		text = from.Name + " " + from.Version + arrow + text
	}
	apps := []string{from.AppVersion, to.AppVersion}
	repeatsVersions := slices.Equal(apps, []string{from.Version, to.Version})
	appChanges := apps[0] != apps[1] && !slices.Contains(apps, "")
	if appChanges && !repeatsVersions {
		text += fmt.Sprintf(" (app %s)", strings.Join(apps, arrow))
	}
	return text
}
