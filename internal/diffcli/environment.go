package diffcli

import (
	"os"
	"strings"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/document"
)

const dotEnv = ".env"

func fromEnvironment() layer {
	values := layer{}
	for _, o := range options {
		if text := os.Getenv(o.variable()); text != "" {
			values[o.name] = []given{{text: text, spelling: o.variable()}}
		}
	}
	return values
}

// fromDotEnv skips every line that is not datadiff's: the file belongs to other
// programs too, each with a syntax of its own.
func fromDotEnv(warn func(error)) layer {
	// It may be a Python environment, or a password manager's pipe.
	if info, err := os.Stat(dotEnv); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	in, err := compare.Reader{}.Read(dotEnv)
	if err == nil {
		in.Data, err = document.Decode(dotEnv, in.Data)
	}
	if err != nil {
		warn(err)
		return nil
	}

	values := layer{}
	for i, line := range strings.Split(string(in.Data), "\n") {
		name, text, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		for _, o := range options {
			if strings.TrimSpace(name) == o.variable() && unquote(text) != "" {
				values[o.name] = []given{{unquote(text), o.variable(), document.Position{File: dotEnv, Line: i + 1}}}
			}
		}
	}
	return values
}

func unquote(text string) string {
	if trimmed := strings.TrimSpace(text); strings.IndexAny(trimmed, `"'`) == 0 {
		inside, _, _ := strings.Cut(trimmed[1:], trimmed[:1])
		return inside
	}
	text, _, _ = strings.Cut(text, " #")
	return strings.TrimSpace(text)
}
