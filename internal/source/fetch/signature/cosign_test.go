package signature

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var (
	signedDigest = "sha256:" + strings.Repeat("a", 64)
	otherDigest  = "sha256:" + strings.Repeat("b", 64)
)

const (
	inToto        = "application/vnd.in-toto+json"
	signPredicate = "https://sigstore.dev/cosign/sign/v1"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// checkOutcome wants an error that contains wantErr or, if that is empty, the result want.
func checkOutcome(t *testing.T, got string, err error, want, wantErr string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if wantErr == "" {
		check(t, err)
	} else if err == nil || !strings.Contains(err.Error(), wantErr) {
		t.Errorf("got the error %v, want %q", err, wantErr)
	}
}

// publisher signs as cosign does.
type publisher struct {
	t   *testing.T
	key crypto.Signer
}

func newPublisher(t *testing.T) publisher {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	return publisher{t, key}
}

func (p publisher) der() []byte {
	der, err := x509.MarshalPKIXPublicKey(p.key.Public())
	check(p.t, err)
	return der
}

func (p publisher) pem() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: p.der()})
}
func (p publisher) name() string { return fmt.Sprintf("cosign key sha256:%x", sha256.Sum256(p.der())) }

func (p publisher) sign(message []byte) string {
	sum := sha256.Sum256(message)
	signed, hash := sum[:], crypto.SHA256
	if _, hashesItself := p.key.(ed25519.PrivateKey); hashesItself {
		signed, hash = message, 0
	}
	value, err := p.key.Sign(rand.Reader, signed, hash)
	check(p.t, err)
	return base64.StdEncoding.EncodeToString(value)
}

func payloadFor(digest string) []byte {
	return fmt.Appendf(nil, `{"critical": {"image": {"docker-manifest-digest": %q}}}`, digest)
}

// annotations has the signature of a payload, where cosign 2 puts it.
func (p publisher) annotations(payload []byte) map[string]string {
	return map[string]string{"dev.cosignproject.cosign/signature": p.sign(payload)}
}

func (p publisher) payload(digest string) Signature {
	return FromPayload(payloadFor(digest), p.annotations(payloadFor(digest)))
}

// envelope is the content of a bundle of cosign 3.
type envelope struct{ payloadType, predicate, digest, material string }

func (e envelope) statement() []byte {
	return fmt.Appendf(nil, `{"predicateType": %q, "subject": [{"digest": {"sha256": %q}}]}`,
		e.predicate, strings.TrimPrefix(e.digest, "sha256:"))
}

// bundle holds shown, with the signature of signed.
func (p publisher) bundle(signed, shown envelope) Signature {
	message := fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(signed.payloadType), signed.payloadType, len(signed.statement()), signed.statement())
	return FromBundle(fmt.Appendf(nil,
		`{"verificationMaterial": {%s}, "dsseEnvelope": {"payloadType": %q, "payload": %q, "signatures": [{"sig": %q}]}}`,
		shown.material, shown.payloadType, base64.StdEncoding.EncodeToString(shown.statement()), p.sign(message)))
}

func keysOf(t *testing.T, publishers ...publisher) Keys {
	var file []byte
	for _, p := range publishers {
		file = append(file, p.pem()...)
	}
	keys, err := ParseKeys("cosign.pub", file)
	check(t, err)
	return keys
}

