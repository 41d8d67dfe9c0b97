package release

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/values"
)

// Content is what a revision is to apply. It is stored before the first write.
type Content struct {
	Objects []object.Object `json:"objects"`
	CRDs    []object.Object `json:"crds,omitzero"`
	Hooks   []Hook          `json:"hooks,omitzero"`
	Tests   []Hook          `json:"tests,omitzero"`
	Notes   string          `json:"notes,omitzero"`
	// Held are those of Objects that the package no longer renders. The release keeps them until another of its stack has them.
	Held []object.Ref `json:"held,omitzero"`

	Inputs Inputs `json:"inputs"`
	// Given is the overrides folded into one tree.
	Given *document.Node `json:"given,omitzero"`
	// Values are the merged values that the templates saw.
	Values *document.Node `json:"values,omitzero"`
	// Generated holds the results of random functions, for later renders to replay.
	Generated map[string]*document.Node `json:"generated,omitzero"`
	// Probes are a chart's objects that have random parts, rendered with fixed random values. A salted
	// hash differs on every render, so only a comparison with these shows that its password has changed.
	Probes  []object.Object `json:"probes,omitzero"`
	Secrecy Secrecy         `json:"secrecy,omitzero"`

	// Inventory is the inventory: every object that may be the release's once this
	// revision has begun. That is its own, its hooks', and all that earlier revisions
	// left. So the newest revision alone says what may need pruning.
	Inventory []InventoryEntry `json:"holdings"`
}

// Lists returns each list of objects, for a caller that edits them in place.
func (c *Content) Lists() [][]object.Object {
	lists := [][]object.Object{c.CRDs, c.Objects}
	for _, hook := range slices.Concat(c.Hooks, c.Tests) {
		lists = append(lists, hook.Objects)
	}
	return lists
}

// Without returns the content without some of its objects.
func (c *Content) Without(refs []object.Ref) Content {
	rest := *c
	isLeftOut := func(ref object.Ref) bool {
		return slices.ContainsFunc(refs, func(other object.Ref) bool { return other.ID() == ref.ID() })
	}
	if len(refs) > 0 {
		rest.Objects = slices.DeleteFunc(slices.Clone(c.Objects), func(o object.Object) bool { return isLeftOut(o.Ref()) })
		rest.Held = slices.DeleteFunc(slices.Clone(c.Held), isLeftOut)
	}
	if len(rest.Held) == 0 {
		rest.Held = nil
	}
	return rest
}

// HookObjects returns the objects of the hooks and the tests.
func (c *Content) HookObjects() []object.Object { return ObjectsOf(slices.Concat(c.Hooks, c.Tests)) }

// ObjectsOf returns the objects of some hooks or tests, in order.
func ObjectsOf(hooks []Hook) []object.Object {
	var objects []object.Object
	for _, hook := range hooks {
		objects = append(objects, hook.Objects...)
	}
	return objects
}

// AllObjects returns the objects, and then those of the hooks and the tests.
func (c *Content) AllObjects() []object.Object { return slices.Concat(c.Objects, c.HookObjects()) }

// Inputs are what a render depends on, besides the package and the cluster.
type Inputs struct {
	Overrides   []values.Override `json:"overrides,omitzero"`
	Profile     string            `json:"profile,omitzero"`
	Environment string            `json:"environment,omitzero"`
	Patches     []Patch           `json:"patches,omitzero"`
	// Encrypted are the files that a helmfile has decrypted for the overrides and the patches.
	Encrypted []EncryptedFile `json:"encrypted,omitzero"`
	// PostRenderer names the program that the objects went through. hull never runs it just because the record names it.
	PostRenderer string `json:"postRenderer,omitzero"`
	// Revision and IsUpgrade are as the templates saw them. A rollback keeps its target's.
	Revision  int  `json:"revision"`
	IsUpgrade bool `json:"isUpgrade,omitzero"`
}

// Patch is a file of patches, as the user gave it.
type Patch struct {
	File    string `json:"file"`
	Content string `json:"content"`
	// Helmfile says that it comes from a helmfile. As under that program, the list items that it names then move to the front.
	Helmfile bool `json:"helmfile,omitzero"`
	// Secrets are texts in it that came from an encrypted file.
	Secrets []string        `json:"secrets,omitzero"`
	StandIn *values.StandIn `json:"standIn,omitzero"`
}

// Secrets returns the texts that came from encrypted files.
func (in Inputs) Secrets() []string {
	secrets := values.SecretsOf(in.Overrides)
	for _, patch := range in.Patches {
		secrets = append(secrets, patch.Secrets...)
	}
	return secrets
}

// Hook is a set of objects that is created at some phases of a release, or by `hull test`.
type Hook struct {
	Name           string          `json:"name"`
	Phases         []string        `json:"phases,omitzero"`
	Weight         int             `json:"weight,omitzero"`
	DeletePolicies []string        `json:"deletePolicies,omitzero"`
	TimeoutSeconds float64         `json:"timeoutSeconds,omitzero"`
	Objects        []object.Object `json:"objects"`
}

// InventoryEntry is an item of a release's inventory: an object that the release may have in the cluster.
type InventoryEntry struct {
	object.Ref
	// Hook marks what a hook or a test creates. It stays until the release is uninstalled.
	Hook bool `json:"hook,omitzero"`
	// Borrowed marks an object that was there before, and that no deployed
	// revision has had yet. hull did not create it, and does not delete it.
	Borrowed bool `json:"borrowed,omitzero"`
	// KeptFor are the PVCs that were kept when this Secret left the package. It may hold
	// the password of their data, so it stays for as long as one of them does.
	KeptFor []object.Ref `json:"keptFor,omitzero"`
}

// Outcome is what a run left in the cluster. It is stored when the run ends, so one that was killed has none.
type Outcome struct {
	// Accepted has, for a deployed revision, the server's answer to the apply of each object, cut down to what the manifest sets.
	Accepted []object.Object `json:"accepted,omitzero"`
	// Inventory replaces the Content's inventory. It lacks the objects that are known to be gone.
	Inventory []InventoryEntry `json:"holdings"`
}
