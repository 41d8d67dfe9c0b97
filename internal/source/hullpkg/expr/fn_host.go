package expr

import (
	"fmt"
	"os"
	"strings"

	"hull.dev/hull/internal/data/document"
)

func hostFunctions() []function {
	return []function{
		{names: "env", takes: "text", run: func(c call) (*document.Node, error) {
			value, err := c.scope.host.Getenv(c.text(0))
			return document.NewString(value), err
		}},
		{names: "expandenv", takes: "text", run: expandEnv},
		{names: "include", takes: "text", run: nested(Host.Include)},
		{names: "tpl", takes: "text", run: nested(Host.Tpl)},
		{names: "lookup", takes: "text text text text", selects: true, run: lookup},
	}
}

func expandEnv(c call) (*document.Node, error) {
	// The host gets to refuse even a text without variables.
	_, err := c.scope.host.Getenv("")
	size := 0
	expanded := os.Expand(c.text(0), func(name string) (value string) {
		if err != nil {
			return ""
		}
		value, err = c.scope.host.Getenv(name)
		size += len(value)
		if size > maxText {
			err = errTooMuchText
		}
		return value
	})
	return document.NewString(expanded), err
}

func nested(evaluate func(Host, string, *Scope) (string, error)) body {
	return func(c call) (*document.Node, error) {
		inner := *c.scope
		inner.templateDepth++
		if inner.templateDepth > maxTemplateDepth {
			return nil, fmt.Errorf("include and tpl nest deeper than the limit of %d", maxTemplateDepth)
		}
		text, err := evaluate(inner.host, c.text(0), &inner)
		return document.NewString(strings.TrimRight(text, "\n")), err
	}
}

func lookup(c call) (*document.Node, error) {
	found, err := c.scope.host.Lookup(c.text(0), c.text(1), c.text(2), c.text(3))
	if found == nil {
		found = document.NewMap()
	}
	return found, err
}
