package expr

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"hull.dev/hull/internal/data/document"
)

func digestFunctions() []function {
	return []function{
		{names: "sha256sum sha256", takes: "text", run: viaSprig("sha256sum")},
		{names: "sha1sum", takes: "text", run: viaSprig("sha1sum")},
		{names: "sha512sum", takes: "text", run: viaSprig("sha512sum")},
		{names: "adler32sum", takes: "text", run: viaSprig("adler32sum")},
		{names: "md5sum", takes: "text", run: func(c call) (*document.Node, error) {
			sum := md5.Sum([]byte(c.text(0)))
			return document.NewString(hex.EncodeToString(sum[:])), nil
		}},
		{names: "hmacSha256", takes: "text text", run: func(c call) (*document.Node, error) {
			mac := hmac.New(sha256.New, []byte(c.text(1)))
			mac.Write([]byte(c.text(0)))
			return document.NewString(hex.EncodeToString(mac.Sum(nil))), nil
		}},
		{names: "bcrypt", takes: "text int?", run: generated(func(c call) (*document.Node, error) {
			return hashPassword("", c.text(0), c.intOr(1, bcrypt.DefaultCost))
		})},
		{names: "htpasswd", takes: "text text", run: generated(htpasswd)},
	}
}

func htpasswd(c call) (*document.Node, error) {
	if strings.ContainsAny(c.text(0), ":\r\n") {
		return nil, errors.New("the user name must not contain a colon or a line break")
	}
	return hashPassword(c.text(0)+":", c.text(1), bcrypt.DefaultCost)
}

// hashPassword replaces Sprig's bcrypt, which has a fixed cost and returns the text of an error as the hash.
// See https://github.com/Masterminds/sprig/blob/v3.3.0/crypto.go.
func hashPassword(prefix, password string, cost int) (*document.Node, error) {
	if cost < bcrypt.MinCost || cost > maxBcryptCost {
		return nil, fmt.Errorf("the cost must be between %d and %d", bcrypt.MinCost, maxBcryptCost)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), cost)
	if errors.Is(err, bcrypt.ErrPasswordTooLong) {
		return nil, errors.New("the password is longer than 72 bytes")
	}
	return document.NewString(prefix + string(hash)), err
}
