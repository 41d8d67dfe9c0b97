package signature

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"helm.sh/helm/v4/pkg/provenance"
)

// Extension is added to an archive's name to give that of its provenance file.
const Extension = ".prov"

// CheckProvenance returns who has signed an archive, among those on a keyring. Unless file is empty,
// the archive must have been signed under that name, so that an old version cannot pass for a new one.
func CheckProvenance(keyring, file string, archive, prov []byte) (signer string, err error) {
	signatory, err := provenance.NewFromKeyring(keyring, "")
	if err != nil {
		return "", fmt.Errorf("read the keyring %s: %w", keyring, err)
	}
	files, ok := listedFiles(prov)
	if !ok {
		return "", errors.New("its provenance file is not a signed Helm provenance file")
	}
	for name := range files {
		file = cmp.Or(file, name)
	}
	found, err := signatory.Verify(archive, prov, file)
	if err != nil {
		return "", fmt.Errorf("its provenance cannot be verified: %w", err)
	}
	names := slices.Sorted(maps.Keys(found.SignedBy.Identities))
	return fmt.Sprintf("%s, PGP key %X", strings.Join(names, ", "), found.SignedBy.PrimaryKey.Fingerprint), nil
}

// listedFiles returns the digests that a provenance file lists, by file name. It does not check the signature.
func listedFiles(prov []byte) (files map[string]string, ok bool) {
	block, _ := clearsign.Decode(prov)
	if block == nil {
		return nil, false
	}
	var sums provenance.SumCollection
	err := provenance.ParseMessageBlock(block.Plaintext, nil, &sums)
	return sums.Files, err == nil
}

// Signer writes provenance files.
type Signer struct {
	signatory *provenance.Signatory
}

// NewSigner unlocks a secret key of a keyring. owner is any part of the name or the address on that key.
func NewSigner(keyring, owner string, passphrase func(owner string) ([]byte, error)) (Signer, error) {
	signatory, err := provenance.NewFromKeyring(keyring, owner)
	if err == nil {
		err = signatory.DecryptKey(passphrase)
	}
	if err != nil {
		return Signer{}, fmt.Errorf("the key %q in %s: %w", owner, keyring, err)
	}
	return Signer{signatory}, nil
}

// Sign returns the provenance file of an archive. Metadata is the package's, as YAML.
func (s Signer) Sign(file string, archive, metadata []byte) ([]byte, error) {
	text, err := s.signatory.ClearSign(archive, file, metadata)
	return []byte(text), err
}
