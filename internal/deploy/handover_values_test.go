package deploy

import (
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

func TestLostGeneratedValue(t *testing.T) {
	secret := func(text string) object.Object { return named("v1", "Secret", "db").SetText(text, "stringData", "key") }
	hash := func(salt string) string { return "ann:$2a$10$" + strings.Repeat(salt, 53) }
	for _, c := range []struct {
		about, probe, old, next string
		lost                    bool
	}{
		{"it is reused", "aaaaaaaa", "k3Jd8sLq", "k3Jd8sLq", false},
		{"it is replaced", "aaaaaaaa", "k3Jd8sLq", "changeme", true},
		{"it is all symbols", "cccccccc", "k3#d8!L~", "changeme", true},
		{"only the host changes", "db://ann:aaaaaaaa@north", "db://ann:k3Jd8sLq@north", "db://ann:k3Jd8sLq@south", false},
		{"one of two is lost", "aaaa,aaaa", "k3Jd,8sLq", "k3Jd,none", true},
		{"it was given", "given", "given", "other", false},
		{"a hash gets a new salt", "digest", hash("x"), hash("y"), false},
		{"it is a time", "2001-09-09 01:46:40 +0000 UTC", "2024-05-01 10:00:00.123456 +0000 UTC m=+0.01", "later", false},
	} {
		old := secret(c.old)
		giver := &release.Content{Objects: []object.Object{old}, Probes: []object.Object{secret(c.probe)}}
		if field := lostField(old, secret(c.next), generatedWordsOf(old.Ref(), giver)); (field != "") != c.lost {
			t.Errorf("%s: the lost field is %q", c.about, field)
		}
	}
}
