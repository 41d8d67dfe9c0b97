package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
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

// input is what a release is deployed from, but for the package's files.
type input struct {
	overrides []values.Override
	// digest covers all that others can write to the object, and the versions of
	// its valuesFrom. It holds nothing of their content, which may be guessable.
	digest   string
	packages uint64
	// own is the digest without the source.
	own string

	remote remote
	// poll is nil for a package under the root, and sourceFault is why there is none that can be used.
	poll        *poll
	sourceFault error
}

// absentError is an input that does not exist yet. That is something to wait for.
type absentError struct {
	text string
}

func (e *absentError) Error() string { return e.text }

func (in input) String() string { return fmt.Sprintf("%s-%s-%d", in.own, in.digest, in.packages) }

// readInput asks for each of valuesFrom, rather than keep every Secret of the cluster in memory.
func (p *pass) readInput(ctx context.Context) (input, error) {
	o := p.object
	hash := sha256.New()
	others := slices.DeleteFunc(slices.Clone(o.Finalizers), func(name string) bool { return name == finalizer })
	fmt.Fprintf(hash, "%s %d %q %q %q", o.UID, o.Generation, o.Labels, o.Annotations, others)
	for _, owner := range o.OwnerReferences {
		fmt.Fprint(hash, owner.UID)
	}

	in := input{packages: p.packages.Load()}
	var tally values.Tally
	for _, from := range o.Spec.ValuesFrom {
		holder, err := p.deployer.Client.Get(ctx, object.Ref{APIVersion: "v1", Kind: from.Kind, Namespace: o.Namespace, Name: from.Name})
		if err != nil {
			return input{}, fmt.Errorf("read valuesFrom: %w", err)
		}
		fmt.Fprintf(hash, " %q", holder.ResourceVersion())
		override, err := valuesIn(holder, from)
		if err != nil {
			return input{}, err
		}
		if err := checkPlain(ctx, override); err != nil {
			return input{}, err
		}
		parsed, err := values.Parse(override.Arg, []byte(override.Content))
		if err := cmp.Or(err, tally.Add(parsed)); err != nil {
			return input{}, err
		}
		if object.Secret.Is(holder) {
			override.Secrets = mask.Texts(parsed)
		}
		in.overrides = append(in.overrides, override)
	}
	if o.Spec.Values != nil {
		override := values.Override{Flag: values.File, Arg: "spec.values", Content: string(o.Spec.Values.Raw)}
		if err := checkPlain(ctx, override); err != nil {
			return input{}, err
		}
		in.overrides = append(in.overrides, override)
	}
	in.own = fmt.Sprintf("%x", hash.Sum(nil)[:12])
	if registry.IsRemote(o.Spec.Package) {
		in.packages = 0
		// While nothing is known of the source, what is deployed stands for it.
		digest := cmp.Or(o.Status.Source, &hullv1.Source{}).Digest
		if in.sourceFault = p.follow(ctx, &in); in.sourceFault == nil {
			digest = in.poll.fetched.From.Digest
		}
		fmt.Fprint(hash, digest)
	}
	in.digest = fmt.Sprintf("%x", hash.Sum(nil)[:12])
	return in, nil
}

// refuseCiphertext keeps tenants from having their files decrypted with whatever keys the controller's pod can reach.
var refuseCiphertext = sops.Refusing("the controller decrypts nothing; put the plain values into a Secret, and name it in valuesFrom")

func checkPlain(ctx context.Context, o values.Override) error {
	encrypted, err := sops.Open(o.Arg, []byte(o.Content))
	if encrypted != nil {
		_, err = refuseCiphertext(ctx, encrypted)
	}
	return err
}

func valuesIn(holder object.Object, from hullv1.ValuesSource) (values.Override, error) {
	key := cmp.Or(from.Key, "values.yaml")
	override := values.Override{Flag: values.File, Arg: from.Kind + "/" + from.Name + "/" + key}
	content := []byte(holder.GetText("data", key))
	encoded := holder.Get("binaryData", key)
	if object.Secret.Is(holder) {
		encoded = holder.Get("data", key)
	}
	switch {
	case !holder.Exists() && !from.Optional:
		return override, &absentError{fmt.Sprintf("valuesFrom: %s/%s does not exist", from.Kind, from.Name)}
	case holder.Get("data", key) == nil && encoded == nil && !from.Optional:
		return override, &absentError{fmt.Sprintf("valuesFrom: %s/%s has no key %s", from.Kind, from.Name, key)}
	case encoded != nil:
		content, _ = base64.StdEncoding.DecodeString(encoded.Text) // The server encoded it.
	}

	text, err := document.Decode(override.Arg, content)
	override.Content = string(text)
	return override, err
}
