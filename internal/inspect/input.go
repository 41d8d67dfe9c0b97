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

// Values has a command's flags about values. Whatever they leave out is taken from the release's record.
type Values struct {
	Overrides []values.Override
	// Profile, Environment, Patches and PostRenderer are nil where they were not given.
	Profile, Environment *string
	Patches              *[]release.Patch
	// PostRenderer is the name of the program that the source runs.
	PostRenderer *string
	// Encrypted are the files that a helmfile has decrypted for the overrides and the patches.
	Encrypted []release.EncryptedFile
	// Reuse lays Overrides over the recorded ones. Reset drops those even if there are no new ones.
	Reuse, Reset bool
	source.Switches
}

// replacesOverrides reports whether the recorded overrides are dropped.
func (v Values) replacesOverrides() bool {
	if v.Reuse {
		return false
	}
	return v.Reset || len(v.Overrides) > 0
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
		// Drop each override that is given again, or a pipeline that repeats one command would grow the record for ever.
		older := slices.DeleteFunc(slices.Clone(recorded.Overrides), func(o values.Override) bool {
			return slices.ContainsFunc(given.Overrides, o.Same)
		})
		in.Overrides = slices.Concat(older, given.Overrides)
	case given.Reset:
		in.Overrides, in.Encrypted = given.Overrides, given.Encrypted
	case len(given.Overrides) > 0:
		in.Overrides, in.Encrypted = given.Overrides, given.Encrypted
		if dropped := droppedKeys(grammar, recorded.Overrides, given.Overrides); len(dropped) > 0 {
			s.Warn("the given values replace the recorded overrides, which drops %s", document.Printable(strings.Join(dropped, ", ")))
		}
	}
	return in
}

// droppedKeys returns the keys that the recorded overrides set, and the given ones do not.
func droppedKeys(grammar values.Grammar, recorded, given []values.Override) []string {
	givenKeys := grammar.Keys(given)
	return slices.DeleteFunc(grammar.Keys(recorded), func(key string) bool {
		_, found := slices.BinarySearch(givenKeys, key)
		return found
	})
}

// inputsOnRecord returns the inputs that a render starts from. They are the deployed revision's or, if there is none, the newest's.
func (s *Session) inputsOnRecord(deployed, newest *release.Record, given Values) (release.Inputs, error) {
	head, from := deployed.Release, deployed
	// After an uninstall, the old values count only if the user asks for them.
	usesNewest := given.Reuse || newest.Revision.Status != release.Uninstalled
	if head.Deployed() == nil && usesNewest {
		from = newest
	}
	if given.replacesOverrides() {
		return from.Content.Inputs, nil
	}
	undeployed := from != deployed && len(from.Content.Inputs.Overrides) > 0
	if undeployed && !given.Reuse {
		s.Advise(UndeployedOverrides, "using the overrides of revision %d, which was never deployed", from.Revision.Number)
	}
	if from.ContentLost {
		return release.Inputs{}, &LostValuesError{head.Name, from.Revision.Number}
	}
	return from.Content.Inputs, nil
}

// LostValuesError means that a run would need the overrides of a revision whose content is lost.
type LostValuesError struct {
	Name     string
	Revision int
}

func (e *LostValuesError) Error() string {
	return fmt.Sprintf("the overrides of revision %d of %s cannot be read, since a part of its record is missing", e.Revision, e.Name)
}

// RenderInput returns what a render for a release depends on. Where the release has
// no deployed or no newest revision, that record is empty but for its Release.
func (s *Session) RenderInput(ctx context.Context, grammar values.Grammar, deployed, newest *release.Record, given Values) (
	source.Input, error,
) {
	head := deployed.Release
	recorded, err := s.inputsOnRecord(deployed, newest, given)
	if err != nil {
		return source.Input{}, err
	}
	in := source.Input{
		Name: head.Name, Namespace: head.Marks().Namespace,
		Inputs:   s.inputs(grammar, given, recorded),
		AllowEnv: s.inspector.AllowEnv, Trusted: s.inspector.Trusted, Switches: given.Switches, Decrypt: s.inspector.Decrypt,
		Lookup: func(apiVersion, kind, namespace, name string) (*document.Node, error) {
			return s.lookup(ctx, object.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
		},
		Generated: map[string]*document.Node{}, Deployed: deployed.Content.Generated,
	}
	// Replay the random values of a failed revision too. It may have left a volume whose data has the password that it generated.
	maps.Copy(in.Generated, newest.Content.Generated)
	maps.Copy(in.Generated, deployed.Content.Generated)
	if s.UsesStandIns() {
		in.Generated, in.Deployed = nil, nil
		// A stand-in need not meet the values schema.
		in.SkipSchema = in.SkipSchema || slices.ContainsFunc(in.Overrides, func(o values.Override) bool { return o.StandIn != nil })
	}
	s.Masker.LearnTexts(in.Secrets()...)
	if folded, err := grammar.Apply(nil, in.Overrides); err == nil { // Otherwise the render says what is wrong.
		s.Masker.LearnDocuments(folded)
	}
	err = parallel.All(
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

// WithCluster calls render with the cluster's capabilities and lookup added to an input, as for a release that is not installed.
func (n *Inspector) WithCluster(ctx context.Context, in source.Input, render func(source.Input) error) error {
	_, err := Perform(ctx, n, func(ctx context.Context, s *Session) (struct{}, error) {
		empty := &release.Record{Release: &release.Release{}}
		live, err := s.RenderInput(ctx, values.Own, empty, empty, Values{})
		if err != nil {
			return struct{}{}, err
		}
		in := in // Each attempt starts from the input as it was given.
		in.Offline = false
		in.Lookup = live.Lookup
		in.Capabilities.KubeVersion = cmp.Or(in.Capabilities.KubeVersion, live.Capabilities.KubeVersion)
		in.Capabilities.APIVersions = slices.Concat(in.Capabilities.APIVersions, live.Capabilities.APIVersions)
		return struct{}{}, render(in)
	})
	return err
}
