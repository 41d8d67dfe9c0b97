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

// hookIndex is the annotation that tells which hook an object belongs to, even if the program renames the object.
const hookIndex = "hull.dev/hook-index"

// postRendered passes a source's objects through a program, as YAML. Hooks and tests go through it too, and crds/ do not.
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
	output, err := p.run(ctx, rendered)
	if err != nil {
		return nil, err
	}
	objects, err := p.parse(output)
	if err != nil {
		return nil, err
	}
	if err := p.replaceObjects(rendered, objects); err != nil {
		return nil, err
	}
	return rendered, nil
}

// run returns what the program prints. Its error output may quote its input, so secrets are masked in that.
func (p postRendered) run(ctx context.Context, rendered *source.Rendered) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, p.program, p.args...)
	cmd.Stdin = programInput(rendered)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		var secrets mask.Masker
		rendered.Teach(&secrets)
		return nil, fmt.Errorf("the post-renderer %s failed: %w\n%s", p.program, err, secrets.Text(strings.TrimSpace(stderr.String())))
	}
	return output, nil
}

// programInput returns a render as one stream of YAML, in which each object of a hook or a test has its hookIndex.
func programInput(rendered *source.Rendered) *bytes.Buffer {
	objects := slices.Clone(rendered.Objects)
	for i, hook := range slices.Concat(rendered.Hooks, rendered.Tests) {
		for _, o := range hook.Objects {
			objects = append(objects, o.SetText(strconv.Itoa(i), "metadata", "annotations", hookIndex))
		}
	}
	var stream bytes.Buffer
	for _, o := range objects {
		stream.WriteString("---\n")
		stream.Write(o.YAML())
	}
	return &stream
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

// replaceObjects sorts the program's objects back into the render's manifest, hooks and tests.
func (p postRendered) replaceObjects(rendered *source.Rendered, objects []object.Object) error {
	before := object.Index(rendered.AllObjects())
	hooks := slices.Concat(rendered.Hooks, rendered.Tests)
	for i := range hooks {
		hooks[i].Objects = nil
	}

	var manifest []object.Object
	for _, o := range objects {
		into := &manifest
		if i, isHook := hookIndexOf(o, len(hooks)); isHook {
			into = &hooks[i].Objects
			o = withoutHookIndex(o)
		} else if o.Annotation("helm.sh/hook") != "" {
			return fmt.Errorf("the post-renderer %s has added the hook %s, or dropped its annotation %s", p.program, o.ID(), hookIndex)
		}
		if original := before[o.ID()]; document.Equal(original.Node, o.Node) {
			o = original // The original knows its lines in the template, which errors can then name.
		}
		*into = append(*into, o)
	}
	if len(manifest) == 0 && len(rendered.Objects) > 0 { // To apply that would delete the whole release.
		return fmt.Errorf("the post-renderer %s printed no object", p.program)
	}

	firstTest := len(rendered.Hooks)
	rendered.Objects = manifest
	rendered.Hooks = withoutEmptyHooks(hooks[:firstTest])
	rendered.Tests = withoutEmptyHooks(hooks[firstTest:])
	return nil
}

// hookIndexOf returns the place of an object's hook, if it names one of the count that there are.
func hookIndexOf(o object.Object, count int) (int, bool) {
	i, err := strconv.Atoi(o.Annotation(hookIndex))
	if err != nil {
		return 0, false
	}
	return i, 0 <= i && i < count
}

func withoutHookIndex(o object.Object) object.Object {
	o = o.Set(nil, "metadata", "annotations", hookIndex)
	if o.Get("metadata", "annotations").IsZero() {
		return o.Set(nil, "metadata", "annotations")
	}
	return o
}

func withoutEmptyHooks(hooks []release.Hook) []release.Hook {
	return slices.DeleteFunc(slices.Clone(hooks), func(hook release.Hook) bool { return len(hook.Objects) == 0 })
}
