package expr

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

const defaultCertificateDays = 365

func keyFunctions() []function {
	const badName = "a name is not valid in a certificate"
	return []function{
		{names: "genPrivateKey", takes: "text int?", run: generated(privateKey)},
		{names: "genCA", takes: "text int?", run: generated(explained(authority, badName))},
		{names: "genSelfSignedCert", takes: "text text...", run: generated(explained(selfSigned, badName))},
		{names: "genSignedCert", takes: "text text text int text text", run: generated(explained(signed,
			"an IP address or a name is not valid, or the CA's key does not belong to its certificate"))},
	}
}

// privateKey leaves each algorithm's default size to Sprig, which supports no other.
func privateKey(c call) (*document.Node, error) {
	switch algorithm := c.text(0); {
	case !slices.Contains([]string{"rsa", "ecdsa", "ed25519"}, algorithm):
		return nil, errors.New("the subject must be rsa, ecdsa or ed25519")
	case !c.has(1), algorithm != "rsa" && c.int(1) == 256:
		return callSprig("genPrivateKey", algorithm)
	case algorithm == "rsa":
		return rsaKey(c.int(1))
	case algorithm == "ecdsa":
		return ecdsaKey(c.int(1))
	}
	return nil, errors.New("an ed25519 key has 256 bits")
}

func rsaKey(bits int) (*document.Node, error) {
	if bits < minRSABits || bits > maxRSABits {
		return nil, fmt.Errorf("an rsa key has between %d and %d bits", minRSABits, maxRSABits)
	}
	key, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		return nil, err
	}
	return pemNode("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)), nil
}

func ecdsaKey(bits int) (*document.Node, error) {
	curve := map[int]elliptic.Curve{384: elliptic.P384(), 521: elliptic.P521()}[bits]
	if curve == nil {
		return nil, errors.New("an ecdsa key has 256, 384 or 521 bits")
	}
	key, err := ecdsa.GenerateKey(curve, rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return pemNode("EC PRIVATE KEY", der), err
}

func pemNode(label string, der []byte) *document.Node {
	return document.NewString(string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})))
}

func checkDays(days int) error {
	if days < 1 || days > maxCertificateDays {
		return fmt.Errorf("the days must be between 1 and %d", maxCertificateDays)
	}
	return nil
}

func authority(c call) (*document.Node, error) {
	days := c.intOr(1, defaultCertificateDays)
	if err := checkDays(days); err != nil {
		return nil, err
	}
	return callSprig("genCA", c.text(0), days)
}

func selfSigned(c call) (*document.Node, error) {
	var addresses, names []any
	for _, name := range c.args[1:] {
		if net.ParseIP(name.Text) != nil {
			addresses = append(addresses, name.Text)
		} else if name.Text != "" {
			names = append(names, name.Text)
		}
	}
	return callSprig("genSelfSignedCert", c.text(0), addresses, names, defaultCertificateDays)
}

func signed(c call) (*document.Node, error) {
	if err := checkDays(c.int(3)); err != nil {
		return nil, err
	}
	encode := base64.StdEncoding.EncodeToString
	ca, err := callSprigNative("buildCustomCert", encode([]byte(c.text(4))), encode([]byte(c.text(5))))
	if err != nil {
		return nil, errors.New("the CA's certificate and key must be PEM text")
	}
	return callSprig("genSignedCert", c.text(0), commaSeparated(c.text(1)), commaSeparated(c.text(2)), c.int(3), ca)
}

func commaSeparated(text string) []any {
	var entries []any
	for entry := range strings.SplitSeq(text, ",") {
		entry = strings.TrimSpace(entry)
		if entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}
