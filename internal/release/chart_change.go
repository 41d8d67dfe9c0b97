package release

// ChartChange is one of a chart's own notes on what a version changes. Its JSON is a public format.
type ChartChange struct {
	Version string `json:"version"`
	// Kind is empty, or a word such as added, removed or security.
	Kind        string `json:"kind,omitempty"`
	Description string `json:"description"`
}
