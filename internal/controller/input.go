package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// input is what a release is deployed from, apart from the package's files.
type input struct {
	overrides []values.Override
	// specDigest covers all that others can write to the object, and the resourceVersions of its valuesFrom.
	// It covers nothing of their content, because the status shows it, and a password could be guessed from a digest.
	specDigest string
	// digest covers the same, and the remote source too.
	digest string
	// packages is the digest of the package root. It is zero for a remote package.
	packages uint64

	remote remote
	// poll is the newest poll of a remote package. It is nil for a package under the root.
	poll *poll
	// sourceErr says why the remote package cannot be used.
	sourceErr error
}

// String names the whole input, as status.failedInput does.
func (in input) String() string {
	return fmt.Sprintf("%s-%s-%d", in.specDigest, in.digest, in.packages)
}

// missingError is an input that does not exist yet. That is something to wait for, and no failure.
type missingError struct {
	text string
}

func (e *missingError) Error() string { return e.text }

func isMissing(err error) bool {
	_, missing := errors.AsType[*missingError](err)
	return missing
}

// readInput reads the object's values and polls its source. Only the values can fail it:
// an error of the source goes into the input, since a release that is deployed can do without it.
func (p *pass) readInput(ctx context.Context) (input, error) {
	o := p.object
	in := input{packages: p.packages.Load()}
	overrides, versions, err := p.readValues(ctx)
	if err != nil {
		return input{}, err
	}
	in.overrides = overrides

	hash := sha256.New()
	sum := func() string { return fmt.Sprintf("%x", hash.Sum(nil)[:12]) }
	otherFinalizers := slices.DeleteFunc(slices.Clone(o.Finalizers), func(name string) bool { return name == finalizer })
	fmt.Fprintf(hash, "%s %d %q %q %q", o.UID, o.Generation, o.Labels, o.Annotations, otherFinalizers)
	for _, owner := range o.OwnerReferences {
		fmt.Fprint(hash, owner.UID)
	}
	for _, version := range versions {
		fmt.Fprintf(hash, " %q", version)
	}
	in.specDigest = sum()

	if registry.IsRemote(o.Spec.Package) {
		in.packages = 0
		in.sourceErr = p.pollSource(ctx, &in)
		fmt.Fprint(hash, sourceDigest(in, o.Status))
	}
	in.digest = sum()
	return in, nil
}

// sourceDigest returns the digest of a remote package. While the source cannot be read it
// returns the deployed one, so that an outage does not make the release look out of date.
func sourceDigest(in input, status hullv1.HullReleaseStatus) string {
	switch {
	case in.sourceErr == nil:
		return in.poll.fetched.From.Digest
	case status.Source != nil:
		return status.Source.Digest
	}
	return ""
}

// readValues returns the overrides of valuesFrom and then that of spec.values, and the resourceVersion of each object that it read.
// It asks the server on every pass, because a cache would hold every Secret of the cluster.
func (p *pass) readValues(ctx context.Context) (overrides []values.Override, versions []string, err error) {
	var tally values.Tally
	for _, from := range p.object.Spec.ValuesFrom {
		ref := object.Ref{APIVersion: "v1", Kind: from.Kind, Namespace: p.object.Namespace, Name: from.Name}
		holder, err := p.deployer.Client.Get(ctx, ref)
		if err != nil {
			return nil, nil, fmt.Errorf("read valuesFrom: %w", err)
		}
		override, err := overrideFrom(ctx, holder, from, &tally)
		if err != nil {
			return nil, nil, err
		}
		overrides = append(overrides, override)
		versions = append(versions, holder.ResourceVersion())
	}
	if inline := p.object.Spec.Values; inline != nil {
		override := values.Override{Flag: values.File, Arg: "spec.values", Content: string(inline.Raw)}
		if err := checkNotEncrypted(ctx, override); err != nil {
			return nil, nil, err
		}
		overrides = append(overrides, override)
	}
	return overrides, versions, nil
}

// overrideFrom reads an entry of valuesFrom out of its ConfigMap or Secret. The tally limits the size of all entries together.
func overrideFrom(ctx context.Context, holder object.Object, from hullv1.ValuesSource, tally *values.Tally) (values.Override, error) {
	key := cmp.Or(from.Key, "values.yaml")
	override := values.Override{Flag: values.File, Arg: from.Kind + "/" + from.Name + "/" + key}
	content, found := contentOf(holder, key)
	if !found && !from.Optional {
		if !holder.Exists() {
			return override, &missingError{fmt.Sprintf("valuesFrom: %s/%s does not exist", from.Kind, from.Name)}
		}
		return override, &missingError{fmt.Sprintf("valuesFrom: %s/%s has no key %s", from.Kind, from.Name, key)}
	}
	text, err := document.Decode(override.Arg, content)
	if err != nil {
		return override, err
	}
	override.Content = string(text)
	if err := checkNotEncrypted(ctx, override); err != nil {
		return override, err
	}
	parsed, err := values.Parse(override.Arg, text)
	if err != nil {
		return override, err
	}
	if err := tally.Add(parsed); err != nil {
		return override, err
	}
	if object.Secret.Is(holder) {
		override.Secrets = mask.Texts(parsed)
	}
	return override, nil
}

// contentOf returns the bytes under a key of a ConfigMap or a Secret.
func contentOf(holder object.Object, key string) (content []byte, found bool) {
	encoded := holder.Get("binaryData", key)
	if object.Secret.Is(holder) {
		encoded = holder.Get("data", key)
	}
	if encoded != nil {
		content, _ = base64.StdEncoding.DecodeString(encoded.Text) // The server encoded it.
		return content, true
	}
	return []byte(holder.GetText("data", key)), holder.Get("data", key) != nil
}

// refuseCiphertext keeps tenants from having their files decrypted with whatever keys the controller's pod can reach.
var refuseCiphertext = sops.Refusing("the controller decrypts nothing; put the plain values into a Secret, and name it in valuesFrom")

func checkNotEncrypted(ctx context.Context, o values.Override) error {
	encrypted, err := sops.Open(o.Arg, []byte(o.Content))
	if encrypted != nil {
		_, err = refuseCiphertext(ctx, encrypted)
	}
	return err
}
