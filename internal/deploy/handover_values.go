package deploy

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// This file is about the random values of the objects that a release receives. The render reuses them where it can.
// Where the result still lacks one, the move is refused, since a new password or key could lock data away.

// withArrivingValues adds the random values that a hull package has recorded for the arriving objects to those to replay.
func withArrivingValues(in source.Input, handover plan.Handover) source.Input {
	for _, arrival := range handover.Arriving {
		if arrival.State.Exists() {
			in.Generated = withGeneratedOf(in.Generated, arrival.State.Ref(), &arrival.From.Content)
		}
	}
	return in
}

// withGeneratedOf adds an object's random values from a hull package's record, where the key of each names its object.
func withGeneratedOf(generated map[string]*document.Node, ref object.Ref, content *release.Content) map[string]*document.Node {
	for key, value := range content.Generated {
		if !strings.Contains(key, strconv.Quote(ref.Kind)) || !strings.Contains(key, strconv.Quote(ref.Name)) {
			continue
		}
		if generated == nil {
			generated = map[string]*document.Node{}
		}
		generated[key] = value
	}
	return generated
}

// probesOf returns an object as a chart renders it with fixed random values, if it has any. A probe may lack its namespace.
func probesOf(ref object.Ref, content *release.Content) []object.Object {
	isOther := func(o object.Object) bool { return o.Kind() != ref.Kind || o.Name() != ref.Name }
	return slices.DeleteFunc(slices.Clone(content.Probes), isOther)
}

// withArrivingObjects adds the giver's manifest of each arriving object that is not among the running Secrets, for its random values.
func withArrivingObjects(secrets []object.Object, handover plan.Handover) []object.Object {
	running := object.Index(secrets)
	for id, arrival := range handover.Arriving {
		if arrival.State.Exists() && !running[id].Exists() {
			secrets = append(secrets, manifest.Normalize(arrival.State, nil))
		}
	}
	return secrets
}

// checkGeneratedValues refuses a change that would lose a random value of an object that it receives.
func checkGeneratedValues(ctx context.Context, r *Run, c Change) error {
	if r.UsesStandIns() {
		return nil
	}
	var errs []error
	arriving := c.Steps.Where(func(s *plan.Step) bool { return s.From != "" })
	for _, step := range append(arriving, arrivingHooks(c)...) {
		giver := c.Options.Handover.Arriving[step.Ref.ID()].From
		field := lostField(step.Running, step.Package, generatedWordsOf(step.Ref, &giver.Content))
		if field == "" {
			field = regeneratedField(step, &c.Content)
		}
		if field == "" && object.Secret.Is(step.Running) {
			field = lostField(step.Running, step.Package, earlierGeneratedWords(ctx, r, step, giver))
		}
		if field != "" {
			err := document.Errorf(step.Package.Position(), generatedValueIsLost, step.Ref, step.From, document.Printable(field))
			errs = append(errs, err)
		}
		errs = append(errs, checkPasswordStays(c, step))
	}
	return errors.Join(errs...)
}

// arrivingHooks describes the objects that move to the change's hooks, which have no steps yet.
func arrivingHooks(c Change) (steps plan.Plan) {
	for _, o := range object.Distinct(c.hookObjects(c.prePhase(), c.postPhase())) {
		if arrival, moves := c.Options.Handover.Arriving[o.ID()]; moves && arrival.Running.Exists() {
			views := drift.Views{Package: o, Running: arrival.Running}
			steps = append(steps, &plan.Step{Ref: o.Ref(), From: arrival.From.Release.Name, Views: views})
		}
	}
	return steps
}

const generatedValueIsLost = "%s moves here from the release %s, and would lose the generated value in %s; " +
	"give that as a value or read it with lookup, or remove it from the object if nothing needs it"

const passwordStaysBehind = "%s moves here from the release %s, but %s does not, and this release generates a new value for %s; " +
	"a new password could lock the data, so give the Secret its old name, or give the password as a value"

