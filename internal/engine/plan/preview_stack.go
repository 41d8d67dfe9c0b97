package plan

import "slices"

// Stack is the previews of many releases, in the order in which they would be applied. Its JSON is a public format.
type Stack struct {
	Releases []Preview `json:"releases"`
	// Left are the releases that record this stack, and that its file no longer has.
	Left []Left `json:"left,omitempty"`
	// Unplanned names the releases for which no plan could be made.
	Unplanned     []string `json:"unplanned,omitempty"`
	Changed       bool     `json:"changed"`
	Summary       Summary  `json:"summary"`
	MatchesFailOn bool     `json:"-"`
}

// Left is a release that has left its stack.
type Left struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Context   string `json:"context,omitempty"`
}

// Undecided reports whether a plan that was made without the keys to its encrypted files may have missed a change.
func (s Stack) Undecided() bool { return slices.ContainsFunc(s.Releases, Preview.Undecided) }

// Add appends a release's preview.
func (s *Stack) Add(p Preview) {
	s.Releases = append(s.Releases, p.WithLists())
	s.Changed = s.Changed || p.Changed
	s.MatchesFailOn = s.MatchesFailOn || p.MatchesFailOn
	s.Summary.Add += p.Summary.Add
	s.Summary.Change += p.Summary.Change
	s.Summary.Destroy += p.Summary.Destroy
	s.Summary.Refused += p.Summary.Refused
}
