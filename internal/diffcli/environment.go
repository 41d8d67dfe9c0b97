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

// fromDotEnv reads the options from ./.env. It skips every line that is not datadiff's,
// since other programs use the file too, each with a syntax of its own.
func fromDotEnv(warn func(error)) layer {
	// .env may also be the directory of a Python environment, or a password manager's pipe, which would block.
	info, err := os.Stat(dotEnv)
	if err != nil || !info.Mode().IsRegular() {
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
		name, text = strings.TrimSpace(name), unquote(text)
		for _, o := range options {
			if name == o.variable() && text != "" {
				values[o.name] = []given{{text: text, spelling: name, at: document.Position{File: dotEnv, Line: i + 1}}}
			}
		}
	}
	return values
}

// unquote returns a value without its quotes or, if it has none, without a trailing comment.
func unquote(text string) string {
	if trimmed := strings.TrimSpace(text); strings.IndexAny(trimmed, `"'`) == 0 {
		inside, _, _ := strings.Cut(trimmed[1:], trimmed[:1])
		return inside
	}
	text, _, _ = strings.Cut(text, " #")
	return strings.TrimSpace(text)
}
