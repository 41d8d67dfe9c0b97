package drift

import "hull.dev/hull/internal/object"

// Release is the findings for one revision of a release. Its JSON is a public format.
type Release struct {
	Name      string      `json:"name"`
	Namespace string      `json:"namespace"`
	Revision  int         `json:"revision"`
	ManagedBy object.Tool `json:"managedBy"`
	// ThreeWay says that the package was compared too.
	ThreeWay bool `json:"-"`
	Findings
}

// Total sums the releases' summaries.
func Total(releases []Release) Summary {
	var total Summary
	for _, r := range releases {
		total = total.plus(r.Summary)
	}
	return total
}
