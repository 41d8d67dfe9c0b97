package mask

import (
	"math"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// text is one view of a field. It is masked line by line, so that a password in a config file does not hide the rest of the file.
type text struct {
	node  *document.Node
	lines []textLine
	// isPublic says that the value is no secret, even if it replaces one in another view.
	isPublic bool
}

type textLine struct {
	// plain is the line and shown is its masked form, both without the line break.
	plain, shown string
	// masks is the number of masks in shown, or whole.
	masks int
}

// whole is the count of masks for a line that is hidden entirely. It ranks above any line that is masked in part.
const whole = math.MaxInt

func (l *textLine) hide() { l.shown, l.masks = Hidden, whole }

// textOf masks what a value holds, with no regard to the other views.
func (k *knowledge) textOf(sites [2]site, n *document.Node) *text {
	t := &text{node: n, isPublic: k.public[n]}
	switch {
	case k.isSecretAsWhole(sites[0], n), k.isSecretAsWhole(sites[1], n):
		t.lines = []textLine{{plain: n.String(), shown: Hidden, masks: whole}}
	case !canBeSecret(n):
		t.isPublic = true
	case t.isPublic:
		t.lines = k.ofUntrusted.linesOf(sites, n.Text)
	default:
		t.lines = k.linesOf(sites, n.Text)
	}
	return t
}

// linesOf masks the secrets and the derived lines inside a text.
func (k *knowledge) linesOf(sites [2]site, plain string) []textLine {
	least := asWord
	if identifies(sites[0].name) && identifies(sites[1].name) {
		least = everywhere // The password postgres must not hide the image or the name postgres.
	}
	lines := cutIntoLines(plain, k.secretsIn(plain, inField, least))
	for i, l := range lines {
		prefix, derived := k.derivedLine(sites[0], l.plain)
		if !derived {
			prefix, derived = k.derivedLine(sites[1], l.plain)
		}
		if !derived {
			continue
		}
		lines[i].hide()
		// In a config file, keep the indent and the setting's name, unless those hold a secret too.
		start := l.plain[:strings.Index(l.plain, prefix)+len(prefix)]
		if len(lines) > 1 && strings.HasPrefix(l.shown, start) {
			lines[i].shown = start + Hidden
		}
	}
	return lines
}

func (k *knowledge) isSecretAsWhole(s site, n *document.Node) bool {
	switch {
	case s.isSecretData(n):
		return true
	case k.hidesAll && !k.public[n]:
		isType := s.name == "apiVersion" || s.name == "kind"
		saysWhichObject := isType || k.refersToObject(s, n.Text)
		return n.Text != "" && !saysWhichObject
	}
	return canBeSecret(n) && k.isSecretByPlace(s, n.Text)
}

// cutIntoLines splits a text into lines, and masks the part of each secret that falls in each line.
func cutIntoLines(plain string, secrets []span) (lines []textLine) {
	secrets = merged(secrets)
	start := 0
	for l := range strings.SplitSeq(plain, "\n") {
		end := start + len(l)
		for len(secrets) > 0 && secrets[0].end <= start {
			secrets = secrets[1:]
		}
		var inLine []span
		for _, s := range secrets {
			if s.start >= end {
				break
			}
			inLine = append(inLine, span{max(s.start, start) - start, min(s.end, end) - start})
		}
		masked := textLine{l, without(l, inLine), len(inLine)}
		if masked.masks > 0 && masked.shown == Hidden {
			masked.hide()
		}
		lines = append(lines, masked)
		start = end + 1
	}
	return lines
}

func (t *text) isMasked() bool {
	return t != nil && slices.ContainsFunc(t.lines, func(l textLine) bool { return l.masks > 0 })
}

func (t *text) plainLines() map[string]bool {
	plain := make(map[string]bool, len(t.lines))
	for _, l := range t.lines {
		plain[l.plain] = true
	}
	return plain
}

// harmlessKeys returns the names of a config file's settings that have no secret in any of their lines.
// If another view changes such a setting, the new line has not replaced a secret.
func (t *text) harmlessKeys() map[string]bool {
	harmless := map[string]bool{"": false} // A line that sets nothing is never known to be harmless.
	for _, l := range t.lines {
		key := keyOf(l.plain)
		harmlessSoFar, seen := harmless[key]
		if harmlessSoFar || !seen {
			harmless[key] = l.masks == 0
		}
	}
	return harmless
}

func keyOf(line string) string { return line[:max(strings.IndexAny(line, ":="), 0)] }

// hideReplacements masks the lines that one view has in the place of another view's secret.
// Such a line may be the password before or after a change, which the Masker has never been told.
func hideReplacements(views []*text) {
	var replacements []*textLine
	for _, secret := range views {
		if !secret.isMasked() {
			continue
		}
		known, harmless := secret.plainLines(), secret.harmlessKeys()
		for _, other := range views {
			if other == nil || other.isPublic {
				continue
			}
			lacking := mostMasksLacking(secret, other)
			for i, l := range other.lines {
				isNew := l.plain != "" && !known[l.plain]
				mayReplaceSecret := isNew && !harmless[keyOf(l.plain)]
				if mayReplaceSecret && l.masks < lacking {
					replacements = append(replacements, &other.lines[i])
				}
			}
		}
	}
	for _, l := range replacements {
		l.hide()
	}
}

// mostMasksLacking looks at the lines of t that other does not have, once both are masked, and returns
// the most masks in any of them. A new line of other with fewer masks may show one of those secrets' successors.
func mostMasksLacking(t, other *text) (most int) {
	lookAlikes := map[string]int{}
	for _, l := range other.lines {
		lookAlikes[l.shown]++
	}
	for _, l := range t.lines {
		lookAlikes[l.shown]--
		if lookAlikes[l.shown] < 0 {
			most = max(most, l.masks)
		}
	}
	return most
}

// label appends (before) and (after) to lines that differ but look the same once they are masked.
func label(views []*text) {
	views = slices.Clone(views)
	if views[0] == nil || !slices.ContainsFunc(views, (*text).isMasked) {
		return
	}
	views = slices.DeleteFunc(views, func(t *text) bool { return t == nil })
	plain := make([]map[string]bool, len(views))
	for i, t := range views {
		plain[i] = t.plainLines()
	}
	differs := func(l textLine) bool {
		return l.masks > 0 && slices.ContainsFunc(plain, func(lines map[string]bool) bool { return !lines[l.plain] })
	}
	old, changed := map[string]bool{}, map[string]bool{}
	for _, t := range views {
		for _, l := range t.lines {
			if differs(l) && plain[0][l.plain] {
				old[l.shown] = true
			} else if differs(l) {
				changed[l.shown] = true
			}
		}
	}
	for _, t := range views {
		for i, l := range t.lines {
			looksAlike := old[l.shown] && changed[l.shown]
			switch {
			case !differs(l) || !looksAlike:
			case plain[0][l.plain]:
				t.lines[i].shown += before
			default:
				t.lines[i].shown += after
			}
		}
	}
}

// shown joins the masked lines into the value to print. It returns the original node if nothing is masked.
// If the text is known from a render with stand-ins, that version is printed, since it says more than a mask.
func (k *knowledge) shown(sites [2]site, t *text) *document.Node {
	if standIn, found := k.standIns[t.node.Text]; found && t.isMasked() {
		if instead := k.textOf(sites, t.node.WithText(standIn)); !instead.isHidden() {
			t = instead
		}
	}
	shown := t.node.Text
	if t.isMasked() {
		lines := make([]string, len(t.lines))
		for i, l := range t.lines {
			lines[i] = l.shown
		}
		shown = strings.Join(lines, "\n")
	}
	if len(k.public) > 0 {
		shown = nameStandIns(shown)
	}
	if shown == t.node.Text && !t.isMasked() {
		return t.node
	}
	return t.node.WithText(shown)
}

func (t *text) isHidden() bool { return len(t.lines) == 1 && t.lines[0].masks == whole }
