package mask

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Log returns a container's output without the release's secrets, and without those of its pod's own documents.
//
// A program may print anything that it was given, under any name. So each value of those Secrets is masked, even an
// ordinary word, and the text is searched for settings as a config file is. The Masker learns nothing from this.
func (m *Masker) Log(text string, ofPod ...*document.Node) string {
	if m.ShowSecrets {
		return text
	}
	var pod knowledge
	pod.init()
	for _, d := range ofPod {
		for _, secret := range pod.placedIn(d) {
			pod.addPassword(secret.text)
			for line := range strings.Lines(secret.text) { // A logger may put its prefix before each line.
				pod.addSecret(strings.TrimSpace(line))
			}
		}
	}
	k, done := m.read()
	defer done()
	return without(text, slices.Concat(k.secretsIn(text, inField, inMessages), pod.secretsIn(text, inField, inMessages), k.quoted(text)))
}
