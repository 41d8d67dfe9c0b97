package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
)

// secretKey is one key of one Secret.
type secretKey struct {
	secret object.ID
	key    string
}

// entriesOf returns the data of all the Secrets of a render, and the texts of its other objects that exist already, in base64.
func (p passwordReuse) entriesOf(r *Rendered) map[secretKey]string {
	data := map[secretKey]string{}
	for _, o := range r.AllObjects() {
		id := refIn(o, p.in.Namespace).ID()
		if object.Secret.Is(o) || p.existing[id].Exists() {
			addEntries(data, id, o)
		}
	}
	return data
}

func addEntries(data map[secretKey]string, id object.ID, o object.Object) {
	if object.Secret.Is(o) {
		for _, f := range manifest.Normalize(o, nil).Get("data").Entries() {
			data[secretKey{id, f.Key}] = f.Value.Text
		}
		return
	}
	for path, text := range TextFields(o) {
		data[secretKey{id, path}] = encode(text)
	}
}

// entry holds three versions of the value under one key of a Secret, each in base64.
type entry struct {
	secretKey
	rendered string
	// repeated comes from a second render with the same random values.
	repeated string
	// existing is what the cluster has. It is empty for a new key.
	existing string
}

func (e entry) ambiguityError() error {
	what := "which part of its key " + document.Printable(e.key) + " is the password"
	if e.existing == "" {
		what = "whether the new key " + document.Printable(e.key) + " is one that it has under another name"
	}
	return fmt.Errorf("%s already exists, and hull cannot tell for certain %s; "+
		"a new password could lock the data that was kept, so give the old one as a value, or remove the old key if no data needs it",
		e.secret, what)
}

// linePattern matches a line, or a whole PEM block.
var linePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s:-----BEGIN .*?-----END ).*\n?|.+\n?|\n`) })

// withoutVolatile returns a version of the entry without the lines that change
// even when the random values are the same, as those with a salt or a time do.
func (e entry) withoutVolatile(version string) string {
	if e.repeated == e.rendered {
		return version
	}
	linesOf := func(text string) []string { return linePattern().FindAllString(decode(text), -1) }
	rendered, repeated := linesOf(e.rendered), linesOf(e.repeated)
	if len(rendered) != len(repeated) { // The lines cannot be paired, so any of them may be volatile.
		return ""
	}
	var stable strings.Builder
	for i, line := range linesOf(version) {
		isVolatile := i < len(rendered) && rendered[i] != repeated[i]
		if !isVolatile {
			stable.WriteString(line)
		}
	}
	return encode(stable.String())
}

// differsFrom compares the rendered entry with another version, apart from the volatile lines.
func (e entry) differsFrom(version string) bool {
	return e.withoutVolatile(version) != e.withoutVolatile(e.rendered)
}

// dependsOn reports whether the entry is made from any of some random values:
// it changes in a sample in which those were generated anew, or it contains one.
func (e entry) dependsOn(random map[string]string, samples ...string) bool {
	return slices.ContainsFunc(samples, e.differsFrom) || containsAny(e.rendered, random)
}

// hadOtherPassword reports whether the existing entry would change, and contains none of the recovered passwords.
func (e entry) hadOtherPassword(recovered map[string]string) bool {
	if e.existing == "" {
		return false
	}
	return e.differsFrom(e.existing) && !containsAny(e.existing, recovered)
}

// oldPasswords returns what the existing entry has in place of each random value of
// the rendered one. It returns nothing if that is not certain.
func (e entry) oldPasswords(random map[string]string) map[string]string {
	rendered := base64Layers(e.withoutVolatile(e.rendered))
	existing := base64Layers(e.withoutVolatile(e.existing))
	for i := range min(len(rendered), len(existing)) {
		if present := presentIn(rendered[i], random); len(present) > 0 {
			return oldPasswordsIn(rendered[i], existing[i], present)
		}
	}
	return nil
}

// randomPart returns the stretch of the rendered entry in which two samples differ from it,
// and what the existing entry has there. Both are decoded.
func (e entry) randomPart(sampleA, sampleB string) (rendered, existing string, certain bool) {
	a, b := decode(sampleA), decode(sampleB)
	before, rendered, after := cutDifference(decode(e.rendered), a, b)
	existing, found := between(decode(e.existing), before, after)
	if !found {
		return "", "", false
	}
	// The stretch may span two passwords. A word between them belongs to neither,
	// and may be a value or a user name that has changed, so it must be in the old text too.
	for _, word := range strings.FieldsFunc(rendered, isPunctuation) {
		inEveryRender := strings.Contains(a, word) && strings.Contains(b, word)
		isLiteral := len(word) > 1 && inEveryRender
		if isLiteral && !strings.Contains(existing, word) {
			return "", "", false
		}
	}
	return rendered, existing, isOnePassword(rendered, existing, before+after)
}
