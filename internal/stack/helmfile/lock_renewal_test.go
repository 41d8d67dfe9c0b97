package helmfile

import (
	"strings"
	"testing"
)

func TestEntriesOfARenewedLock(t *testing.T) {
	// A pin is CHART CONSTRAINT NEWEST, and is chosen unless NEWEST is in brackets. An entry is CHART VERSION.
	for about, c := range map[string]struct {
		old, pins, want string
		same            bool
	}{
		"by name, and then by release":  {"", "b * 1.0.0, a ^2 2.0.0, a ^1 1.0.0, a ^2 2.0.0", "a 2.0.0, a 1.0.0, b 1.0.0", false},
		"a release has left":            {"a 1.0.0, b 1.0.0", "a * 1.0.0", "a 1.0.0", false},
		"nothing is new":                {"a 1.0.0, a 2.0.0", "a ^2 2.0.0, a ^1 1.0.0", "a 2.0.0, a 1.0.0", true},
		"the order gives another":       {"a 1.0.0, a 2.0.0", "a * 2.0.0, a ^1 1.0.0", "a 2.0.0, a 1.0.0", false},
		"another chart is kept":         {"a 1.0.0, b 1.0.0", "a * 1.1.0, b * (1.1.0)", "a 1.1.0, b 1.0.0", false},
		"another version is kept":       {"a 1.0.0, a 2.0.0", "a ^1 1.1.0, a ^2 (2.1.0)", "a 2.0.0, a 1.1.0", false},
		"a shared entry is kept first":  {"a 1.0.0", "a ^1 1.1.0, a ^1 (1.1.0)", "a 1.0.0, a 1.1.0", false},
		"an unknown release's is kept":  {"a 1.0.0, b 1.0.0, c 1.0.0", "a * 1.0.0, b * (1.1.0)", "a 1.0.0, b 1.0.0, c 1.0.0", true},
		"a gap is filled, unasked":      {"a 1.0.0", "a * 1.0.0, b * (1.1.0)", "a 1.0.0, b 1.1.0", false},
		"no old entry holds a pin back": {"a 1.0.0, a 1.1.0, b 1.0.0", "a ^1 1.2.0, b * (1.0.0)", "a 1.2.0, b 1.0.0", false},
	} {
		r := &Renewal{partial: strings.Contains(c.pins, "(")}
		for text := range strings.FieldsFuncSeq(c.old, func(r rune) bool { return r == ',' }) {
			words := strings.Fields(text)
			r.old.Dependencies = append(r.old.Dependencies, lockedChart{Name: words[0], Version: words[1]})
		}
		for text := range strings.SplitSeq(c.pins, ",") {
			words := strings.Fields(text)
			pin := &Pin{Release: &Release{}, chart: words[0], Newest: strings.Trim(words[2], "()")}
			pin.Version = words[1]
			pin.chosen = pin.Newest == words[2]
			pin.Previous = r.old.versionFor(pin)
			r.Pins = append(r.Pins, pin)
		}
		next := lock{Dependencies: r.entries()}
		for _, pin := range r.Pins {
			pin.Locked = next.versionFor(pin)
		}
		var got []string
		for _, entry := range next.Dependencies {
			got = append(got, entry.Name+" "+entry.Version)
		}
		if strings.Join(got, ", ") != c.want || r.saysTheSame(next) != c.same {
			t.Errorf("%s: got %v and %v, want %s and %v", about, got, r.saysTheSame(next), c.want, c.same)
		}
	}
}
