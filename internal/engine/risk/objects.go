package risk

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
)

// Change is what becomes of one object. An object that stays as it is has the same Old and New.
type Change struct {
	// Old is the object as it runs or, without a cluster, its old manifest. New is zero for an object that is deleted.
	Old, New object.Object
	// Recorded is the old manifest. What Old has beyond it was set by someone else, and an apply leaves that alone.
	Recorded object.Object
	// Hook marks the object of a hook or a test. That is made anew for each run, so to delete or replace it is no risk.
	Hook bool

	// Accepted says that the server has accepted a dry run of the write.
	Accepted bool
	// Immutable says that it has refused one as a change to immutable fields, and Fields are those that it named.
	Immutable bool
	Fields    []string
	// Replaced says that the object is deleted and created again, as --force-replace allows.
	Replaced bool

	// DeletesPVCs allows a StatefulSet's retention policy to delete its PVCs with it.
	DeletesPVCs bool
	// Generated says that the object holds random values, which no later render gives again.
	Generated bool
	// Contents are the objects in a Namespace, or of a CRD, that is deleted. It is nil if they could not be listed.
	Contents []object.Ref
}

func (c Change) ref() object.Ref { return cmp.Or(c.New, c.Old).Ref() }

func (c Change) creates() bool { return c.New.Exists() && !c.Old.Exists() }

func (c Change) deletes() bool { return c.Old.Exists() && !c.New.Exists() }

func (c Change) updates() bool { return c.Old.Exists() && c.writes() }

func (c Change) writes() bool { return c.New.Exists() && !document.Equal(c.Old.Node, c.New.Node) }

// IsUntried reports whether the object is updated, and no dry run has told whether it can be.
func (c Change) IsUntried() bool {
	wasTried := c.Accepted || c.Immutable
	if wasTried || c.Hook {
		return false
	}
	return c.updates()
}

// Situation is everything that the risks of objects are decided from.
type Situation struct {
	// Changes has every object of the release, whether it changes or not.
	Changes []Change
	// Related are the objects outside the release that [Situation.Wanted] asks for, as far as they could be read.
	Related map[object.ID]object.Object
	// Install says that there is no old version.
	Install bool
	// Masker, if set, keeps the fields that derive from a secret out of the messages.
	Masker *mask.Masker
}

// Assess returns the risks of the kinds destroy, replace and exposure.
func (s Situation) Assess() Report {
	report := Report{Risks: slices.Concat(s.destroyed(), s.replaced())}
	report.Add(s.exposed())
	return report
}

// Wanted names the objects outside the release that would make the risks more exact. Nothing is wanted if nothing changes.
func (s Situation) Wanted() []object.Ref {
	return slices.Concat(s.wantedVolumes(), s.wantedRoles())
}

// where returns the changes that match.
func (s Situation) where(matches func(Change) bool) []Change {
	return slices.DeleteFunc(slices.Clone(s.Changes), func(c Change) bool { return !matches(c) })
}

// decode reads a node into one of Kubernetes' types. An absent node leaves that as it is.
func decode[T any](n *document.Node, into *T) error {
	if n == nil {
		return nil
	}
	return json.Unmarshal(n.JSON(), into)
}

// ofKind returns the changes to the objects of some kinds.
func (s Situation) ofKind(kinds ...object.GroupKind) []Change {
	return s.where(func(c Change) bool { return slices.Contains(kinds, c.ref().ID().GroupKind) })
}
