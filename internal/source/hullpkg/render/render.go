// Package render turns a package and its values into Kubernetes objects.
//
// A template is a YAML tree, never text. Its expressions are set aside, the
// rest is parsed, and the result is compiled into terms, each of which
// evaluates to a node or to nothing. What an expression gives is only ever put
// into the tree, so no value can add structure.
//
// Every node that comes out has the file and line of its template, and
// its Origin lists the values that went into it and where those were set.
package render

import (
	"context"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/hullpkg/pack"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// Input is everything that a render depends on, apart from the package.
type Input struct {
	Release              Release
	Overrides            []values.Override
	Edits                []values.Entry
	Profile, Environment string
	Capabilities         source.Capabilities
	// Lookup reads the cluster, once for each distinct call. It returns nil for
	// what is not there. If it is nil itself, nothing is ever found.
	Lookup func(apiVersion, kind, namespace, name string) (*document.Node, error)
	// Decrypt is for the files of the profile and the environment.
	Decrypt sops.Decrypter
	// AllowEnv lets templates read this process's environment.
	AllowEnv bool
	// SkipSchema leaves the values unchecked.
	SkipSchema bool
	// Generated is the Output.Generated of an earlier render, to be replayed.
	Generated map[string]*document.Node
	// Regenerate says which fields get new random values, if it is not nil. A field is
	// spelt like spec.containers[name=web].args.0. The ID has the release's
	// namespace where the object names none, lacks the name while that is
	// being generated, and is zero for a value generated outside any object.
	Regenerate func(id object.ID, field string) bool
}

// Release is the release that is being rendered.
type Release struct {
	Name, Namespace string
	Revision        int
	IsUpgrade       bool
}

// Output is a rendered package.
type Output struct {
	// Objects and CRDs are in the order of their files' paths.
	Objects, CRDs []object.Object
	// Hooks are sorted by weight, then name.
	Hooks []Hook
	Tests []Test
	Notes string
	// Values are the merged values, as templates saw them.
	Values *document.Node
	// Generated holds the random values and times of this render. They are secret.
	Generated map[string]*document.Node
	Requires  []Requirement
	// Templates gives the file of each of Objects and CRDs, such as templates/web.yaml.
	Templates map[object.ID]string
	// Warnings name the files among the templates that nothing has read.
	Warnings []error
	// Content is what was rendered.
	Content *pack.Content
}

// Requirement is a selected entry of requires.
type Requirement = pack.Requirement

// Hook is a file of hooks/ that gave at least one object.
type Hook struct {
	// Name is the file's path below hooks/.
	Name           string
	Phases         []string
	Weight         int
	DeletePolicies []string
	Timeout        time.Duration
	Objects        []object.Object
}

// Test is a file of tests/ that gave at least one object.
type Test struct {
	// Name is the file's path below tests/.
	Name    string
	Objects []object.Object
}

// Render evaluates a package. It stops when ctx ends, or at one of the limits.
func Render(ctx context.Context, p *pack.Package, in Input) (*Output, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, source.MaxDuration, errTooSlow)
	defer cancel()
	r, err := newRenderer(ctx, p, in)
	if err != nil {
		return nil, err
	}
	out := &Output{
		Content: r.content, Values: r.content.Values, Requires: r.content.Requires,
		Generated: r.generated, Templates: map[object.ID]string{},
	}
	manifest := r.newObjectSet()
	if err := r.readCRDs(out, manifest); err != nil {
		return nil, err
	}
	if err := r.renderTemplates(out, manifest); err != nil {
		return nil, err
	}
	if out.Hooks, err = r.renderHooks(); err != nil {
		return nil, err
	}
	if out.Tests, err = r.renderTests(); err != nil {
		return nil, err
	}
	out.Warnings = r.warnings
	for _, file := range r.content.Strays {
		if _, read := r.files[file.Path]; !read {
			out.Warnings = append(out.Warnings,
				document.Errorf(document.Position{File: file.Name}, "not read, since its name does not end in .yaml, .yml or .json"))
		}
	}
	return out, nil
}

// Shadowed returns a warning for each object that a replaced template defined,
// and the template that replaces it does not.
func Shadowed(ctx context.Context, p *pack.Package, in Input) (warnings []error, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, source.MaxDuration, errTooSlow)
	defer cancel()
	r, err := newRenderer(ctx, p, in)
	if err != nil {
		return nil, err
	}
	for _, file := range r.content.Templates {
		if file.Replaces == nil {
			continue
		}
		defined := r.newObjectSet()
		if _, err := r.objectsOf(file, defined); err != nil {
			return nil, err
		}
		for old := file.Replaces; old != nil; old = old.Replaces {
			lost, _ := r.objectsOf(old, r.newObjectSet()) // It may have been replaced because it does not render.
			for _, o := range lost {
				if defined.find(o) == nil {
					warning := document.Errorf(o.Position(), "%s is lost, because %s replaces this file", o.ID(), file.Name)
					warnings = append(warnings, warning)
				}
			}
		}
	}
	return warnings, nil
}
