package deploy

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/release"
)

// PlanFormat is the version of the saved plans that this program writes.
const PlanFormat = 1

// SavedPlan is all that it takes to apply a plan without its package, and to
// tell that it no longer holds. Users keep its JSON, so fields may be added, and
// any other change needs a new format version.
type SavedPlan struct {
	Format    int     `json:"hullPlan"`
	Cluster   Cluster `json:"cluster"`
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	// Base names the content of the newest revision when the plan was made.
	Base string `json:"base,omitzero"`

	Changed bool            `json:"changed"`
	Package release.Package `json:"package"`
	Content release.Content `json:"content"`
	Commit  release.Commit  `json:"commit,omitzero"`
	// Bundle is for the new revision to store. BundleOmitted says why a chart or package has none.
	Bundle        *release.Bundle `json:"bundle,omitzero"`
	BundleOmitted string          `json:"bundleOmitted,omitzero"`

	CreateNamespace bool     `json:"createNamespace,omitzero"`
	TakeOwnership   bool     `json:"takeOwnership,omitzero"`
	ForceReplace    bool     `json:"forceReplace,omitzero"`
	DeleteData      bool     `json:"deleteData,omitzero"`
	Ignore          []string `json:"ignore,omitzero"`
	// Policy is the text of a drift policy, with the entries that were in force.
	Policy string `json:"policy,omitzero"`
	// Health has the policy's health rules.
	Health []ready.Rule `json:"health,omitzero"`

	// Shown has a digest of what the plan showed of each object, by group, kind, namespace and name.
	Shown map[string]string `json:"shown"`
}

// Cluster tells one cluster from another.
type Cluster struct {
	Server string `json:"server"`
	// UID is that of kube-system, if the caller may read it. Unlike the address, it is the same from everywhere.
	UID string `json:"uid,omitzero"`
}

func (c Cluster) is(other Cluster) bool {
	if c.UID != "" && other.UID != "" {
		return c.UID == other.UID
	}
	return c.Server == other.Server
}

// Encode returns the plan's file. It holds the release's secrets.
func (p *SavedPlan) Encode() ([]byte, error) {
	return json.Marshal(p, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// DecodePlan reads a plan's file. Its errors quote nothing of the content.
func DecodePlan(file string, data []byte) (*SavedPlan, error) {
	p := &SavedPlan{}
	text, err := document.Decode(file, data)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, p)
	if p.Format > PlanFormat { // A newer format is the better explanation of a plan that does not parse.
		return nil, fmt.Errorf("%s is a plan of format %d, and this hull reads up to %d; upgrade hull", file, p.Format, PlanFormat)
	}
	if err != nil || !p.IsWhole() {
		return nil, fmt.Errorf("%s is not a whole plan; hull plan --out writes one, and a stack's is for hull stack apply", file)
	}
	return p, nil
}

// IsWhole reports whether this program reads the plan's format, and the members are there that every plan has.
func (p *SavedPlan) IsWhole() bool {
	isKnown := p.Format >= 1 && p.Format <= PlanFormat
	hasMembers := p.Name != "" && p.Shown != nil
	return isKnown && hasMembers
}
