package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/parallel"
	"hull.dev/hull/internal/values"
)

// Values is what a command says about values. What it leaves unsaid, the release remembers.
type Values struct {
	Overrides []values.Override
	// Profile and Environment are nil where they were not given.
	Profile, Environment *string
	// So are Patches, and the name of the PostRenderer that the source runs.
	Patches      *[]release.Patch
	PostRenderer *string
	// Encrypted are the files that a helmfile has decrypted for them.
	Encrypted []release.EncryptedFile
	// Reuse lays Overrides over the recorded ones. Reset drops those even if there are no new ones.
	Reuse, Reset bool
	source.Switches
}

// inputs combines what was given with what is on record.
func (s *Session) inputs(grammar values.Grammar, given Values, recorded release.Inputs) release.Inputs {
	in := recorded
	in.Profile = *cmp.Or(given.Profile, &recorded.Profile)
	in.Environment = *cmp.Or(given.Environment, &recorded.Environment)
	in.Patches = *cmp.Or(given.Patches, &recorded.Patches)
	in.PostRenderer = *cmp.Or(given.PostRenderer, &recorded.PostRenderer)
	switch {
	case given.Reuse:
		// A pipeline that repeats one command must not grow the record for ever.
		older := slices.DeleteFunc(slices.Clone(recorded.Overrides), func(o values.Override) bool {
			return slices.ContainsFunc(given.Overrides, o.Same)
		})
		in.Overrides = slices.Concat(older, given.Overrides)
	case given.Reset:
		in.Overrides, in.Encrypted = given.Overrides, given.Encrypted
	case len(given.Overrides) > 0:
		in.Overrides, in.Encrypted = given.Overrides, given.Encrypted
		kept := grammar.Keys(in.Overrides)
		dropped := slices.DeleteFunc(grammar.Keys(recorded.Overrides), func(key string) bool {
			_, found := slices.BinarySearch(kept, key)
			return found
		})
		if len(dropped) > 0 {
			s.Warn("the given values replace the recorded overrides, which drops %s", document.Printable(strings.Join(dropped, ", ")))
		}
	}
	return in
}

// LostValuesError means that a run would need the overrides of a revision whose content is lost.
type LostValuesError struct {
	Name     string
	Revision int
}

func (e *LostValuesError) Error() string {
	return fmt.Sprintf("the overrides of revision %d of %s are lost with a part of its record", e.Revision, e.Name)
}

// RenderInput returns what a render for a release depends on. Where the release has
// no deployed or no newest revision, that record is empty but for its Release.
func (s *Session) RenderInput(ctx context.Context, grammar values.Grammar, deployed, newest *release.Record, given Values) (
	source.Input, error,
) {
	head := deployed.Release
	remembered := deployed
	if head.Deployed() == nil && (given.Reuse || newest.Revision.Status != release.Uninstalled) {
		remembered = newest
	}
	nothingGiven := !given.Reset && !given.Reuse && len(given.Overrides) == 0
	if remembered != deployed && nothingGiven && len(remembered.Content.Inputs.Overrides) > 0 {
		s.Advise(UndeployedOverrides, "using the overrides of revision %d, which was never deployed", remembered.Revision.Number)
	}
	if remembered.ContentLost && (nothingGiven || given.Reuse) {
		return source.Input{}, &LostValuesError{head.Name, remembered.Revision.Number}
	}
	in := source.Input{
		Name: head.Name, Namespace: head.Marks().Namespace,
		Inputs:   s.inputs(grammar, given, remembered.Content.Inputs),
		AllowEnv: s.inspector.AllowEnv, Trusted: s.inspector.Trusted, Switches: given.Switches, Decrypt: s.inspector.Decrypt,
		Lookup: func(apiVersion, kind, namespace, name string) (*document.Node, error) {
			return s.lookup(ctx, object.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
		},
		Generated: map[string]*document.Node{}, Deployed: deployed.Content.Generated,
	}
	// A failed install may have left a volume behind that knows the password it drew.
	maps.Copy(in.Generated, newest.Content.Generated)
	maps.Copy(in.Generated, deployed.Content.Generated)
	if s.UsesStandIns() {
		in.Generated, in.Deployed = nil, nil
		// A stand-in need not meet the schema.
		in.SkipSchema = in.SkipSchema || slices.ContainsFunc(in.Overrides, func(o values.Override) bool { return o.StandIn != nil })
	}
	s.Masker.LearnTexts(in.Secrets()...)
	if folded, err := grammar.Apply(nil, in.Overrides); err == nil { // Otherwise the render says what is wrong.
		s.Masker.LearnDocuments(folded)
	}
	err := parallel.All(
		func() (err error) {
			in.Capabilities.KubeVersion, err = s.Client.Version(ctx)
			return err
		},
		func() (err error) {
			in.Capabilities.APIVersions, err = s.Client.APIs(ctx)
			return err
		})
	return in, err
}

// WithCluster renders for a release that is not installed, with what the cluster tells templates.
func (n *Inspector) WithCluster(ctx context.Context, in source.Input, render func(source.Input) error) error {
	_, err := Perform(ctx, n, func(ctx context.Context, s *Session) (struct{}, error) {
		empty := &release.Record{Release: &release.Release{}}
		live, err := s.RenderInput(ctx, values.Own, empty, empty, Values{})
		if err != nil {
			return struct{}{}, err
		}
		in := in
		in.Offline = false
		in.Lookup = live.Lookup
		in.Capabilities.KubeVersion = cmp.Or(in.Capabilities.KubeVersion, live.Capabilities.KubeVersion)
		in.Capabilities.APIVersions = slices.Concat(in.Capabilities.APIVersions, live.Capabilities.APIVersions)
		return struct{}{}, render(in)
	})
	return err
}
