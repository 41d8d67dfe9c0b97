package drift

import (
	"strings"
	"testing"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
)

func TestPolicyRefusesWhatWouldAcceptTooMuch(t *testing.T) {
	for text, want := range map[string]string{
		"accept:\n- {reason: all}":                           "p.yaml:2: an entry needs a reason, and one of",
		"accept:\n- {release: web}":                          "p.yaml:2: an entry needs a reason",
		"accept:\n- {release: '', path: a, reason: r}":       "p.yaml:2: release must be one text",
		"accept:\n- {release: [a], reason: r}":               "p.yaml:2: release must be one text",
		"accept:\n- {relase: web, path: a, reason: r}":       `p.yaml:2: an entry has no field "relase"`,
		"accept:\n- {path: a, reason: r, until: 01.03.2027}": "p.yaml:2: until must be a day",
		"accept:\n- {release: '[', reason: r}":               "p.yaml:2: release: syntax error",
		"accept:\n- web":                                     "p.yaml:2: an entry needs",
		"acept: []":                                          `p.yaml:1: unknown key "acept"`,
		"accept: []\nhealth: {kind: Oven}":                   "p.yaml:2: health must hold a list",
		"- accept":                                           "p.yaml:1: a policy has the keys accept and health",
	} {
		if _, err := ParsePolicy("p.yaml", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestAnEntryHoldsThroughItsLastDayInUTC(t *testing.T) {
	policy := must(ParsePolicy("p.yaml", []byte("accept: [{path: a, reason: r, until: 2027-03-01}]")))
	for now, want := range map[string]int{"2027-03-01T23:59:59Z": 1, "2027-03-02T05:00:00+06:00": 1, "2027-03-01T20:00:00-05:00": 0} {
		if inForce, _ := policy.On(must(time.Parse(time.RFC3339, now))); len(inForce) != want {
			t.Errorf("at %s, %d entries are in force", now, len(inForce))
		}
	}
}

func TestAWriteHoldsWhatIsAcceptedUnlessThePackageChangesIt(t *testing.T) {
	pod := func(container string) object.Object {
		return parse("{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: a, " + container + "}]}}")
	}
	options := Options{Policy: must(ParsePolicy("p.yaml", []byte("accept: [{object: po/x, reason: r}]")))}
	for _, c := range []struct{ state, running, next, want string }{
		{"image: a", "image: hot", "image: a", "image: hot"},
		{"image: a", "image: hot", "image: a, tty: true", "image: hot, tty: true"},
		{"image: a", "image: hot", "image: b", "image: b"},
		{"args: [a, b]", "args: [a, b, c]", "args: [a, b]", "args: [a, b, c]"},
		{"args: [a, b]", "args: [a, b, c]", "args: [a]", "args: [a]"},
		{"image: a", "image: a, workingDir: /hot", "image: a, workingDir: /srv", "image: a, workingDir: /srv"},
	} {
		views := Views{State: pod(c.state), Running: pod(c.running), Package: pod(c.next), Type: schema.Builtin("v1", "Pod")}
		if body, _ := ExamineWrite(views, options).WithValuesLeftAlone(); body.String() != pod(c.want).String() {
			t.Errorf("%+v writes %s", c, body)
		}
	}
}
