package helmfile

import (
	"strings"
	"testing"
)

func BenchmarkRender(b *testing.B) {
	data := scopeOf(environment{Name: "live", Values: tree{"db": tree{"port": 5432, "host": "db"}}}, "")
	for name, text := range map[string]string{
		"field":  "{{ .Environment.Name }}",
		"values": strings.Repeat("a: {{ .Values.db.host | default \"x\" | quote }}\nb: {{ toYaml .Values.db | nindent 2 }}\n", 20),
	} {
		b.Run(name, func(b *testing.B) {
			r := (&Machine{}).rendererIn(b.Context(), b.TempDir())
			for b.Loop() {
				if _, err := r.render("t", text, data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
