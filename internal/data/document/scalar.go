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
	switch {
	case !strings.Contains("0123456789+-.", text[:1]):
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
	return len(digits) > 1 && digits[0] == '0' && !strings.ContainsAny(digits, ".eE")
}

// resolveKubectlNumber follows resolve in go.yaml.in/yaml/v2, which kubectl reads with.
func resolveKubectlNumber(text string) (Kind, string) {
	plain := text
	if text[0] != '.' {
		plain = strings.ReplaceAll(text, "_", "")
	}
	if digits, binary := strings.CutPrefix(plain, "0b"); binary { // It takes a sign even here.
		if i, err := strconv.ParseInt(digits, 2, 64); err == nil {
			return Number, strconv.FormatInt(i, 10)
		}
	}
	if i, ok := new(big.Int).SetString(plain, 0); ok && (i.IsInt64() || i.IsUint64() && plain[0] != '+') {
		return Number, i.String()
	}
	if _, err := strconv.ParseFloat(plain, 64); err == nil {
		if plain = strings.ReplaceAll(plain, "_", ""); decimalPattern().MatchString(plain) {
			return Number, plain
		}
	}
	return String, text
}

// appliedKey follows convertToJSONableObject in sigs.k8s.io/yaml, which prints a key as the value that it reads as.
func appliedKey(key *yaml.Node) string {
	kind, text, err := resolveScalar(key, Kubectl)
	if err != nil || kind == Null {
		return key.Value
	}
	if i, err := strconv.ParseInt(text, 10, 64); kind != Number || !isFinite(text) || err == nil && strconv.FormatInt(i, 10) == text {
		return text
	}
	f, _ := strconv.ParseFloat(text, 64)
	return strings.NewReplacer("+Inf", infinity, "-Inf", negativeInfinity).Replace(strconv.FormatFloat(f, 'g', -1, 32))
}
