package document

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

var (
	decimalPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
	})
	radixPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(0x[0-9a-fA-F]+|0o[0-7]+)$`) })
)

// resolveScalar returns the kind and the text of a scalar. The dialect is Core or Kubectl.
func resolveScalar(y *yaml.Node, dialect Dialect) (Kind, string, error) {
	const quoted = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle
	if y.Style&yaml.TaggedStyle != 0 && strings.HasPrefix(y.Tag, "!!") {
		return resolveTagged(y, dialect)
	}
	if y.Style&quoted != 0 {
		return String, y.Value, nil
	}
	kind, text := resolvePlain(y.Value, dialect)
	return kind, text, nil
}

// resolveTagged is resolveScalar for a scalar with a standard tag, such as !!int.
func resolveTagged(y *yaml.Node, dialect Dialect) (Kind, string, error) {
	if y.Tag == "!!binary" && dialect == Kubectl {
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(y.Value), ""))
		if err != nil {
			return 0, "", errors.New("a !!binary value is not base64")
		}
		return String, string(data), nil
	}
	want, typed := map[string]Kind{"!!null": Null, "!!bool": Bool, "!!int": Number, "!!float": Number}[y.Tag]
	if !typed {
		return String, y.Value, nil
	}
	kind, text := resolvePlain(y.Value, Kubectl)
	if kind != want {
		return 0, "", fmt.Errorf("the value does not fit its tag %s", y.Tag)
	}
	return kind, text, nil
}

// resolvePlain says what an unquoted scalar means.
func resolvePlain(text string, dialect Dialect) (Kind, string) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null, ""
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool, strings.ToLower(text)
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		if dialect == Kubectl {
			return Bool, "true"
		}
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		if dialect == Kubectl {
			return Bool, "false"
		}
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return Number, infinity
	case "-.inf", "-.Inf", "-.INF":
		return Number, negativeInfinity
	case ".nan", ".NaN", ".NAN":
		return Number, notANumber
	}
	mayBeNumber := strings.Contains("0123456789+-.", text[:1])
	switch {
	case !mayBeNumber:
		return String, text
	case dialect == Kubectl:
		return resolveKubectlNumber(text)
	case radixPattern().MatchString(text), decimalPattern().MatchString(text) && !hasLeadingZero(text):
		return Number, text
	}
	return String, text
}

// hasLeadingZero spots integers such as 0644 and 007. They are octal to some
// readers and decimal to others, and a code to most who write them.
func hasLeadingZero(number string) bool {
	digits := strings.TrimLeft(number, "+-")
	zeroFirst := len(digits) > 1 && digits[0] == '0'
	return zeroFirst && !strings.ContainsAny(digits, ".eE")
}

// resolveKubectlNumber reads a number as kubectl's YAML library does: 1_000, 0644 and 0b101 are all integers.
// See resolve in https://github.com/yaml/go-yaml/blob/v2.4.4/resolve.go#L86.
func resolveKubectlNumber(text string) (Kind, string) {
	plain := text
	if text[0] != '.' {
		plain = strings.ReplaceAll(text, "_", "")
	}
	if digits, binary := strings.CutPrefix(plain, "0b"); binary { // The library accepts a sign after the prefix, as in 0b-1.
		if i, err := strconv.ParseInt(digits, 2, 64); err == nil {
			return Number, strconv.FormatInt(i, 10)
		}
	}
	if i, ok := new(big.Int).SetString(plain, 0); ok {
		// The library tries ParseInt and then ParseUint, which refuses a sign.
		isUnsigned := i.IsUint64() && plain[0] != '+'
		if i.IsInt64() || isUnsigned {
			return Number, i.String()
		}
	}
	if _, err := strconv.ParseFloat(plain, 64); err != nil {
		return String, text
	}
	plain = strings.ReplaceAll(plain, "_", "")
	if !decimalPattern().MatchString(plain) {
		return String, text
	}
	return Number, plain
}

// appliedKey returns a map's key as kubectl and Helm send it. They read the key as a value and print that again,
// so on becomes "true", and a float is rounded to 32 bits.
// See convertToJSONableObject in https://github.com/kubernetes-sigs/yaml/blob/v1.6.0/yaml.go#L181.
func appliedKey(key *yaml.Node) string {
	kind, text, err := resolveScalar(key, Kubectl)
	if err != nil || kind == Null {
		return key.Value
	}
	if kind != Number || !isFinite(text) {
		return text
	}
	i, err := strconv.ParseInt(text, 10, 64)
	if err == nil && strconv.FormatInt(i, 10) == text {
		return text
	}
	f, _ := strconv.ParseFloat(text, 64)
	return strings.NewReplacer("+Inf", infinity, "-Inf", negativeInfinity).Replace(strconv.FormatFloat(f, 'g', -1, 32))
}
