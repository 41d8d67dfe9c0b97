package chart

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release/helm"
)

// randomize puts random characters of an alphabet in place of each §.
func randomize(random *rand.Rand, text, alphabet string) string {
	for strings.Contains(text, "§") {
		chars := make([]byte, 16)
		for i := range chars {
			chars[i] = alphabet[random.IntN(len(alphabet))]
		}
		text = strings.Replace(text, "§", string(chars), 1)
	}
	return text
}

const letters = "abcdefghijklmnopqrstuvwxyz"

func TestRandomPartHidesNoRealChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ before, after string }{
		{"§", "§"},
		{"db://u:§@host/1", "db://u:§@host/1"},
		{"-----BEGIN KEY-----\n§\n§\n-----END KEY-----\n", "-----BEGIN KEY-----\n§\n§\n-----END KEY-----\n"},
		{"db://u:§@host", "db://u:§@other"},
		{"db://u:§@host/1", "db://u:§@host/2"},
		{"db://u:§@host?tls=on", "db://u:§@host"},
		{"§ old §", "§ new §"},
		{"key=§\nread=yes\nwrite=no", "key=§\nread=no\nwrite=yes"},
		{"key=§\n#debug", "key=§\ndebug"},
		{"key=§\nallow a b", "key=§\nallow a"},
		{"key=§\ndebug", "key=§"},
	} {
		for _, alphabet := range []string{letters, letters + strings.ToUpper(letters) + "0123456789+/!$%&*-_"} {
			for range 200 {
				now, a, b, recorded := randomize(random, c.after, alphabet), randomize(random, c.after, alphabet), randomize(random, c.after, alphabet),
					randomize(random, c.before, alphabet)
				if got := sameButForRandom(now, a, b, recorded); got != (c.before == c.after) {
					t.Fatalf("renders %q, %q and %q against the record %q: got %v", now, a, b, recorded, got)
				}
			}
		}
	}
}

func TestOnlyRandomValuesAreTakenFromTheRecord(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	render := func(name, level string) []object.Object {
		const pod = "{apiVersion: v1, kind: Pod, metadata: {name: %s}, env: [{name: token, value: §}, {name: level, value: %s}]}"
		objects, err := helm.Parse("pod.yaml", randomize(random, fmt.Sprintf(pod, name, level), letters))
		if err != nil {
			t.Fatal(err)
		}
		return objects
	}
	for _, name := range []string{"fixed", "random-§"} {
		recorded, now := render(name, "info"), render(name, "debug")
		reuseRecorded(now, render(name, "debug"), render(name, "debug"), recorded, probes{})
		env := now[0].Get("env").Items
		if now[0].Name() != recorded[0].Name() || !document.Equal(env[0], recorded[0].Get("env").Items[0]) || env[1].GetText("value") != "debug" {
			t.Errorf("the record\n%s\ngave\n%s", recorded[0].YAML(), now[0].YAML())
		}
	}
}

// At 19:17:18 the second is also the minute of one skewed clock, and the hour of the other.
func TestPartsOfAClockDoNotAgreeByAccident(t *testing.T) {
	const skew = 400*24*time.Hour + time.Hour + time.Minute + time.Second
	start := time.Date(2026, 12, 29, 0, 0, 0, 0, time.UTC)
	for _, layout := range []string{time.DateTime, time.RFC3339} {
		for now := start; now.Sub(start) < 24*time.Hour; now = now.Add(7 * time.Second) {
			at := func(shift time.Duration) string { return now.Add(shift).Format(layout) }
			if !sameButForRandom(at(0), at(-skew), at(skew), at(-3*time.Second)) {
				t.Fatalf("%s reads as a change", at(0))
			}
		}
	}
}
