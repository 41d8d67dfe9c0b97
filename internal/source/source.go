// Package source is what a release is rendered from. The workflows see one
// interface, Source. Where the kind matters to them, as in refusing to replace a chart with
// plain manifests, they go by Chart and Manifests in its release.Package, which is also recorded.
//
// A render is a function from an Input (the release's name, its values, what the
// cluster offers) to a Rendered (objects, hooks and notes). Random values are the
// one thing that makes two renders of an Input differ, so much of this package is
// about replaying them, or about telling them from real changes.
//
// Each kind has a package of its own, such as hullpkg and chart, and is listed in load.
package source

import (
	"context"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// Source is a loaded package.
type Source interface {
	Package() release.Package
	// Bare returns the source without whatever has been laid over it, such as patches or a post-renderer.
	Bare() Source
	// ReleaseName is the name of a release that is given none.
	ReleaseName() string
	// Environment returns the zero Environment for "".
	Environment(name string) (Environment, error)
	// CheckInstallable refuses a library, and a cluster outside the package's kubeVersion.
	CheckInstallable(kubeVersion string) error

	// Grammar is how the source reads overrides.
	Grammar() values.Grammar
	// Values returns the merged values and, weakest first, the trees under the overrides. It renders nothing.
	Values(ctx context.Context, in Input) (merged *document.Node, defaults []*document.Node, err error)
	// Tracer tells which values went into a part of a render. before holds the merged overrides
	// of the previous revision. A source that has to guess names only the overrides that differ from those.
	Tracer(rendered *release.Content, before *document.Node) Tracer

	Render(ctx context.Context, in Input) (*Rendered, error)
	// RenderLike calls render for a comparison with a recorded revision. A field that
	// differs on every render gets its recorded value, so that it does not show as a change.
	RenderLike(ctx context.Context, render Renderer, in Input, recorded *release.Content) (*Rendered, error)
	// Probes returns objects to store with a revision, for a later RenderLike. They are rendered
	// with fixed random values, and so reveal a changed input behind a salted hash.
	Probes(ctx context.Context, render Renderer, in Input, rendered *Rendered) []object.Object
}

// SecretHolder is a source whose own text may have secrets in it, as have the manifests that a helmfile has rendered.
type SecretHolder interface {
	// HeldSecrets returns their texts. A secret may also decide what is rendered and leave no text, so held is the test.
	HeldSecrets() (texts []string, held bool)
}

// Renderer is a source's Render, or a function that wraps it, such as a post-renderer.
type Renderer func(ctx context.Context, in Input) (*Rendered, error)

// Tracer returns the values that went into a node.
type Tracer func(*document.Node) []document.Input

// Environment is where a package says that it is to be deployed. Either part may be empty.
type Environment struct {
	Namespace string
	// Cluster is a kubeconfig context.
	Cluster string
}

// DefaultKubeVersion is the version that templates see without a cluster.
const DefaultKubeVersion = "v1.34.0"

// Capabilities is what templates are told about the cluster.
type Capabilities struct {
	// KubeVersion is DefaultKubeVersion if it is empty.
	KubeVersion string
	APIVersions []string
}

// Input is everything that a render depends on, apart from the package.
type Input struct {
	Name, Namespace string
	release.Inputs
	Capabilities Capabilities
	// Lookup is nil without a cluster.
	Lookup Lookup
	// Decrypt is for the source's own files. If it is nil, those that are encrypted are refused.
	Decrypt sops.Decrypter
	// Offline says that there is no cluster, so the built-in APIs are assumed.
	Offline bool
	// Trusted lets a chart's values schema refer to files and URLs.
	Trusted bool
	// AllowEnv lets templates read this process's environment.
	AllowEnv bool
	Switches

	// Generated holds the random values to replay, and Regenerate picks the fields that get new ones.
	Generated  map[string]*document.Node
	Regenerate func(id object.ID, field string) bool
	// Deployed are those of Generated that the deployed revision has. For the others, an existing Secret wins.
	Deployed map[string]*document.Node
	// Replay holds random values to use again, by their keys in Rendered.Random.
	Replay map[string]string

	// Skew is -1 or +1 in the two renders that find the fields which change on every
	// render. It shifts the time and random numbers in opposite directions, so that
	// the two cannot agree by accident. It is 0 in a real render.
	Skew int
	// Fixed makes the random functions and the clock give fixed results.
	// Such a render is never deployed, and is only compared with another.
	Fixed bool
	// StandIns makes a [SecretHolder] use stand-ins for its secrets.
	StandIns bool
	// Edits change single values after the overrides, to see what each does. One with no value takes the user's own back.
	Edits []values.Entry
}

// Decrypter returns Decrypt or, if that is nil, a decrypter that refuses every file.
func (in Input) Decrypter() sops.Decrypter {
	if in.Decrypt == nil {
		return sops.Refusing("this run decrypts nothing")
	}
	return in.Decrypt
}

// Lookup reads an object from the cluster, as Helm's lookup does. With an empty name it returns a list.
type Lookup func(apiVersion, kind, namespace, name string) (*document.Node, error)

// Switches change how one run renders. They are not stored with the revision.
type Switches struct {
	SkipCRDs, SkipSchema bool
	// EnableDNS lets a chart's getHostByName query DNS, and SubchartNotes adds the notes of its subcharts.
	EnableDNS, SubchartNotes bool
}

// Rendered is a revision's content, before its objects have been placed in a cluster.
type Rendered struct {
	release.Content
	// Templates gives the file of each of Objects and CRDs.
	Templates map[object.ID]string
	Requires  []Requirement
	Warnings  []error
	// Patched is how many of the input's patches have been applied.
	Patched int
	// Used is what a [Bundler] needs to know of this render.
	Used release.Used

	// Random holds the passwords and keys that this render generated, and that no record had.
	Random map[string]string
	// Unrepeatable says that the render has random parts which no record can replay.
	Unrepeatable bool
	// Digest is a hash of the templates. Only a Fixed render has it.
	Digest string
	// Uncompared lists what cannot be compared, because the render had no key to decrypt it.
	Uncompared release.Uncompared
}

// Requirement is a package that must be installed as a release of its own.
type Requirement struct {
	Name     string
	Location fetch.Location
	// Values are the release's overrides, and never nil.
	Values *document.Node
}