// checkPasswordStays refuses to move data to a release that makes up a new password, while the old one stays in a Secret of another name.
func checkPasswordStays(c Change, step *plan.Step) error {
	if !step.Stateful() {
		return nil
	}
	arrival := c.Options.Handover.Arriving[step.Ref.ID()]
	created := c.hookObjects(c.prePhase(), c.postPhase())
	for _, s := range c.Steps.Only(plan.Create) {
		created = append(created, s.Package)
	}
	for _, secret := range created {
		if !holdsRandomValues(secret, c.Content) || c.Options.Handover.Arriving[secret.ID()].From != nil {
			continue
		}
		// The old one need not look random. A lookup has hidden that since the first revision, and Helm's records never tell.
		for _, old := range arrival.SecretsBehind {
			if sharedKey(old, secret) != "" {
				return document.Errorf(secret.Position(), passwordStaysBehind, step.Ref, step.From, old.Ref(), secret.Ref())
			}
		}
	}
	return nil
}

// sharedKey returns a key under which two Secrets have different values, or "".
func sharedKey(a, b object.Object) string {
	others := manifest.Normalize(b, nil).Get("data")
	for _, f := range manifest.Normalize(a, nil).Get("data").Entries() {
		if other := others.Get(f.Key); other != nil && other.Text != f.Value.Text {
			return f.Key
		}
	}
	return ""
}

// generatedWordsOf returns the words that random functions have put into one of some content's objects.
func generatedWordsOf(ref object.Ref, content *release.Content) map[string]bool {
	words := map[string]bool{}
	o := object.Index(content.AllObjects())[ref.ID()]
	if !o.Exists() {
		return words
	}
	for _, probe := range probesOf(o.Ref(), content) {
		fixed := allWords(probe)
		for word := range allWords(o) {
			words[word] = !fixed[word]
		}
	}
	for _, value := range withGeneratedOf(nil, o.Ref(), content) {
		for n := range value.All() {
			for _, word := range wordsIn(n.Text) {
				words[word] = true
			}
		}
	}
	return words
}

// earlierGeneratedWords looks through the giver's history. A chart that finds its password by lookup generates it only once.
func earlierGeneratedWords(ctx context.Context, r *Run, step *plan.Step, giver *release.Record) map[string]bool {
	words := map[string]bool{}
	losesNothing := lostField(step.Running, step.Package, allWords(step.Running)) == ""
	if losesNothing || giver.Release.Tool.Foreign { // Helm's records do not tell what was random.
		return words
	}
	for _, revision := range giver.Release.Revisions {
		record, err := r.Load(ctx, giver.Release, revision)
		if err != nil { // The giver may have trimmed its history since.
			continue
		}
		for word, generated := range generatedWordsOf(step.Ref, &record.Content) {
			words[word] = words[word] || generated
		}
	}
	return words
}

// lostField returns a field of an object with one of some words that the next version lacks, or "".
func lostField(o, next object.Object, words map[string]bool) string {
	kept := allWords(next)
	fields := source.TextFields(o)
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if slices.ContainsFunc(wordsIn(fields[field]), func(word string) bool { return words[word] && !kept[word] }) {
			return field
		}
	}
	return ""
}

// regeneratedField returns a field of the running object that would get a new random value, such as a certificate, or "".
func regeneratedField(step *plan.Step, content *release.Content) string {
	generated, old := generatedWordsOf(step.Ref, content), allWords(step.Running)
	running, fields := source.TextFields(step.Running), source.TextFields(step.Package)
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		isNew := func(word string) bool { return generated[word] && !old[word] }
		if running[field] != "" && slices.ContainsFunc(wordsIn(fields[field]), isNew) {
			return field
		}
	}
	return ""
}

func allWords(o object.Object) map[string]bool {
	words := map[string]bool{}
	for _, text := range source.TextFields(o) {
		for _, word := range wordsIn(text) {
			words[word] = true
		}
	}
	return words
}

// notGenerated matches a bcrypt hash, which stands for the same password whatever its salt, and a time.
var notGenerated = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}|\d{4}-\d\d-\d\d[T ][\d:.]+Z?( [+-]\d{4} \w+( m=\S+)?)?`)
})

// wordsIn leaves out the words that are short enough to be in two texts by accident.
// A text with no other, such as a password full of symbols, is one word.
func wordsIn(text string) []string {
	const shortest = 4
	isPunctuation := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	isShort := func(word string) bool { return len(word) < shortest }
	rest := notGenerated().ReplaceAllString(text, " ")
	words := slices.DeleteFunc(strings.FieldsFunc(rest, isPunctuation), isShort)
	if len(words) == 0 && rest == text {
		return slices.DeleteFunc([]string{text}, isShort)
	}
	return words
}
