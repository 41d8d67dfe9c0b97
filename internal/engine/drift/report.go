package drift

import (
	"cmp"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/audit"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/markup"
)

// Release is the findings for one revision of a release. Its JSON is a public format.
type Release struct {
	// Unfinished says that a run is under way, or did not finish.
	Unfinished bool        `json:"-"`
	Name       string      `json:"name"`
	Namespace  string      `json:"namespace"`
	Revision   int         `json:"revision"`
	ManagedBy  object.Tool `json:"managedBy"`
	// DrivenBy is the program that runs Helm for this release, if one does.
	DrivenBy string `json:"drivenBy,omitempty"`
	// OutdatedBy is set if the record is outdated. The objects that it names are not compared, and nothing is undoable.
	OutdatedBy *Takeover `json:"outdatedBy,omitempty"`
	// PodsUnchecked says why the pods of a workload could not be checked, or is empty.
	PodsUnchecked string `json:"podsUnchecked,omitempty"`
	// Stateless are the running objects that have no state on record.
	Stateless []object.Ref `json:"stateless,omitempty"`
	// NoInventory says that the objects name an Application or a Kustomization, and none in this cluster lists them.
	NoInventory bool `json:"noInventory,omitzero"`
	// Policy is the one that was applied: the user's, and then what Argo CD or Flux is told to ignore.
	Policy Policy `json:"-"`
	// Warnings are about the patterns that the comparison was given.
	Warnings []error `json:"-"`
	// Target is for the commands that are offered beside the findings.
	Target offer.Target `json:"-"`
	// Context is the kubeconfig's, in a report of several clusters.
	Context string `json:"context,omitempty"`
	// ThreeWay says that the package was compared too.
	ThreeWay bool `json:"-"`
	// Members are the workloads, ConfigMaps and Secrets of a tool that keeps no record, for checking their pods again.
	Members []object.Ref `json:"-"`
	// Objects is how many were compared.
	Objects int `json:"-"`
	Findings
	release.Uncompared
}

// Owner identifies the release within its cluster.
func (r Release) Owner() object.Owner {
	return object.Owner{Tool: r.ManagedBy, Namespace: r.Namespace, Name: r.Name}
}

// Report is all that one comparison found. Its JSON is a public format.
type Report struct {
	Releases []Release `json:"releases"`
	// Unmanaged is nil unless such objects were looked for. Accepted has those that the policy accepts.
	Unmanaged []Unmanaged `json:"unmanaged,omitzero"`
	Accepted  []Accepted  `json:"accepted,omitempty"`
	Summary   Summary     `json:"summary"`
	// Coverage is nil in the report of one release.
	Coverage *Coverage `json:"coverage,omitempty"`
	// Differs says that there is a finding for which --detailed-exitcode exits with 2.
	Differs bool `json:"-"`
	// MatchesFailOn says that Options.FailOn selects one of the findings.
	MatchesFailOn bool `json:"-"`
}

// Unmanaged is an object that no tool applied.
type Unmanaged struct {
	object.Ref
	// CreatedBy is a field manager, where the server noted one.
	CreatedBy string `json:"createdBy,omitempty"`
	Created   string `json:"created"`
	Context   string `json:"context,omitempty"`
	// Attribution is who created it. Only an audit log tells.
	audit.Attribution
	// Release is the one that the object's marks name, if that no longer exists.
	Release          string `json:"release,omitempty"`
	ReleaseNamespace string `json:"releaseNamespace,omitempty"`
}

// Maker returns who created the object, and when.
func (u Unmanaged) Maker() Author { return Author{u.CreatedBy, u.Created, u.Attribution} }

// Origin says which release has left the object behind, or returns "".
func (u Unmanaged) Origin() string {
	if u.Release == "" {
		return ""
	}
	return fmt.Sprintf("left by the release %s in namespace %s, which no longer exists", u.Release, u.ReleaseNamespace)
}

// Coverage is how much a report of many releases has compared.
type Coverage struct {
	Releases int `json:"releases"`
	Objects  int `json:"objects"`
	// Unreadable has a reason for each record, kind or cluster that is left out.
	Unreadable []string `json:"unreadable"`
	// Stateless counts the objects that have no state on record.
	Stateless int `json:"stateless,omitzero"`
	// Limits say what would not be seen in the objects that were compared.
	Limits []string `json:"limits,omitempty"`
}

// NewReport returns the report of some releases.
func NewReport(releases ...Release) Report {
	r := Report{Releases: append([]Release{}, releases...)}
	for _, release := range releases {
		r.Summary = r.Summary.plus(release.Summary)
		r.MatchesFailOn = r.MatchesFailOn || release.MatchesFailOn
	}
	r.Differs = r.Summary.Any()
	return r
}

// Undecided reports whether a comparison without keys may have missed a change.
func (r Report) Undecided() bool {
	return slices.ContainsFunc(r.Releases, Release.Undecided)
}

