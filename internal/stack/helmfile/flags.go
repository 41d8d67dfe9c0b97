package helmfile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"hull.dev/hull/internal/values"
)

// helmfile has a grammar of its own for --state-values-set, which is neither Helm's nor hull's. A pipeline must get the
// same values from both programs, so its quirks are kept. Where it drops a text hull warns, and where it panics hull refuses.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/config/config.go and pkg/maputil/maputil.go there.

// stateFlags returns the state values of --state-values-set and --state-values-set-string. The first beats the second.
func stateFlags(set, setString []string, warn func(string)) (tree, error) {
	texts := flagValues{flag: "--state-values-set-string", values: tree{}, warn: warn}
	for _, arg := range setString {
		if err := texts.addTexts(arg); err != nil {
			return nil, err
		}
	}
	typed := flagValues{flag: "--state-values-set", values: tree{}, warn: warn}
	for _, arg := range set {
		if err := typed.addTyped(arg); err != nil {
			return nil, err
		}
	}
	return overlay(texts.values, typed.values, wholeLists), nil
}

// flagValues collects what all the uses of one flag set. No message quotes a value, which may be a password.
type flagValues struct {
	flag   string
	values tree
	warn   func(string)
}

// addTyped cuts at every comma. No quote or backslash protects one.
func (f flagValues) addTyped(arg string) error {
	for pair := range strings.SplitSeq(arg, ",") {
		key, text, found := strings.Cut(pair, "=")
		if !found {
			return fmt.Errorf("%s takes KEY=VALUE between commas, and one has no =; put a list or a text with a comma into a file", f.flag)
		}
		if err := f.set(key, typedValue(text)); err != nil {
			return err
		}
	}
	return nil
}

// textPair matches KEY=TEXT at the start or after a comma. Quotes protect a comma, and stay in the text.
var textPair = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|,)([^=\s]+)=(["'][^"']*["']|[^,]+)`) })

func (f flagValues) addTexts(arg string) error {
	for _, pair := range textPair().FindAllStringSubmatch(arg, -1) {
		if err := f.set(pair[1], pair[2]); err != nil {
			return err
		}
	}
	if rest := textPair().ReplaceAllString(arg, ""); strings.Trim(rest, ",") != "" {
		f.warn(f.flag + " has a part that is not KEY=TEXT; hull drops it, as helmfile does")
	}
	return nil
}

// typedValue knows true, false and null in any case, and whole numbers with no leading zero. 1.5 stays a string.
func typedValue(text string) any {
	switch strings.ToLower(text) {
	case "true":
		return true
	case "false":
		return false
	case "null":
		return nil
	}
	number, err := strconv.ParseInt(text, 10, 64)
	leadingZero := len(text) > 1 && text[0] == '0'
	if err != nil || leadingZero {
		return text
	}
	return number
}

func (f flagValues) set(key string, value any) error {
	steps := splitKey(key)
	if len(steps) == 0 {
		return fmt.Errorf("%s has a value with no key", f.flag)
	}
	err := setAt(f.values, steps, value)
	switch {
	case errors.Is(err, errDropped):
		f.warn(fmt.Sprintf("%s %s: %v", f.flag, key, err))
	case err != nil:
		return fmt.Errorf("%s %s: %w", f.flag, key, err)
	}
	return nil
}

var (
	errDropped  = errors.New("hull drops this value, as helmfile does; to keep it, set the list's last item first")
	errMismatch = errors.New("an earlier value of this flag has another type at that key")
)

// setAt sets the value at the end of some steps, and makes the maps and lists on the way.
func setAt(parent tree, steps []string, value any) error {
	name, index, isItem := parseStep(steps[0])
	old, exists := parent[name]
	if !isItem {
		changed, err := withValue(old, exists, steps[1:], value)
		parent[name] = changed
		return err
	}

	list, isList := old.([]any)
	switch {
	case index < 0 || index > values.MaxIndex:
		return fmt.Errorf("an index is between 0 and %d", values.MaxIndex)
	case exists && !isList:
		return errMismatch
	case index < len(list):
	case exists && len(steps) > 1: // helmfile lengthens a copy of the list, and forgets to store it.
		return errDropped
	default:
		list = append(list, make([]any, index+1-len(list))...)
	}
	changed, err := withValue(list[index], list[index] != nil, steps[1:], value)
	list[index] = changed
	parent[name] = list
	return err
}

// withValue returns what takes the place of old: the value itself, or a map that has it at the end of the steps.
func withValue(old any, exists bool, steps []string, value any) (any, error) {
	if len(steps) == 0 {
		return value, nil
	}
	if !exists {
		old = tree{}
	}
	inner, isMap := old.(tree)
	if !isMap {
		return old, errMismatch
	}
	return inner, setAt(inner, steps, value)
}

// parseStep reads NAME or NAME[INDEX]. To helmfile a bracket is a space, so a second index is ignored.
func parseStep(step string) (name string, index int, isItem bool) {
	spaced := strings.NewReplacer("[", " ", "]", " ").Replace(step)
	if _, err := fmt.Sscanf(spaced, "%s %d", &name, &index); err != nil {
		return spaced, 0, false
	}
	return name, index, true
}

// splitKey cuts a key at its dots. A backslash protects the next character.
func splitKey(key string) (steps []string) {
	var step []byte
	for i := 0; i < len(key); i++ {
		switch key[i] {
		case '.':
			steps = append(steps, string(step))
			step = nil
		case '\\':
			i++
			step = append(step, key[i:min(i+1, len(key))]...)
		default:
			step = append(step, key[i])
		}
	}
	if len(step) > 0 {
		steps = append(steps, string(step))
	}
	return steps
}
