package mask

import (
	"math"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// text is one view of a field, line by line, so that a password in a file of settings does not hide the rest of the file.
type text struct {
	node  *document.Node
	lines []textLine
	// isPublic says that the value cannot be the successor of another view's secret.
	isPublic bool
}

type textLine struct {
	// plain and shown lack the line break.
	plain, shown string
	// masks counts those in shown.
	masks int
}

// whole is the count of masks in a line of which nothing is shown.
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
		t.lines = k.ofStranger.linesOf(sites, n.Text)
	default:
		t.lines = k.linesOf(sites, n.Text)
	}
	return t
}

func (k *knowledge) linesOf(sites [2]site, plain string) []textLine {
	least := asWord
	if identifies(sites[0].name) && identifies(sites[1].name) {
		least = everywhere
	}
	lines := cutIntoLines(plain, k.secretsIn(plain, inField, least))
	for i, l := range lines {
		key, derived := k.derivedLine(sites[0], l.plain)
		if !derived {
			key, derived = k.derivedLine(sites[1], l.plain)
		}
		if !derived {
			continue
		}
		lines[i].hide()
		if start := l.plain[:strings.Index(l.plain, key)+len(key)]; len(lines) > 1 && strings.HasPrefix(l.shown, start) {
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
		saysWhichObject := s.name == "apiVersion" || s.name == "kind" || identifies(s.name) && k.isName(n.Text)
		return n.Text != "" && !saysWhichObject
	}
	return canBeSecret(n) && k.isSecretByPlace(s, n.Text)
}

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

// harmlessKeys returns those of a file's settings that hold no secret. Another view's line for one has not replaced a secret.
func (t *text) harmlessKeys() map[string]bool {
	harmless := map[string]bool{"": false}
	for _, l := range t.lines {
		if soFar, seen := harmless[keyOf(l.plain)]; soFar || !seen {
			harmless[keyOf(l.plain)] = l.masks == 0
		}
	}
	return harmless
}

func keyOf(line string) string { return line[:max(strings.IndexAny(line, ":="), 0)] }

// hideReplacements masks what one view has in the place of another's secret.
// It may be the password before or after a change, which nothing else tells.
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
				isNew := l.plain != "" && !known[l.plain] && !harmless[keyOf(l.plain)]
				if isNew && l.masks < lacking {
					replacements = append(replacements, &other.lines[i])
				}
			}
		}
	}
	for _, l := range replacements {
		l.hide()
	}
}

// mostMasksLacking returns the most masks in a line of t that has no look-alike in other.
func mostMasksLacking(t, other *text) (most int) {
	lookAlikes := map[string]int{}
	for _, l := range other.lines {
		lookAlikes[l.shown]++
	}
	for _, l := range t.lines {
		if lookAlikes[l.shown]--; lookAlikes[l.shown] < 0 {
			most = max(most, l.masks)
		}
	}
	return most
}

// label tells apart the lines that differ, and that look the same once they are masked.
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
			switch {
			case !differs(l) || !old[l.shown] || !changed[l.shown]:
			case plain[0][l.plain]:
				t.lines[i].shown += before
			default:
				t.lines[i].shown += after
			}
		}
	}
}

// shown returns the value itself if nothing in it is masked.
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