// Outdated reports whether some objects were not compared, since their record is outdated.
func (r Report) Outdated() bool {
	return slices.ContainsFunc(r.Releases, func(release Release) bool { return release.OutdatedBy != nil })
}

// PodsUnchecked says why the pods of some release could not be checked, or returns "".
func (r Report) PodsUnchecked() (why string) {
	for _, release := range r.Releases {
		why = cmp.Or(why, release.PodsUnchecked)
	}
	return why
}

// Covering returns the report with its coverage.
func (r Report) Covering(unreadable []string) Report {
	r.Coverage = &Coverage{Releases: len(r.Releases), Unreadable: append([]string{}, unreadable...)}
	for _, release := range r.Releases {
		r.Coverage.Objects += release.Objects
		r.Coverage.Stateless += len(release.Stateless)
	}
	r.Coverage.Limits = limitsOf(r.Releases...)
	return r
}

// Limits say what would not be seen in the release.
func (r Release) Limits() []string { return limitsOf(r) }

func limitsOf(releases ...Release) (limits []string) {
	stateless := 0
	var unlisted []string
	for _, r := range releases {
		stateless += len(r.Stateless)
		if r.NoInventory {
			unlisted = append(unlisted, Applier(r.Owner()))
		}
	}
	if stateless > 0 {
		const limit = "No state is on record for %s, so a field that was removed there would not be seen."
		limits = append(limits, fmt.Sprintf(limit, markup.Count(stateless, "object")))
	}
	if len(unlisted) > 0 {
		names := unlisted[0]
		if len(unlisted) > 1 {
			names += fmt.Sprintf(" and %d more", len(unlisted)-1)
		}
		limits = append(limits, fmt.Sprintf("No list of the objects of %s was found, so a deleted one would not be seen.", names))
	}
	return limits
}

// With returns the report with objects that no tool applied. They make the command exit with 2 only under Strict.
func (r Report) With(unmanaged []Unmanaged, options Options) Report {
	r.Unmanaged = []Unmanaged{}
	for _, u := range unmanaged {
		e := Examine(Views{Running: u.Object()}, options)
		if entry := e.AcceptsAbsence(); entry != nil {
			r.Accepted = append(r.Accepted, Accepted{Ref: u.Ref, Status: NoInstaller, Entry: entry})
			r.Summary.Accepted++
			continue
		}
		if e.ignoresAbsence() {
			continue
		}
		r.Unmanaged = append(r.Unmanaged, u)
		r.Summary.Unmanaged++
		if options.Strict {
			r.Differs = true
			r.MatchesFailOn = r.MatchesFailOn || options.FailOn.Patterns(u.ID()).Match(nil)
		}
	}
	return r
}

// Unused returns the entries of a policy that accept nothing in the report.
func (r Report) Unused(policy Policy) Policy {
	accepted := slices.Clone(r.Accepted)
	for _, release := range r.Releases {
		accepted = append(accepted, release.Accepted...)
	}
	return slices.DeleteFunc(slices.Clone(policy), func(e *Entry) bool {
		return slices.ContainsFunc(accepted, func(a Accepted) bool { return a.Entry == e })
	})
}

// Sorted orders releases by context, namespace and name.
func Sorted(releases []Release) []Release {
	slices.SortFunc(releases, func(a, b Release) int {
		return cmp.Or(cmp.Compare(a.Context, b.Context), a.Owner().Compare(b.Owner()))
	})
	return releases
}

// In returns the report of one of several clusters, with each part marked as that context's.
func (r Report) In(context string) Report {
	r.Releases, r.Unmanaged = slices.Clone(r.Releases), slices.Clone(r.Unmanaged)
	for i := range r.Releases {
		r.Releases[i].Context = context
	}
	for i := range r.Unmanaged {
		r.Unmanaged[i].Context = context
	}
	return r
}

// Join makes one report of those of several clusters. unreachable has a reason for each cluster that gave no report.
func Join(reports []Report, unreachable []string) Report {
	all := Report{Releases: []Release{}}
	unreadable := slices.Clone(unreachable)
	for _, r := range reports {
		all.Releases = append(all.Releases, r.Releases...)
		all.Accepted = append(all.Accepted, r.Accepted...)
		if r.Unmanaged != nil { // An empty list says that such objects were looked for, so it must not turn into nil.
			all.Unmanaged = append(append([]Unmanaged{}, all.Unmanaged...), r.Unmanaged...)
		}
		if r.Coverage != nil {
			unreadable = append(unreadable, r.Coverage.Unreadable...)
		}
		all.Summary = all.Summary.plus(r.Summary)
		all.Differs = all.Differs || r.Differs
		all.MatchesFailOn = all.MatchesFailOn || r.MatchesFailOn
	}
	all.Summary.Unknown += len(unreachable) // Otherwise a reader could take the report for clean.
	return all.Covering(unreadable)
}
