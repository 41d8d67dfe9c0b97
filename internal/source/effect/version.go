package effect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/parallel"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// The budget of one check.
const (
	MaxTrials   = 400
	MaxDuration = time.Minute
)

// These say why a value was not checked, in words that follow "since". They leave out the render's own error, which may quote a secret.
var (
	errNewFails = errors.New("the new version does not render with fixed random values")
	errOldFails = errors.New("the old version does not render any more")
	errBudget   = errors.New("the budget for renders is spent")
)

// budget counts the trials of both versions.
type budget struct {
	limit    int64
	deadline time.Time
	asked    atomic.Int64
}

func newBudget(limit int) *budget {
	return &budget{limit: int64(cmp.Or(limit, MaxTrials)), deadline: time.Now().Add(MaxDuration)}
}

// take reports whether one more trial may be made.
func (b *budget) take() bool { return time.Now().Before(b.deadline) && b.asked.Add(1) <= b.limit }

func (b *budget) spent() int { return int(min(b.asked.Load(), b.limit)) }

// forTrials returns an input whose renders differ only where the values do. It asks the cluster for each object once.
func forTrials(in source.Input, decrypt sops.Decrypter) source.Input {
	in.Fixed = true
	in.Regenerate = nil
	in.Decrypt = decrypt
	if lookup := in.Lookup; lookup != nil {
		var found parallel.Memo[object.Ref, *document.Node]
		in.Lookup = func(apiVersion, kind, namespace, name string) (*document.Node, error) {
			ref := object.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
			return found.Get(ref, func() (*document.Node, error) { return lookup(apiVersion, kind, namespace, name) })
		}
	}
	return in
}

// version is one version of a package, with the output that its trials are compared with.
type version struct {
	render source.Renderer
	input  source.Input
	budget *budget
	base   output
	// checksums has what a key that no template knows changes, by the maps that it was put in.
	checksums *parallel.Memo[string, change]
}

// openVersion renders with the first of the inputs that works.
func openVersion(ctx context.Context, src source.Tunable, b *budget, inputs ...source.Input) (v *version, err error) {
	v = &version{render: src.ForTrials(), budget: b, checksums: &parallel.Memo[string, change]{}}
	for _, v.input = range inputs {
		b.take() // A version is rendered once even beyond the budget, so that an error here is always its own.
		var rendered *source.Rendered
		if rendered, err = v.render(ctx, v.input); err == nil {
			v.base = outputOf(rendered)
			v.input.Generated = rendered.Generated // A package's random values stay the same only if they are replayed.
			return v, nil
		}
	}
	return nil, err
}

// withoutSchema returns the version for trials whose values need not be valid.
func (v *version) withoutSchema() *version {
	lenient := *v
	lenient.input.SkipSchema = true
	return &lenient
}

// errRejected is the error of a trial that the schema or a template has refused.
var errRejected = errors.New("the values are rejected")

// try returns what the edits change. Its error is errRejected, or else says why there was no trial.
func (v *version) try(ctx context.Context, edits []values.Entry) (change, error) {
	if !v.budget.take() {
		return nil, errBudget
	}
	in := v.input
	in.Edits = slices.Concat(in.Edits, edits)
	rendered, err := v.render(ctx, in)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, errRejected
	}
	return between(v.base, outputOf(rendered)), nil
}

// effect is try, but a checksum over all the values, or over a map of them, does not count: any key changes that.
func (v *version) effect(ctx context.Context, edits []values.Entry) (change, error) {
	changed, err := v.try(ctx, edits)
	if err != nil || !changed.onlyDigests() {
		return changed, err
	}
	controls := controlsFor(edits)
	byAnyKey, err := v.checksums.Get(fmt.Sprint(controls), func() (change, error) { return v.withoutSchema().try(ctx, controls) })
	switch {
	case errors.Is(err, errRejected): // A template goes through the map's keys.
		return changed, nil
	case err != nil:
		return nil, err
	case byAnyKey.coversDigestsOf(changed):
		return nil, nil
	}
	return changed, nil
}

// controlsFor returns a value that no template knows, beside each of the edits.
func controlsFor(edits []values.Entry) (controls []values.Entry) {
	for _, edit := range edits {
		keys := append(slices.Clone(edit.Keys[:len(edit.Keys)-1]), "hullControlKey")
		controls = append(controls, values.Entry{Keys: keys, Value: document.NewString("control")})
	}
	return slices.CompactFunc(controls, func(a, b values.Entry) bool { return slices.Equal(a.Keys, b.Keys) })
}
