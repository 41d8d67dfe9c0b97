package document

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// The numbers that JSON cannot spell.
const (
	infinity         = ".inf"
	negativeInfinity = "-.inf"
	notANumber       = ".nan"
)

// NewInt returns a whole number.
func NewInt(i int64) *Node { return &Node{Kind: Number, Text: strconv.FormatInt(i, 10)} }

// NewFloat returns a number in plain decimal, with no fraction if it is whole.
func NewFloat(f float64) *Node {
	text := strconv.FormatFloat(f, 'f', -1, 64)
	switch {
	case math.IsNaN(f):
		text = notANumber
	case math.IsInf(f, 1):
		text = infinity
	case math.IsInf(f, -1):
		text = negativeInfinity
	}
	return &Node{Kind: Number, Text: text}
}

// NewNumber returns a number with the given spelling, which must be one that
// JSON or YAML 1.2 allows.
func NewNumber(spelling string) *Node { return &Node{Kind: Number, Text: spelling} }

// Int returns the value of a number that is whole and fits an int64.
func (n *Node) Int() (int64, bool) {
	if !n.Is(Number) {
		return 0, false
	}
	if i, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
		return i, true
	}
	// A whole number may also be spelt as 1e3, 10.0 or 0x1F.
	digits, exponent, _ := strings.Cut(canonicalNumber(n.Text), "e")
	if digits == "0" {
		return 0, true
	}
	const maxZeros = 18 // An int64 has at most 19 digits.
	zeros, err := strconv.Atoi(exponent)
	fits := 0 <= zeros && zeros <= maxZeros
	if err != nil || !fits {
		return 0, false
	}
	i, err := strconv.ParseInt(digits+strings.Repeat("0", zeros), 10, 64)
	return i, err == nil
}

// Float returns the nearest float64 to a number.
func (n *Node) Float() (float64, bool) {
	if !n.Is(Number) {
		return 0, false
	}
	// Out of range, ParseFloat gives an infinity, which is the nearest there is.
	f, _ := strconv.ParseFloat(strings.NewReplacer(infinity, "inf", notANumber, "nan").Replace(decimal(n.Text)), 64)
	return f, true
}

func isFinite(spelling string) bool {
	switch spelling {
	case infinity, negativeInfinity, notANumber:
		return false
	}
	return true
}

// decimal respells a number as JSON demands. A valid JSON number stays as it is.
func decimal(spelling string) string {
	if !isFinite(spelling) {
		return spelling
	}
	if strings.HasPrefix(spelling, "0x") || strings.HasPrefix(spelling, "0o") {
		if i, ok := new(big.Int).SetString(spelling, 0); ok {
			return i.String()
		}
	}
	sign, whole, fraction, exponent := splitNumber(spelling)
	whole = cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if fraction != "" {
		fraction = "." + fraction
	}
	return sign + whole + fraction + exponent
}

// splitNumber takes a decimal number apart. The exponent includes its e or E.
func splitNumber(text string) (sign, whole, fraction, exponent string) {
	if rest, negative := strings.CutPrefix(text, "-"); negative {
		sign, text = "-", rest
	}
	text = strings.TrimPrefix(text, "+")
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		text, exponent = text[:i], text[i:]
	}
	whole, fraction, _ = strings.Cut(text, ".")
	return sign, whole, fraction, exponent
}

// canonicalNumber gives each value one spelling: "0", or significant digits and
// an exponent. It never expands the exponent, so 1e999999999 costs nothing.
func canonicalNumber(spelling string) string {
	if !isFinite(spelling) {
		return spelling
	}
	sign, whole, fraction, exponent := splitNumber(decimal(spelling))
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	power := big.NewInt(int64(len(digits) - len(significant) - len(fraction)))
	if written, ok := new(big.Int).SetString(strings.TrimLeft(exponent, "eE"), 10); ok {
		power.Add(power, written)
	}
	return sign + significant + "e" + power.String()
}

// Octal returns the number that Helm and kubectl would read a string such as 0400 as.
func (n *Node) Octal() (*Node, bool) {
	if !n.Is(String) {
		return nil, false
	}
	onlyOctalDigits := strings.Trim(n.Text, "+-01234567") == ""
	if !hasLeadingZero(n.Text) || !onlyOctalDigits {
		return nil, false
	}
	i, err := strconv.ParseInt(n.Text, 8, 64)
	return NewInt(i).placeAt(n), err == nil
}

// WithCodesAsText turns numbers that are probably codes into strings, such as the commit 0123e45 or the
// phone number +15550100. Writing them as JSON numbers would drop their first character.
func (n *Node) WithCodesAsText() *Node {
	return n.MapScalars(func(scalar *Node) *Node {
		if scalar.Is(Number) && looksLikeCode(scalar.Text) {
			return scalar.WithText(scalar.Text)
		}
		return scalar
	})
}

func looksLikeCode(number string) bool {
	if number[0] == '0' && len(number) > 1 {
		return isDigits(number[1:2])
	}
	return number[0] == '+'
}
