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
	// Keys are sets of cosign keys. Each set must have signed, with any one of its keys.
	Keys []signature.Keys
	// Keyring, unless it is empty, is a PGP keyring. One of its keys must have signed the provenance file.
	Keyring string
}

// NeedsSignature reports whether any signature is needed.
func (t Trust) NeedsSignature() bool { return len(t.Keys) > 0 || t.Keyring != "" }

// RefusedError is a source that is not allowed, lacks the version, or is not signed as it must be. Unlike an
// outage, it will not go away on a retry.
type RefusedError struct {
	Err error
}

func (e *RefusedError) Error() string { return e.Err.Error() }
func (e *RefusedError) Unwrap() error { return e.Err }

// ErrNotOCI refuses a package that can have no cosign signature.
var ErrNotOCI = &RefusedError{errors.New("a key is to be checked, and only a package in an OCI registry can have a cosign signature")}

var errNoProvenance = &RefusedError{errors.New("it has no provenance file; a signature of cosign's is checked with --verify-key")}

// Check verifies the provenance of an archive that is named file, and notes the signer in fetched.
func (t Trust) Check(fetched *Fetched, file string) error {
	if t.Keyring == "" {
		return nil
	}
	if fetched.Provenance == nil {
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

// checkKeys verifies the cosign signatures of a manifest, and notes the signers.
// It runs before the archive is downloaded, so that nothing unsigned is ever unpacked.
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

const (
	// The media types of a signature: that of cosign 2, and the start of those of cosign 3.
	cosignPayload = "application/vnd.dev.cosign.simplesigning.v1+json"
	cosignBundle  = "application/vnd.dev.sigstore.bundle"
	// maxSignatures bounds both the manifests that are searched, and the signatures that are read from them.
	maxSignatures = 100
)

// signaturesOf looks under the tag sha256-HEX.sig, where cosign 2 puts them, and among the referrers, where cosign 3 does.
func signaturesOf(ctx context.Context, repository *remote.Repository, signed ocispec.Descriptor) (found []signature.Signature, err error) {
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
	for _, holder := range holders[:min(len(holders), maxSignatures)] {
		manifest, err := readManifest(ctx, repository, holder)
		if err != nil && !errors.Is(err, errdef.ErrNotFound) {
			return nil, err
		}
		for _, layer := range manifest.Layers {
			isBundle := strings.HasPrefix(layer.MediaType, cosignBundle)
			isSignature := isBundle || layer.MediaType == cosignPayload
			if !isSignature || len(found) == maxSignatures {
				continue
			}
			data, err := readSmall(ctx, repository, layer)
			if err != nil {
				return nil, err
			}
			if isBundle {
				found = append(found, signature.FromBundle(data))
			} else {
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

// needsSignatures reports whether a signature of either kind has to be fetched. The cache holds none.
func (c *Client) needsSignatures() bool { return c.Trust.NeedsSignature() || c.WithProvenance }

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
