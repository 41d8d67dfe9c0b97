package sops

import (
	"encoding/base64"
	"strings"
)

const cipherStart = "ENC[AES256_GCM,"

var (
	anyCiphertext   = pattern(`ENC\[AES256_GCM,data:[A-Za-z0-9+/=]*[,\]]`)
	wholeCiphertext = pattern(`^ENC\[AES256_GCM,data:([A-Za-z0-9+/=]*),iv:[^,]+,tag:[^,]+,type:(\w+)\]$`)
	// macOfFile is in the metadata of a file of any format.
	macOfFile = pattern(`\b(sops_)?mac"?\s*[:=]\s*["']?ENC\[`)
)

func hasCiphertext(text string) bool {
	return strings.Contains(text, cipherStart) && anyCiphertext().MatchString(text)
}

// ciphertext is what an encrypted value shows without a key: its type, and the length of its plain text.
// It is zero for a plain value. See https://github.com/getsops/sops/blob/v3.10.2/aes/cipher.go.
type ciphertext struct {
	kind   string
	length int
}

func ciphertextOf(text string) ciphertext {
	parts := wholeCiphertext().FindStringSubmatch(text)
	if parts == nil {
		return ciphertext{}
	}
	data, _ := base64.StdEncoding.DecodeString(parts[1])
	return ciphertext{parts[2], len(data)}
}
