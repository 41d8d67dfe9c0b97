package release

// Log is the end of a container's output, with its secrets masked. Its JSON is a public format.
type Log struct {
	Pod       string `json:"pod"`
	Container string `json:"container"`
	Text      string `json:"text"`
}
