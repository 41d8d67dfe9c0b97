package load

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/source"
)

// PostRendered passes a source's objects through a program, as YAML. Hooks and tests go through it too, and crds/ do not.
func PostRendered(src source.Source, program string, args []string) source.Source {
	return postRendered{src, program, args}
}

type postRendered struct {
	source.Source
	program string
	args    []string
}

func (p postRendered) Render(ctx context.Context, in source.Input) (*source.Rendered, error) {
	rendered, err := p.Source.Render(ctx, in)
	if err != nil {
		return nil, err
	}
	var manifest, complaints bytes.Buffer
	given := slices.Clone(rendered.Objects)
	hooks := slices.Concat(rendered.Hooks, rendered.Tests)
	for i, hook := range hooks {
		for _, o := range hook.Objects {
			given = append(given, o.SetText(strconv.Itoa(i), "metadata", "annotations", hookMark))
		}
		hooks[i].Objects = nil
	}
	for _, o := range given {
		manifest.WriteString("---\n")
		manifest.Write(o.YAML())
	}
	cmd := exec.CommandContext(ctx, p.program, p.args...)
	cmd.Stdin, cmd.Stderr = &manifest, &complaints
	output, err := cmd.Output()
	if err != nil {
		var secrets mask.Masker
		rendered.Teach(&secrets)
		return nil, fmt.Errorf("the post-renderer %s failed: %w\n%s", p.program, err, secrets.Text(strings.TrimSpace(complaints.String())))
	}

	objects, err := p.parse(output)
	if err != nil {
		return nil, err
	}
	had := len(rendered.Objects)
	before := object.Index(rendered.AllObjects())
	rendered.Objects = nil
	for _, o := range objects {
		into := &rendered.Objects
		if i, err := strconv.Atoi(o.Annotation(hookMark)); err == nil && i >= 0 && i < len(hooks) {
			into = &hooks[i].Objects
			o = withoutHookMark(o)
		} else if o.Annotation("helm.sh/hook") != "" {
			return nil, fmt.Errorf("the post-renderer %s has added the hook %s, or dropped its annotation %s", p.program, o.ID(), hookMark)
		}
		if same := before[o.ID()]; document.Equal(same.Node, o.Node) {
			o = same // It knows its template.
		}
		*into = append(*into, o)
	}
	if len(rendered.Objects) == 0 && had > 0 { // Applied, that would delete the whole release.
		return nil, fmt.Errorf("the post-renderer %s printed no object", p.program)
	}
	emptied := func(hook release.Hook) bool { return len(hook.Objects) == 0 }
	tests := slices.Clone(hooks[len(rendered.Hooks):])
	rendered.Hooks, rendered.Tests = slices.DeleteFunc(hooks[:len(rendered.Hooks)], emptied), slices.DeleteFunc(tests, emptied)
	return rendered, nil
}

// parse reads the program's output as kubectl would.
func (p postRendered) parse(output []byte) (objects []object.Object, err error) {
	name := "the output of the post-renderer " + p.program
	nodes, err := document.ParseManifests(name, output, document.Options{Duplicate: func(error) {}, Bulk: true})
	if err != nil {
		return nil, err
	}
	for _, n := range nodes {
		d, err := helm.DocumentOf(n)
		if err != nil {
			return nil, &document.Error{At: n.Position(), Err: err}
		}
		objects = append(objects, d.Objects...)
	}
	return objects, nil
}

// hookMark tells which hook an object belongs to, even if the program renames it.
const hookMark = "hull.dev/hook-index"

func withoutHookMark(o object.Object) object.Object {
	if o = o.Set(nil, "metadata", "annotations", hookMark); o.Get("metadata", "annotations").IsZero() {
		return o.Set(nil, "metadata", "annotations")
	}
	return o
}
