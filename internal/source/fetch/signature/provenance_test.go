package signature

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

const archiveName = "web-1.0.0.tgz"

var archive = []byte("the archive")

// pgpUser has a keyring with the secret key, and one with only the public key.
type pgpUser struct {
	secretRing, publicRing string
	// signer is how CheckProvenance names this user.
	signer string
}

func newPGPUser(t *testing.T, name, passphrase string) pgpUser {
	entity, err := openpgp.NewEntity(name, "", "dev@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	check(t, err)
	if passphrase != "" {
		check(t, entity.EncryptPrivateKeys([]byte(passphrase), nil))
	}
	var secret, public bytes.Buffer
	check(t, entity.SerializePrivateWithoutSigning(&secret, nil))
	check(t, entity.Serialize(&public))
	dir := t.TempDir()
	user := pgpUser{
		secretRing: filepath.Join(dir, "secring.gpg"), publicRing: filepath.Join(dir, "pubring.gpg"),
		signer: fmt.Sprintf("%s <dev@example.com>, PGP key %X", name, entity.PrimaryKey.Fingerprint),
	}
	check(t, os.WriteFile(user.secretRing, secret.Bytes(), 0o600))
	check(t, os.WriteFile(user.publicRing, public.Bytes(), 0o600))
	return user
}

func noPassphrase(string) ([]byte, error) { return nil, errors.New("there is no terminal") }

func provenanceBy(t *testing.T, signer Signer) string {
	prov, err := signer.Sign(archiveName, archive, []byte("name: web\nversion: 1.0.0\n"))
	check(t, err)
	return string(prov)
}

func TestCheckProvenance(t *testing.T) {
	ada, namesake := newPGPUser(t, "Ada", ""), newPGPUser(t, "Ada", "")
	signer, err := NewSigner(ada.secretRing, "Ada", noPassphrase)
	check(t, err)
	prov := provenanceBy(t, signer)
	unsigned, _, _ := strings.Cut(prov, "-----BEGIN PGP SIGNATURE")
	const nextName = "web-2.0.0.tgz"

	for name, c := range map[string]struct {
		keyring, file string
		archive       []byte
		prov          string
		want, wantErr string
	}{
		"as it was signed":          {ada.publicRing, archiveName, archive, prov, ada.signer, ""},
		"under any name":            {ada.publicRing, "", archive, prov, ada.signer, ""},
		"a changed archive":         {ada.publicRing, archiveName, []byte("another"), prov, "", "sum does not match"},
		"a changed one, by no name": {ada.publicRing, "", []byte("another"), prov, "", "sum does not match"},
		"as another version":        {ada.publicRing, nextName, archive, prov, "", `a file named "web-2.0.0.tgz"`},
		"a changed provenance file": {ada.publicRing, nextName, archive, strings.ReplaceAll(prov, "1.0.0", "2.0.0"), "", "invalid signature"},
		"another key of that name":  {namesake.publicRing, archiveName, archive, prov, "", "unknown entity"},
		"the signature cut off":     {ada.publicRing, archiveName, archive, unsigned, "", "its provenance file is not a signed Helm provenance file"},
		"an empty provenance file":  {ada.publicRing, archiveName, archive, "", "", "its provenance file is not a signed Helm provenance file"},
		"no keyring":                {ada.publicRing + ".absent", archiveName, archive, prov, "", "read the keyring"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := CheckProvenance(c.keyring, c.file, c.archive, []byte(c.prov))
			checkOutcome(t, got, err, c.want, c.wantErr)
		})
	}
}

func TestNewSigner(t *testing.T) {
	ada := newPGPUser(t, "Ada Lovelace", "engine")
	typing := func(text string) func(string) ([]byte, error) {
		return func(string) ([]byte, error) { return []byte(text), nil }
	}
	for name, c := range map[string]struct {
		keyring, owner string
		passphrase     func(string) ([]byte, error)
		want, wantErr  string
	}{
		"a part of the name":  {ada.secretRing, "Love", typing("engine"), ada.signer, ""},
		"a wrong passphrase":  {ada.secretRing, "Ada", typing("loom"), "", `the key "Ada" in`},
		"no passphrase":       {ada.secretRing, "Ada", noPassphrase, "", "there is no terminal"},
		"an unknown owner":    {ada.secretRing, "Charles", typing("engine"), "", "private key not found"},
		"only the public key": {ada.publicRing, "Ada", typing("engine"), "", "not a private key"},
	} {
		t.Run(name, func(t *testing.T) {
			var got string
			signer, err := NewSigner(c.keyring, c.owner, c.passphrase)
			if err == nil {
				got, err = CheckProvenance(ada.publicRing, archiveName, archive, []byte(provenanceBy(t, signer)))
			}
			checkOutcome(t, got, err, c.want, c.wantErr)
		})
	}
}
