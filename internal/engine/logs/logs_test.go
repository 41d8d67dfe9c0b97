package logs

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/document/documenttest"
	"hull.dev/hull/internal/data/object"
)

func TestExcerpt(t *testing.T) {
	var numbered []string
	for i := range 100 {
		numbered = append(numbered, fmt.Sprint(i))
	}
	long := strings.Repeat("é", longestLine)
	for log, want := range map[string]string{
		"":                           "",
		"\n\n":                       "",
		"a\n\nb\n\n":                 "a\n\nb",
		"\x1b[31mred\r50%\tend\xff":  `\u001b[31mred\r50%    end` + "\uFFFD",
		strings.Join(numbered, "\n"): strings.Join(numbered[100-mostLines:], "\n"),
		long + "\nlast":              long[:longestLine] + "…\nlast",
	} {
		if got := excerpt(log); got != want {
			t.Errorf("%.40q became %q, want %q", log, got, want)
		}
	}
}

func TestAnyExcerptIsSmallAndPrintable(t *testing.T) {
	documenttest.Check(t, func(t *rapid.T) {
		piece := string(rapid.SliceOf(rapid.Byte()).Draw(t, "piece")) + documenttest.Text().Draw(t, "text")
		got := excerpt(strings.Repeat(piece, rapid.IntRange(1, 500).Draw(t, "times")) + "\nthe end\n")
		lines := strings.Split(got, "\n")
		if len(got) > mostBytes || len(lines) > mostLines {
			t.Fatalf("%d bytes in %d lines", len(got), len(lines))
		}
		if !utf8.ValidString(got) || strings.ContainsFunc(strings.Join(lines, ""), unicode.IsControl) {
			t.Fatalf("%q is not printable", got)
		}
		if lines[len(lines)-1] != "the end" {
			t.Fatalf("%q lacks the last line", got)
		}
	})
}

func TestSecretsOf(t *testing.T) {
	documents, err := document.ParseYAML("pod.yaml", []byte(`
spec:
  imagePullSecrets: [{name: registry}]
  initContainers: [{envFrom: [{secretRef: {name: a}}, {configMapRef: {name: plain}}]}]
  containers:
    - env: [{name: secret, valueFrom: {secretKeyRef: {name: b, key: k, optional: true}}}]
      envFrom: [{secretRef: {name: a}}]
  volumes:
    - {name: one, secret: {secretName: c}}
    - {name: two, projected: {sources: [{secret: {name: d}}, {configMap: {name: plain}}]}}
    - {name: three, csi: {nodePublishSecretRef: {name: e}, volumeAttributes: {secret: text}}}
`), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := []secretReference{{"a", false}, {"b", true}, {"c", false}, {"d", false}, {"e", false}}
	if got := secretsOf(object.Object{Node: documents[0]}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
