// Package signature checks who signed a package. It makes no request: the caller fetches the signatures.
//
// There are two kinds. A cosign signature is made with a key over the digest of an OCI manifest, and
// [Keys.Signer] checks it. A Helm provenance file is signed with PGP and holds the digest of an archive,
// and [CheckProvenance] checks it.
package signature

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
)

// Keys are public keys. A signature by any one of them is enough, so that a key can be rotated without a gap.
type Keys []Key

// Key is a public key of cosign's.
type Key struct {
	// Name is its fingerprint.
	Name   string
	public crypto.PublicKey
}

// ErrKeyless refuses a signature that rests on a certificate and a transparency log.
var ErrKeyless = errors.New("hull checks no keyless signatures, but only those made with cosign sign --key")

// ParseKeys reads a file of keys in PEM.
func ParseKeys(file string, data []byte) (keys Keys, err error) {
	if data, err = document.Decode(file, data); err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			return nil, fmt.Errorf("%s is a certificate: %w", file, ErrKeyless)
		}
		public, err := x509.ParsePKIXPublicKey(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("%s holds something other than a public key; cosign calls that file cosign.pub", file)
		}
		keys = append(keys, Key{fmt.Sprintf("cosign key sha256:%x", sha256.Sum256(block.Bytes)), public})
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s holds no public key in PEM", file)
	}
	return keys, nil
}

// verifies reports whether the signature of a message was made with this key.
func (k Key) verifies(signature, message []byte) bool {
	sum := sha256.Sum256(message)
	switch public := k.public.(type) {
	case *ecdsa.PublicKey:
		return ecdsa.VerifyASN1(public, sum[:], signature)
	case *rsa.PublicKey:
		return rsa.VerifyPKCS1v15(public, crypto.SHA256, sum[:], signature) == nil
	case ed25519.PublicKey:
		return ed25519.Verify(public, message, signature)
	}
	return false
}

// Signature is a cosign signature from a registry. Nothing in it is trusted until a key verifies it.
type Signature struct {
	message, value []byte
	// subjects are the digests that the message vouches for.
	subjects []string
	keyless  bool
}

// FromPayload reads the format of cosign 2: a layer, with the signature among its annotations.
func FromPayload(payload []byte, annotations map[string]string) Signature {
	statement, _ := document.FromJSON(payload) // A payload that is not JSON vouches for no digest.
	return Signature{
		message: payload, value: decode(annotations["dev.cosignproject.cosign/signature"]),
		subjects: []string{statement.GetText("critical", "image", "docker-manifest-digest")},
		keyless:  annotations["dev.sigstore.cosign/certificate"] != "",
	}
}

// FromBundle reads the format of cosign 3: a sigstore bundle, with an in-toto statement in a DSSE envelope.
func FromBundle(data []byte) Signature {
	bundle, _ := document.FromJSON(data)
	envelope, material := bundle.Get("dsseEnvelope"), bundle.Get("verificationMaterial")
	kind, payload := envelope.GetText("payloadType"), decode(envelope.GetText("payload"))
	s := Signature{
		// DSSE signs the payload together with its type, in this encoding.
		message: fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(kind), kind, len(payload), payload),
		value:   decode(envelope.Get("signatures").At(0).GetText("sig")),
		keyless: material.Get("certificate") != nil || material.Get("x509CertificateChain") != nil,
	}
	// An attestation has the same form but another predicate. It is no approval, and may even say that a scan has failed.
	statement, _ := document.FromJSON(payload)
	if kind == "application/vnd.in-toto+json" && statement.GetText("predicateType") == "https://sigstore.dev/cosign/sign/v1" {
		for _, subject := range statement.Get("subject").Elements() {
			s.subjects = append(s.subjects, "sha256:"+subject.GetText("digest", "sha256"))
		}
	}
	return s
}

func decode(text string) []byte {
	data, _ := base64.StdEncoding.DecodeString(text) // No key verifies what is left of a broken text.
	return data
}

// Signer returns the name of the key that has signed the manifest with a digest.
// If none has, the error says what is wrong with the signatures that there are.
func (keys Keys) Signer(digest string, signatures []Signature) (string, error) {
	if len(signatures) == 0 {
		return "", errors.New("it is not signed")
	}
	reason := fmt.Errorf("it is not signed with the %s", keys[0].Name)
	for _, s := range signatures {
		i := slices.IndexFunc(keys, func(k Key) bool { return k.verifies(s.value, s.message) })
		switch {
		case i >= 0 && slices.Contains(s.subjects, digest):
			return keys[i].Name, nil
		case i >= 0:
			reason = errors.New("what that key has signed is another artifact, or only an attestation")
		case s.keyless:
			reason = ErrKeyless
		}
	}
	return "", reason
}
