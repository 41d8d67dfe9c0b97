package chart

import (
	"errors"
	"regexp"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
)

// withoutValues masks the user's values in an error from Helm. Go's templates and tpl quote the
// value that they fail on, and without a render hull cannot know which values are meant for a Secret.
func withoutValues(err error, given *document.Node) error {
	// This is how Helm reports a call of fail or required, whose message the chart's author has chosen.
	// See https://github.com/helm/helm/blob/v4.3.2/pkg/engine/engine.go#L501.
	if err == nil || strings.HasPrefix(err.Error(), "execution error at (") {
		return err
	}
	var secrets mask.Masker
	secrets.LearnPasswords(mask.Texts(given)...)
	// The parts that say where the error is stay readable, even if a value equals the name of the chart or of a key.
	place := regexp.MustCompile(`[\w./-]+/templates/[\w./-]+(:\d+)*|at <.*?>:|at '/.*?':`)
	text := err.Error()
	message := ""
	places := place.FindAllString(text, -1)
	for i, between := range place.Split(text, -1) {
		message += secrets.Text(between)
		if i < len(places) {
			message += places[i]
		}
	}
	return errors.New(message)
}
