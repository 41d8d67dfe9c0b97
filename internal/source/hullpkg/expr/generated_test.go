package expr

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"hull.dev/hull/internal/data/document"
)

func mustEvaluate(t *testing.T, source string, scope *Scope) *document.Node {
	t.Helper()
	result, err := evaluate(source, scope)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return result
}

func TestGeneratedValuesAreReplayed(t *testing.T) {
	scope, host := newTestScope(t, testValues)
	for i, source := range []string{
		"now", "uuidv4", "randAlphaNum 8", "randAlphaNum 9", "randAlpha 8", "randNumeric 8", "randAscii 8", "randBytes 8",
		"randInt 0 99", "bcrypt a 4", "htpasswd a b", "genPrivateKey ed25519", "genCA a", "genSelfSignedCert a",
	} {
		if first := mustEvaluate(t, source, scope); first != mustEvaluate(t, source, scope) || len(host.generated) != i+1 {
			t.Errorf("%s was not recorded once and replayed", source)
		}
	}
	if key := fmt.Sprintf("randAlphaNum:%x", sha256.Sum256([]byte("[8]"))); host.generated[key] == nil {
		t.Error("the key that releases store has changed")
	}
}

func TestGeneratorArguments(t *testing.T) {
	checkWithValues(t, `
		randAlpha 40 | regexMatch '^[a-zA-Z]{40}$' => true
		randNumeric '40' | regexMatch '^\d{40}$' => true
		randAscii 40 | regexMatch '^[ -~]{40}$' => true
		randAlphaNum 0 => ""
		randAlphaNum -1 => error: the length
		randInt 5 5 => error: above the minimum
		htpasswd a:b c => error: colon
		bcrypt (repeat a 73) => error: 72 bytes
		genPrivateKey dsa => error: rsa, ecdsa or ed25519
		genPrivateKey ecdsa 100 => error: 256, 384 or 521
		genPrivateKey ed25519 512 => error: 256 bits
		genSignedCert a '' '' 1 b c => error: PEM text
	`)
}

func TestKeysAndHashesAreReal(t *testing.T) {
	scope, _ := newTestScope(t, testValues)
	if err := bcrypt.CompareHashAndPassword([]byte(mustEvaluate(t, "bcrypt pw 4", scope).Text), []byte("pw")); err != nil {
		t.Error(err)
	}
	der := func(source string) []byte {
		block, _ := pem.Decode([]byte(mustEvaluate(t, source, scope).Text))
		return block.Bytes
	}
	if key, err := x509.ParsePKCS1PrivateKey(der("genPrivateKey rsa 1024")); err != nil || key.N.BitLen() != 1024 {
		t.Errorf("not an RSA key of 1024 bits: %v", err)
	}
	if key, err := x509.ParseECPrivateKey(der("genPrivateKey ecdsa 384")); err != nil || key.Params().BitSize != 384 {
		t.Errorf("not an ECDSA key of 384 bits: %v", err)
	}
}

func TestCertificatesVerify(t *testing.T) {
	scope, _ := newTestScope(t, testValues)
	scope = scope.With("ca", mustEvaluate(t, "genCA root 30", scope))
	certificate := func(source string) *x509.Certificate {
		pair := mustEvaluate(t, source, scope)
		parsed, err := tls.X509KeyPair([]byte(pair.GetText("Cert")), []byte(pair.GetText("Key")))
		if err != nil {
			t.Fatal(err)
		}
		return parsed.Leaf
	}
	leaf, roots := certificate("genSignedCert till 127.0.0.1 'a.test, b.test' 2 ca.Cert ca.Key"), x509.NewCertPool()
	roots.AddCert(certificate("ca"))
	own := certificate("genSelfSignedCert till b.test 127.0.0.1")
	for _, name := range []string{"b.test", "127.0.0.1"} {
		if _, err := leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name}); err != nil {
			t.Error(err)
		}
		if err := own.VerifyHostname(name); err != nil {
			t.Error(err)
		}
	}
	if valid := leaf.NotAfter.Sub(leaf.NotBefore).Round(time.Hour); valid != 48*time.Hour || leaf.Subject.CommonName != "till" {
		t.Errorf("%s is valid for %s", leaf.Subject, valid)
	}
}
