package stack

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/stack/helmfile"
)

// PlanFormat is the version of the saved plans of stacks that this program writes.
const PlanFormat = 1

// SavedPlan is all that it takes to apply a stack's plan without its charts, values and keys.
// Users keep its JSON, so members may be added, and any other change needs a new format version.
type SavedPlan struct {
	Format int `json:"hullStackPlan"`
	// Flags has the value of each flag that shaped the plan, so that an apply with other ones can be refused.
	Flags     map[string]string `json:"flags"`
	Identity  Identity          `json:"identity"`
	Selective bool              `json:"selective,omitzero"`
	Context   string            `json:"context,omitzero"`
	Helmfile  helmfile.Saved    `json:"helmfile"`
	// Releases has the plan of each selected release, in the order of the files. That of one which stays absent is null.
	Releases []*deploy.SavedPlan `json:"releases"`
	// Left are the releases that --prune may uninstall.
	Left []savedOrphan `json:"left,omitzero"`
}

// savedOrphan is a release that has left the files, as the plan has seen it.
type savedOrphan struct {
	plan.Left
	// Record is the UID of its record, which no other cluster has.
	Record   string `json:"record"`
	Revision int    `json:"revision"`
}

func (o orphan) saved() savedOrphan {
	return savedOrphan{Left: o.Left, Record: o.head.Secret.UID(), Revision: o.head.Newest().Number}
}

// Secrets returns the texts that were decrypted or resolved for the plan.
func (p *SavedPlan) Secrets() []string {
	secrets := slices.Clone(p.Helmfile.Secrets)
	for _, one := range p.Releases {
		if one != nil {
			secrets = append(secrets, one.Content.SecretTexts()...)
		}
	}
	return secrets
}

var errNotWhole = errors.New("it is not a whole plan of a stack; hull stack plan --out writes one")

// Encode returns the plan's file. It holds the releases' secrets.
func (p *SavedPlan) Encode() ([]byte, error) {
	return json.Marshal(p, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// DecodePlan reads a plan's file. Its errors quote nothing of the content.
func DecodePlan(file string, data []byte) (*SavedPlan, error) {
	text, err := document.Decode(file, data)
	if err != nil {
		return nil, err
	}
	p := &SavedPlan{}
	err = json.Unmarshal(text, p)
	if p.Format > PlanFormat { // A newer format is the better explanation of a plan that does not parse.
		return nil, fmt.Errorf("%s is a plan of format %d, and this hull reads up to %d; upgrade hull", file, p.Format, PlanFormat)
	}
	if err != nil || !p.isWhole() {
		return nil, fmt.Errorf("%s: %w", file, errNotWhole)
	}
	return p, nil
}

func (p *SavedPlan) isWhole() bool {
	for _, one := range p.Releases {
		if one != nil && !one.IsWhole() {
			return false
		}
	}
	return p.Format >= 1 && p.Helmfile.Files != nil
}
