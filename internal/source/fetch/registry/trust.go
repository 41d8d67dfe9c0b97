package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch/signature"
)

// Trust says who must have signed whatever is fetched. Its zero value asks for nothing.
type Trust struct {
	// Keys each need a cosign signature.
	Keys []signature.Keys
	// Keyring, unless it is empty, is the file with those whose provenance files count.
	Keyring string
}

// Asks reports whether any signature is needed.
func (t Trust) Asks() bool { return len(t.Keys) > 0 || t.Keyring != "" }

// RefusedError is a source that is not allowed, lacks the version, or is not signed as it must be. Unlike an
// outage, it does not pass by itself.
type RefusedError struct {
	Err error
}

func (e *RefusedError) Error() string { return e.Err.Error() }
func (e *RefusedError) Unwrap() error { return e.Err }

// ErrNotOCI refuses a package that can have no cosign signature.
var ErrNotOCI = &RefusedError{errors.New("a key is to be checked, and only a package in an OCI registry can have a cosign signature")}

var errNoProvenance = &RefusedError{errors.New("it has no provenance file; a signature of cosign's is checked with --verify-key")}

// Check notes who has signed the provenance of an archive that is named file.
func (t Trust) Check(fetched *Fetched, file string) error {
	if t.Keyring == "" {
		return nil
	} else if fetched.Provenance == nil {
		return errNoProvenance
	}
	signer, err := signature.CheckProvenance(t.Keyring, file, fetched.Archive, fetched.Provenance)
	if err != nil {
		return &RefusedError{err}
	}
	fetched.signedBy(signer)
	return nil
}

func (f *Fetched) signedBy(signer string) {
	f.From.Signer = strings.TrimPrefix(f.From.Signer+"; "+signer, "; ")
}

// checkKeys comes before anything but the manifest is read.
func (t Trust) checkKeys(ctx context.Context, repository *remote.Repository, manifest ocispec.Descriptor, into *Fetched) error {
	if len(t.Keys) == 0 {
		return nil
	}
	signatures, err := signaturesOf(ctx, repository, manifest)
	if err != nil {
		return fmt.Errorf("read its signatures: %w", err)
	}
	for _, keys := range t.Keys {
		signer, err := keys.Signer(manifest.Digest.String(), signatures)
		if err != nil {
			return &RefusedError{err}
		}
		into.signedBy(signer)
	}
	return nil
}

// signaturesOf looks under the tag of cosign 2, and among the referrers, where cosign 3 puts them.
func signaturesOf(ctx context.Context, repository *remote.Repository, signed ocispec.Descriptor) (found []signature.Signature, err error) {
	const most, bundle = 100, "application/vnd.dev.sigstore.bundle"
	holders := []string{strings.Replace(signed.Digest.String(), ":", "-", 1) + ".sig"}
	err = repository.Referrers(ctx, signed, "", func(referrers []ocispec.Descriptor) error {
		for _, referrer := range referrers {
			holders = append(holders, referrer.Digest.String())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, holder := range holders[:min(len(holders), most)] {
		manifest, err := readManifest(ctx, repository, holder)
		if err != nil && !errors.Is(err, errdef.ErrNotFound) {
			return nil, err
		}
		for _, layer := range manifest.Layers {
			isBundle := strings.HasPrefix(layer.MediaType, bundle)
			if !isBundle && layer.MediaType != "application/vnd.dev.cosign.simplesigning.v1+json" || len(found) == most {
				continue
			}
			switch data, err := readSmall(ctx, repository, layer); {
			case err != nil:
				return nil, err
			case isBundle:
				found = append(found, signature.FromBundle(data))
			default:
				found = append(found, signature.FromPayload(data, layer.Annotations))
			}
		}
	}
	return found, nil
}

// maxSignatureSize bounds a signature, and a provenance file.
const maxSignatureSize = 1 << 20

// readSmall returns nothing for a layer that is too large to be a signature, such as an attested bill of materials.
func readSmall(ctx context.Context, repository *remote.Repository, layer ocispec.Descriptor) ([]byte, error) {
	if layer.Size > maxSignatureSize {
		return nil, nil
	}
	return content.FetchAll(ctx, repository, layer)
}

func (c *Client) needsProvenance() bool { return c.Trust.Keyring != "" || c.WithProvenance }

func (r Repository) provenanceOf(ctx context.Context, archive url.URL) ([]byte, error) {
	archive.Path, archive.RawPath = archive.Path+signature.Extension, ""
	response, err := r.send(ctx, http.MethodGet, &archive, nil)
	if err != nil {
		return nil, fmt.Errorf("fetch its provenance file: %w", err)
	}
	defer response.Body.Close()
	return document.ReadAll("its provenance file", response.Body, maxSignatureSize)
}
