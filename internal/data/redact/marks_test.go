package redact

import (
	"testing"

	"hull.dev/hull/internal/data/document"
)

func TestMarksFindWhatTemplatesMakeOfASecret(t *testing.T) {
	marks := NewMarks("plum<orchard>&7", "48151623", "ab1")
	for text, want := range map[string]bool{
		`{"p":"plum\u003corchard\u003e\u00267"}`: true, "plum&lt;orchard&gt;&amp;7": true, "pin=4.8151623e+07": true,
		"dXNlcjpwbHVtPG9yY2hhcmQ+Jjc=": true, "ab1": true, "lab12": false, "plum": false,
	} {
		if got := marks.In(document.NewString(text)); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