func TestSigner(t *testing.T) {
	old, current, stranger := newPublisher(t), newPublisher(t), newPublisher(t)
	keys := keysOf(t, old, current)

	release := envelope{payloadType: inToto, predicate: signPredicate, digest: signedDigest}
	otherRelease := envelope{payloadType: inToto, predicate: signPredicate, digest: otherDigest}
	scan := envelope{payloadType: inToto, predicate: "https://cosign.sigstore.dev/attestation/vuln/v1", digest: signedDigest}
	otherType := envelope{payloadType: "text/plain", predicate: signPredicate, digest: signedDigest}
	withCertificate, withChain := release, release
	withCertificate.material = `"certificate": {"rawBytes": "AA=="}`
	withChain.material = `"x509CertificateChain": {"certificates": []}`
	keylessAnnotations := stranger.annotations(payloadFor(signedDigest))
	keylessAnnotations["dev.sigstore.cosign/certificate"] = "PEM"
	keyless := FromPayload(payloadFor(signedDigest), keylessAnnotations)

	const wrongSubject = "another artifact, or only an attestation"
	wrongKey := "it is not signed with the " + old.name()
	one := func(s Signature) []Signature { return []Signature{s} }
	for name, c := range map[string]struct {
		signatures    []Signature
		want, wantErr string
	}{
		"cosign 2":       {signatures: one(old.payload(signedDigest)), want: old.name()},
		"cosign 3":       {signatures: one(old.bundle(release, release)), want: old.name()},
		"the second key": {signatures: one(current.payload(signedDigest)), want: current.name()},
		"a good signature after bad ones": {
			signatures: []Signature{stranger.payload(signedDigest), keyless, old.payload(otherDigest), current.payload(signedDigest)},
			want:       current.name(),
		},
		"a known key, with a certificate too": {signatures: one(old.bundle(withCertificate, withCertificate)), want: old.name()},

		"no signature":                  {wantErr: "it is not signed"},
		"a stranger's payload":          {signatures: one(stranger.payload(signedDigest)), wantErr: wrongKey},
		"a stranger's bundle":           {signatures: one(stranger.bundle(release, release)), wantErr: wrongKey},
		"a payload with no signature":   {signatures: one(FromPayload(payloadFor(signedDigest), nil)), wantErr: wrongKey},
		"a bundle that is not JSON":     {signatures: one(FromBundle([]byte("<html>"))), wantErr: wrongKey},
		"a bundle too large to be read": {signatures: one(FromBundle(nil)), wantErr: wrongKey},
		"a changed payload": {
			signatures: one(FromPayload(payloadFor(signedDigest), old.annotations(payloadFor(otherDigest)))), wantErr: wrongKey,
		},
		"a changed statement":    {signatures: one(old.bundle(otherRelease, release)), wantErr: wrongKey},
		"a changed payload type": {signatures: one(old.bundle(otherType, release)), wantErr: wrongKey},

		"the payload of another artifact": {signatures: one(old.payload(otherDigest)), wantErr: wrongSubject},
		"the bundle of another artifact":  {signatures: one(old.bundle(otherRelease, otherRelease)), wantErr: wrongSubject},
		"an attestation":                  {signatures: one(old.bundle(scan, scan)), wantErr: wrongSubject},
		"an envelope of another type":     {signatures: one(old.bundle(otherType, otherType)), wantErr: wrongSubject},
		"a signed text that is not JSON":  {signatures: one(FromPayload([]byte("hi"), old.annotations([]byte("hi")))), wantErr: wrongSubject},
		"the key and the digest in two different signatures": {
			signatures: []Signature{old.payload(otherDigest), stranger.payload(signedDigest)}, wantErr: wrongSubject,
		},

		"a keyless payload":             {signatures: one(keyless), wantErr: ErrKeyless.Error()},
		"a keyless bundle":              {signatures: one(stranger.bundle(withCertificate, withCertificate)), wantErr: ErrKeyless.Error()},
		"a keyless bundle with a chain": {signatures: one(stranger.bundle(withChain, withChain)), wantErr: ErrKeyless.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := keys.Signer(signedDigest, c.signatures)
			checkOutcome(t, got, err, c.want, c.wantErr)
		})
	}
}

func TestEachTypeOfKey(t *testing.T) {
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	_, edKey, err := ed25519.GenerateKey(rand.Reader)
	check(t, err)
	for name, key := range map[string]crypto.Signer{"ECDSA": newPublisher(t).key, "RSA": rsaKey, "Ed25519": edKey} {
		t.Run(name, func(t *testing.T) {
			p := publisher{t, key}
			got, err := keysOf(t, p).Signer(signedDigest, []Signature{p.payload(signedDigest)})
			checkOutcome(t, got, err, p.name(), "")

			changed := FromPayload(payloadFor(signedDigest), p.annotations(payloadFor(otherDigest)))
			got, err = keysOf(t, p).Signer(signedDigest, []Signature{changed})
			checkOutcome(t, got, err, "", "it is not signed with")
		})
	}
}

func TestParseKeys(t *testing.T) {
	first, second := newPublisher(t), newPublisher(t)
	private, err := x509.MarshalPKCS8PrivateKey(first.key)
	check(t, err)
	block := func(kind string, data []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}) }

	for name, c := range map[string]struct {
		file          []byte
		want, wantErr string
	}{
		"one key":                   {file: first.pem(), want: first.name()},
		"two, with text between":    {file: slices.Concat(first.pem(), []byte("# next\n"), second.pem()), want: first.name() + second.name()},
		"as Windows saves it":       {file: []byte("\ufeff" + strings.ReplaceAll(string(first.pem()), "\n", "\r\n")), want: first.name()},
		"an empty file":             {wantErr: "cosign.pub holds no public key"},
		"no PEM":                    {file: []byte("ssh-ed25519 AAAA"), wantErr: "cosign.pub holds no public key"},
		"the private key":           {file: block("PRIVATE KEY", private), wantErr: "something other than a public key"},
		"a broken key after a good": {file: slices.Concat(first.pem(), block("PUBLIC KEY", []byte("x"))), wantErr: "something other than"},
		"a certificate":             {file: block("CERTIFICATE", []byte("x")), wantErr: ErrKeyless.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			keys, err := ParseKeys("cosign.pub", c.file)
			var names strings.Builder
			for _, key := range keys {
				names.WriteString(key.Name)
			}
			checkOutcome(t, names.String(), err, c.want, c.wantErr)
		})
	}
}
