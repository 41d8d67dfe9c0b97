package expr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// printf hands fmt one verb at a time, with the argument converted to suit it.
// Left to itself, fmt would write its complaints into the result.
func printf(c call) (*document.Node, error) {
	var out []byte
	format := c.text(0)
	next := 1
	used := make([]bool, len(c.args))
	for {
		before, after, found := strings.Cut(format, "%")
		out = append(out, before...)
		if !found {
			break
		}
		v, rest, err := cutVerb(after)
		if err != nil {
			return nil, err
		}
		format = rest
		if v.letter == '%' {
			out = append(out, '%')
			continue
		}
		if v.argument > 0 {
			next = v.argument
		}
		if !c.has(next) {
			return nil, errors.New("the format has more verbs than there are arguments")
		}
		if out, err = v.append(out, c.args[next]); err != nil {
			return nil, fmt.Errorf("%s %w", argumentName(next), err)
		}
		if len(out) > maxText {
			return nil, errTooMuchText
		}
		used[next] = true
		next++
	}
	if unused := slices.Index(used[1:], false); unused >= 0 {
		return nil, fmt.Errorf("the format has no verb for %s", argumentName(unused+1))
	}
	return document.NewString(string(out)), nil
}

type verb struct {
	// options are the flags, the width and the precision.
	options string
	// argument is the n of %[n]s, or 0.
	argument int
	letter   byte
}

var errBadVerb = errors.New("the format has an unknown or unfinished verb; write %% for a percent sign")

// cutVerb reads what follows a percent sign.
func cutVerb(text string) (v verb, rest string, err error) {
	rest = strings.TrimLeft(text, "+-# 0123456789.")
	v.options = text[:len(text)-len(rest)]
	if inside, indexed := strings.CutPrefix(rest, "["); indexed {
		inside, rest, _ = strings.Cut(inside, "]")
		v.argument, err = strconv.Atoi(inside)
		if err != nil || v.argument < 1 {
			return v, "", errBadVerb
		}
	}
	if rest == "" || !strings.Contains("%svqtdbocxXeEfFgG", rest[:1]) {
		return v, "", errBadVerb
	}
	width, precision, _ := strings.Cut(strings.TrimLeft(v.options, "+-# 0"), ".")
	for _, digits := range []string{width, precision} {
		if digits != "" && !isDigits(digits) {
			return v, "", errBadVerb
		}
		// Out of range, Atoi gives the largest int.
		if n, _ := strconv.Atoi("0" + digits); n > maxWidth {
			return v, "", fmt.Errorf("a width or precision exceeds the limit of %d", maxWidth)
		}
	}
	v.letter = rest[0]
	return v, rest[1:], nil
}

func (v verb) append(out []byte, n *document.Node) ([]byte, error) {
	format := "%" + v.options + string(v.letter)
	switch hex := v.letter == 'x' || v.letter == 'X'; {
	case v.letter == 't' && n.Kind != document.Bool:
		return nil, mustBe("a boolean", n)
	case v.letter == 't':
		return fmt.Appendf(out, format, n.IsTrue()), nil
	case strings.IndexByte("svq", v.letter) >= 0, hex && n.Kind != document.Number:
		return fmt.Appendf(out, format, n.Text), nil
	}
	number, err := exact(n)
	switch {
	case err != nil:
		return nil, err
	case strings.IndexByte("eEfFgG", v.letter) >= 0:
		nearest, _ := number.Float64()
		return fmt.Appendf(out, format, nearest), nil
	case !number.IsInt():
		return nil, fmt.Errorf("must be a whole number for %%%c", v.letter)
	case v.letter == 'c':
		return fmt.Appendf(out, format, number.Num().Int64()), nil
	}
	return fmt.Appendf(out, format, number.Num()), nil
}
