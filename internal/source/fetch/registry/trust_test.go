package registry

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"hull.dev/hull/internal/source/fetch/signature"
)

// The stories check what cosign itself writes. This checks a registry that does not play fair.
func TestWhatWasVerifiedIsWhatIsFetched(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	check(t, err)
	keys, err := signature.ParseKeys("key", pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}))
	check(t, err)

	var mu sync.Mutex
	held := map[string][]byte{}
	manifestOf := func(mediaType string, layer []byte, annotations string) []byte {
		held[Digest(layer)] = layer
		return fmt.Appendf(nil, `{"layers": [{"mediaType": %q, "digest": %q, "size": %d, "annotations": {%s}}]}`,
			mediaType, Digest(layer), len(layer), annotations)
	}
	good := packed(t, "good", 10)
	signed, unsigned := manifestOf(helmsChart, good, ""), manifestOf(helmsChart, packed(t, "bad", 10), "")
	payload := fmt.Appendf(nil, `{"critical": {"image": {"docker-manifest-digest": %q}}}`, Digest(signed))
	sum := sha256.Sum256(payload)
	value, err := ecdsa.SignASN1(rand.Reader, key, sum[:])
	check(t, err)
	const payloadType = "application/vnd.dev.cosign.simplesigning.v1+json"
	sig := manifestOf(payloadType, payload, fmt.Sprintf(`"dev.cosignproject.cosign/signature": %q`, base64.StdEncoding.EncodeToString(value)))
	sigTag := func(manifest []byte) string { return strings.Replace(Digest(manifest), ":", "-", 1) + ".sig" }
	keyless := manifestOf(helmsChart, packed(t, "keyless", 10), "")
	held["moves"], held[sigTag(signed)], held["copied"], held[sigTag(unsigned)] = signed, sig, unsigned, sig
	held["keyless"], held[sigTag(keyless)] = keyless, manifestOf(payloadType, payload, `"dev.sigstore.cosign/certificate": "PEM"`)

	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		data, found := held[path.Base(r.URL.Path)]
		if !found || strings.Contains(r.URL.Path, "/referrers/") {
			http.NotFound(w, r)
			return
		}
		if path.Base(r.URL.Path) == "moves" {
			held["moves"] = unsigned
		}
		w.Header().Set("Content-Type", ocispec.MediaTypeImageManifest)
		w.Header().Set("Docker-Content-Digest", Digest(data))
		_, _ = w.Write(data)
	})
	c := newClient(t)
	c.PlainHTTP, c.Trust.Keys = true, []signature.Keys{keys}
	at := "oci://" + HostOf(address) + "/web:"
	fetched, err := c.Fetch(t.Context(), Request{Source: at + "moves"})
	if check(t, err); !bytes.Equal(fetched.Archive, good) || fetched.From.Digest != Digest(signed) || fetched.From.Signer != keys[0].Name {
		t.Errorf("got %v", fetched.From)
	}
	for request, want := range map[Request]string{
		{Source: at + "moves"}: "another artifact", {Source: at + "copied"}: "another artifact", {Source: at + "keyless"}: "keyless",
		{Source: at + "copied", Digest: Digest(good)}: "another artifact", {Source: address + "/web.tgz"}: "only a package in an OCI registry",
	} {
		if _, err := c.Clone().Fetch(t.Context(), request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", request, err, want)
		}
	}
}
