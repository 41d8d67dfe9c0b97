package stack

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/stack/helmfile"
)

// Identity tells one stack from another. The name is not enough: two environments, or two files, may share it and a cluster.
type Identity struct {
	Name string `json:"name"`
	// Root is the first file's path in its checkout.
	Root        string `json:"root"`
	Environment string `json:"environment"`
}

const (
	nameLabel     = "hull.dev/stack"
	identityLabel = "hull.dev/stack-id"
	// noLabel is the value that removes a label from a record.
	noLabel = "null"
)

// labels returns what each release of the stack records of it.
func (id Identity) labels() map[string]string {
	if id.Name == "" { // A release that has moved here from a named stack must not be pruned by that one.
		return map[string]string{nameLabel: noLabel, identityLabel: noLabel}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", id.Name, id.Root, id.Environment))
	return map[string]string{nameLabel: id.Name, identityLabel: fmt.Sprintf("%x", sum[:16])}
}

// orderOf returns what a release records of its place in the stack. Once it has left the file, nothing else tells a prune its needs.
func (s *Runner) orderOf(r *helmfile.Release) *release.StackOrder {
	order := &release.StackOrder{}
	if s.Identity.Name == "" {
		return order
	}
	order.File = slices.Index(s.Files, r.File)
	for needed := range allNeedsOf(r, indexFilesOf(releasesOf(s.Files))) {
		order.Needs = append(order.Needs, needed.Namespace+"/"+needed.Name)
	}
	slices.Sort(order.Needs)
	return order
}
