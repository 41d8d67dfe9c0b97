package source

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/helmrelease"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/redact"
)

// PostRendered passes a source's objects through a program, as YAML. Hooks, tests and crds/ do not go through it.
func PostRendered(src Source, program string, args []string) Source {
	return postRendered{src, program, args}
}

type postRendered struct {
	Source
	program string
	args    []string
}

func (p postRendered) Render(ctx context.Context, in Input) (*Rendered, error) {
	rendered, err := p.Source.Render(ctx, in)
	if err != nil {
		return nil, err
	}
	var manifest, complaints bytes.Buffer
	for _, o := range rendered.Objects {
		manifest.WriteString("---\n")
		manifest.Write(o.YAML())
	}
	cmd := exec.CommandContext(ctx, p.program, p.args...)
	cmd.Stdin, cmd.Stderr = &manifest, &complaints
	output, err := cmd.Output()
	if err != nil {
		var secrets redact.Redactor
		secrets.Objects(rendered.Objects)
		return nil, fmt.Errorf("the post-renderer %s failed: %w\n%s", p.program, err, secrets.String(strings.TrimSpace(complaints.String())))
	}

	objects, err := helmrelease.Parse("the post-renderer "+p.program, string(output))
	if err == nil && len(objects) == 0 && len(rendered.Objects) > 0 { // Applied, that would delete the whole release.
		err = fmt.Errorf("the post-renderer %s printed no object", p.program)
	}
	before := object.Index(rendered.Objects)
	for i, o := range objects {
		if same := before[o.ID()]; document.Equal(same.Node, o.Node) {
			objects[i] = same // It knows its template.
		}
	}
	rendered.Objects = objects
	return rendered, err
}
