package chart

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"

	"hull.dev/hull/internal/source"
)

// The template functions whose result differs from one render to the next.
var (
	// drawing functions make passwords and keys.
	drawing = []string{"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "shuffle", "uuidv4", "genPrivateKey"}
	// salting functions hide their arguments behind a random part.
	salting    = []string{"bcrypt", "htpasswd", "encryptAES"}
	certifying = []string{"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey"}
)

// watchChance wraps the functions so that they note their use in out, and return what replay has for a draw.
func watchChance(functions template.FuncMap, replay map[string]string, out *source.Rendered) {
	own := sprig.TxtFuncMap()
	out.Draws = map[string]string{}
	for _, name := range slices.Concat(drawing, salting, certifying, []string{"now"}) {
		if functions[name] == nil {
			functions[name] = own[name]
		}
		inner := reflect.ValueOf(functions[name])
		calls := 0
		functions[name] = reflect.MakeFunc(inner.Type(), func(args []reflect.Value) []reflect.Value {
			out.Unrepeatable = true
			results := inner.Call(args)
			if slices.Contains(drawing, name) {
				calls++
				key := fmt.Sprint(name, "#", calls)
				if earlier, found := replay[key]; found && name != "randInt" {
					results[0] = reflect.ValueOf(earlier)
				} else if number, err := strconv.Atoi(earlier); err == nil {
					results[0] = reflect.ValueOf(number)
				}
				out.Draws[key] = fmt.Sprint(results[0])
			}
			return results
		}).Interface()
	}
}

// certificate has the fields of Sprig's own, which is not exported.
type certificate struct{ Cert, Key string }

// fixChance makes each function's result follow from its arguments alone. Two
// such renders differ exactly where an input has changed, even behind a salt.
func fixChance(functions template.FuncMap) {
	digest := func(args ...any) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", args))) }
	for _, name := range salting {
		functions[name] = digest
	}
	for _, name := range append(slices.Clone(certifying), "buildCustomCert") {
		functions[name] = func(args ...any) certificate { return certificate{digest(args...), digest(name, args)} }
	}
	repeat := functions["repeat"].(func(int, string) string) // It is held to the limits.
	for name, char := range map[string]string{"randAlphaNum": "a", "randAlpha": "b", "randAscii": "c", "randNumeric": "1"} {
		functions[name] = func(count int) string { return repeat(max(count, 0), char) }
	}
	functions["randBytes"] = func(count int) string { return base64.StdEncoding.EncodeToString([]byte(repeat(max(count, 0), "d"))) }
	functions["uuidv4"] = func() string { return "00000000-0000-4000-8000-" + strings.Repeat("0", 12) }
	functions["genPrivateKey"] = digest
	functions["shuffle"] = func(text string) string { return text }
	functions["randInt"] = func(low, high int) int { return low + (high-low)/2 }
	functions["now"] = func() time.Time { return time.Unix(1e9, 0).UTC() }
}
