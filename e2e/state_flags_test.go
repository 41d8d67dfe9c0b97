package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"hull.dev/hull/internal/sandbox"
)

// TestStateFlagsLikeHelmfile holds the three --state-values flags to helmfile's own. Where that fails, hull must fail too.
func TestStateFlagsLikeHelmfile(t *testing.T) {
	t.Parallel()
	tools, err := sandbox.Tools(t.Context(), "stories")
	if err != nil {
		t.Fatal(err)
	}
	term := newTerminal(t)
	term.env = append(term.env, "HELMFILE_UPGRADE_NOTICE_DISABLED=1")
	const file = `environments:
  default: {values: [{a: own, m: {x: own}, l: [{x: 1}, {x: 2}, 3]}]}
---
releases: [{name: web, chart: ./app, labels: {values: {{ printf "%#v" .Values | quote }}}}]
`
	for name, text := range map[string]string{
		"helmfile.yaml.gotmpl": file, "sub/helmfile.yaml.gotmpl": file, "parent.yaml": "helmfiles: [helmfile.yaml.gotmpl]",
		"one.yaml": "{a: 1.10, m: {x: null, z: yes}, l: [9]}", "two.yaml.gotmpl": "b: {{ .Environment.Name }}\nl: [null, 8]",
		"sub/one.yaml": "a: below",
	} {
		term.write(name, text)
	}
	for seed := range 5 * *helmfileDraws {
		d := drawer{rand.New(rand.NewPCG(uint64(seed), 1))}
		args := append([]string{"list", "--output", "json"}, d.stateFlags()...)
		theirs, theirErr := term.command(tools+"/helmfile", append([]string{"-q"}, args...)...).Output()
		ours, ourErr := term.command("hull", append([]string{"stack"}, args...)...).Output()
		if (theirErr == nil) != (ourErr == nil) {
			t.Errorf("%q ends with %v, and under helmfile with %v", args, ourErr, theirErr)
		} else if ourErr == nil && sortedDocuments(t, string(ours)) != sortedDocuments(t, string(theirs)) {
			t.Errorf("%q gives\n%s\nand helmfile\n%s", args, ours, theirs)
		}
	}
}

func (d drawer) stateFlags() []string {
	const usual = "helmfile.yaml.gotmpl"
	flags := []string{"-f", d.one(usual, usual, usual, "sub/"+usual, "parent.yaml")}
	for range 1 + d.IntN(3) {
		var pairs []string
		for range 1 + d.IntN(3) {
			key := d.one("a", "b", "c", "m.x", "m.y.z", `m.d\.e`, "l[0].x", "l[1].y", "l[2]", "l[4]",
				"k[1][2]", "k[]", "c d", "e.", ".f", `g\`)
			value := d.one("True", "false", "NULL", "nil", "0", "007", "-5", "+5", "1.20", "1e3", "99999999999999999999",
				"", "x=y", "a b", "{p}", "[p]", `"q"`, `'q'r`, "é", d.one(`"p,q"`, `p\,q`, "{p,q}"))
			pairs = append(pairs, fmt.Sprint(key, "=", value))
		}
		flags = append(flags, d.one("--state-values-set", "--state-values-set-string"), strings.Join(pairs, ","))
	}
	for range d.IntN(3) {
		flags = append(flags, "--state-values-file", d.one("one.yaml", "one.yaml", "two.yaml.gotmpl", "*o*e.yaml"))
	}
	return flags
}
