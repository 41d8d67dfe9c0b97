// Package outdated finds the releases for which a newer version exists, and what the upgrade to it would break.
//
// It takes three steps for each release. It finds the release's [Source] (find.go), asks a [Catalog] for the versions
// there, and plans the newest with the release's values (check.go). It writes nothing to the cluster.
//
// Whatever goes wrong for one release goes into its own [Release], and stops no other. So no function here
// returns an error for a repository that does not answer, or a chart that does not render.
package outdated

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/source/fetch/registry"
)

// Status sums a release up.
type Status string

// The statuses. Those from Safe to Unchecked take the place of Outdated in a run that checks.
const (
	UpToDate Status = "up-to-date"
	Outdated Status = "outdated"
	// Safe means that every kind of risk was checked, and none was found.
	Safe  Status = "safe"
	Risky Status = "risky"
	// PartlyChecked means that no risk was found, and some kind could not be ruled out.
	PartlyChecked Status = "partly-checked"
	// Refused means that the API server would refuse the upgrade.
	Refused Status = "refused"
	// Unchecked means that the upgrade could not be planned, as when the newest version does not render.
	Unchecked Status = "unchecked"
	// Local means that a helmfile takes the chart from a path, which has only the one version.
	Local Status = "local"
	// NoSource means that hull knows of no place to look for versions.
	NoSource Status = "no-source"
	// Failed means that hull could not find out, as when a repository does not answer.
	Failed Status = "error"
)

// Release is one row of a report. Its JSON is a public format.
type Release struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Context is the kubeconfig context that a helmfile names.
	Context string `json:"context,omitempty"`
	// DrivenBy is the program, such as Flux, that runs Helm for the release.
	DrivenBy string `json:"drivenBy,omitempty"`
	Package  string `json:"package"`

	Current string `json:"current"`
	// Constraint is a helmfile's range of versions, and Deployed the version in the cluster where that is not Current.
	Constraint string `json:"constraint,omitempty"`
	Deployed   string `json:"deployed,omitempty"`
	// Latest and Source are nil where they are not known.
	Latest *string `json:"latest"`
	Source *string `json:"source"`
	// Repository is the address of the source's HTTP repository.
	Repository string `json:"repository,omitempty"`

	Status Status `json:"status"`
	// Reason explains the statuses from Refused on.
	Reason string   `json:"reason,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// NeedsSource says that it would help if the user named the source.
	NeedsSource bool `json:"-"`
	// Report has nil for Risks, which is null in JSON, unless the upgrade was planned.
	risk.Report
}

// Explain gives the release a status that needs a reason.
func (r *Release) Explain(status Status, reason string) {
	r.Status, r.Reason = status, registry.Redacted(reason)
}

// Fail notes why hull could not find out.
func (r *Release) Fail(err error) {
	r.Explain(Failed, err.Error())
	if isNoSource(err) {
		r.Status = NoSource
	}
}

// SetSource notes where the release's versions are.
func (r *Release) SetSource(source Source) {
	r.Source = new(source.String())
	r.Repository = source.repository()
}

// Compare sets the latest version and the status, by the versions that the source has.
func (r *Release) Compare(versions []string) error {
	latest, err := newest(r.Current, versions)
	switch {
	case err != nil:
		return err
	case latest == r.Current:
		r.Status = UpToDate
	default:
		r.Status, r.Latest = Outdated, &latest
	}
	return nil
}

// Masked returns the release without the secrets that a masker knows. A helmfile's templates can put one in any text.
// The risks are masked already.
func (r Release) Masked(m *mask.Masker) Release {
	for _, text := range []*string{&r.Package, &r.Current, &r.Constraint, &r.Repository, &r.Reason} {
		*text = m.Text(*text)
	}
	if r.Source != nil {
		r.Source = new(m.Text(*r.Source))
	}
	r.Notes = slices.Clone(r.Notes)
	for i, note := range r.Notes {
		r.Notes[i] = m.Text(note)
	}
	return r
}

// Report is what a run has found. Its JSON is a public format.
type Report struct {
	// Releases has all but those that are up to date, which are only counted.
	Releases []Release `json:"releases"`
	UpToDate int       `json:"upToDate"`
	// Unanswered says which of the user's repositories did not answer.
	Unanswered []string `json:"unanswered,omitempty"`
}

// NewReport sorts the releases, and counts those that are up to date.
func NewReport(all []Release) Report {
	report := Report{Releases: []Release{}}
	for _, r := range all {
		if r.Status == UpToDate {
			report.UpToDate++
		} else {
			report.Releases = append(report.Releases, r)
		}
	}
	slices.SortStableFunc(report.Releases, func(a, b Release) int {
		return cmp.Or(cmp.Compare(a.Context, b.Context), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return report
}

// Count returns how many of the releases have a status.
func (r Report) Count(status Status) (count int) {
	for _, one := range r.Releases {
		if one.Status == status {
			count++
		}
	}
	return count
}

// CountOutdated returns for how many releases a newer version was found.
func (r Report) CountOutdated() (count int) {
	for _, one := range r.Releases {
		if one.Latest != nil {
			count++
		}
	}
	return count
}
