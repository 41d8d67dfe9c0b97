package chart

import (
	"errors"
	"regexp"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
)

// withoutValues takes what the user gave out of an error of Helm's. Go's templates
// and tpl quote what they stumble over, and which of it was bound for a Secret is not known yet.
func withoutValues(err error, given *document.Node) error {
	// fail and required say what the chart's author wants said.
	if err == nil || strings.HasPrefix(err.Error(), "execution error at (") {
		return err
	}
	var secrets mask.Masker
	secrets.LearnPasswords(mask.Texts(given)...)
	// A value may well be the name of the chart or of a key, which say where the fault is.
	place := regexp.MustCompile(`[\w./-]+/templates/[\w./-]+(:\d+)*|at <.*?>:|at '/.*?':`)
	text := err.Error()
	message := ""
	places := place.FindAllString(text, -1)
	for i, between := range place.Split(text, -1) {
		if message += secrets.Text(between); i < len(places) {
			message += places[i]
		}
	}
	return errors.New(message)
}
