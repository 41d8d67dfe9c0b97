package chart

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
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
	// generatingFuncs make passwords and keys.
	generatingFuncs = []string{
		"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "shuffle", "uuidv4", "genPrivateKey",
	}
	// saltingFuncs hide their arguments behind a random salt.
	saltingFuncs     = []string{"bcrypt", "htpasswd", "encryptAES"}
	certificateFuncs = []string{
		"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	}
)

// recordRandom wraps the random functions so that they note their use in out. Each generated value
// is stored under a key such as randAlpha#2, for the second call, and replay can supply it by that key.
func recordRandom(functions template.FuncMap, replay map[string]string, out *source.Rendered) {
	sprigFuncs := sprig.TxtFuncMap()
	out.Random = map[string]string{}
	for _, name := range slices.Concat(generatingFuncs, saltingFuncs, certificateFuncs, []string{"now"}) {
		if functions[name] == nil {
			functions[name] = sprigFuncs[name]
		}
		inner := reflect.ValueOf(functions[name])
		calls := 0
		functions[name] = reflect.MakeFunc(inner.Type(), func(args []reflect.Value) []reflect.Value {
			out.Unrepeatable = true
			results := inner.Call(args)
			if slices.Contains(generatingFuncs, name) {
				calls++
				key := fmt.Sprint(name, "#", calls)
				if earlier, found := replay[key]; found && name != "randInt" {
					results[0] = reflect.ValueOf(earlier)
				} else if number, err := strconv.Atoi(earlier); err == nil {
					results[0] = reflect.ValueOf(number)
				}
				out.Random[key] = fmt.Sprint(results[0])
			}
			return results
		}).Interface()
	}
}

// skewFunctions moves the clock and random numbers in one direction. Two renders
// with opposite skews then differ even in a date, or in a number from a small range.
func skewFunctions(functions template.FuncMap, skew int) {
	const shift = 400*24*time.Hour + time.Hour + time.Minute + time.Second // It changes each part of a timestamp.
	functions["now"] = func() time.Time { return time.Now().Add(time.Duration(skew) * shift) }
	functions["randInt"] = func(low, high int) int {
		if skew < 0 {
			return low
		}
		return high - 1
	}
}

// certificate has the fields of Sprig's own, which is not exported.
type certificate struct{ Cert, Key string }

// fixRandom makes each function's result follow from its arguments alone. Two
// such renders differ exactly where an input has changed, even behind a salt.
func fixRandom(functions template.FuncMap) {
	digest := func(args ...any) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", args))) }
	for _, name := range saltingFuncs {
		functions[name] = digest
	}
	for _, name := range append(slices.Clone(certificateFuncs), "buildCustomCert") {
		functions[name] = func(args ...any) certificate { return certificate{digest(args...), digest(name, args)} }
	}
	repeat := functions["repeat"].(func(int, string) string) // This is the bounded one, so a huge count is refused.
	for name, char := range map[string]string{"randAlphaNum": "a", "randAlpha": "b", "randAscii": "c", "randNumeric": "1"} {
		functions[name] = func(count int) string { return repeat(max(count, 0), char) }
	}
	functions["randBytes"] = func(count int) string { return base64.StdEncoding.EncodeToString([]byte(repeat(max(count, 0), "d"))) }
	functions["uuidv4"] = func() string { return "00000000-0000-4000-8000-" + strings.Repeat("0", 12) }
	functions["genPrivateKey"] = digest
	// Sprig's keys and values follow Go's order of a map, which is random.
	functions["keys"] = func(dicts ...map[string]any) []string {
		keys := []string{}
		for _, dict := range dicts {
			keys = append(keys, slices.Sorted(maps.Keys(dict))...)
		}
		return keys
	}
	functions["values"] = func(dict map[string]any) []any {
		all := []any{}
		for _, key := range slices.Sorted(maps.Keys(dict)) {
			all = append(all, dict[key])
		}
		return all
	}
	functions["shuffle"] = func(text string) string { return text }
	functions["randInt"] = func(low, high int) int { return low + (high-low)/2 }
	functions["now"] = func() time.Time { return time.Unix(1e9, 0).UTC() }
}
