package diffcli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diffreport"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/format"
)

// settings are the result of applying the options.
type settings struct {
	compare.Reader
	Style             diffreport.Style
	exitZero, noColor bool
}

// trust says whether a .env file may set an option. Such a file can come with an untrusted checkout, such as a pull request's.
type trust int

const (
	// harmless options change only how the report looks.
	harmless trust = iota
	// announced options can change the exit status, so they apply with a warning.
	announced
	// refused options could reveal secrets or change how files are read, so they are ignored with a warning.
	refused
)

// option is a flag, its variable and its line in the help.
type option struct {
	name string
	// operand names the value in the help, and is empty for a switch.
	operand string
	help    string
	trust   trust
	set     func(s *settings, text string) error
}

var options = []option{
	{"key", "FIELDS", "match list items and CSV rows by these fields", announced, func(s *settings, text string) error {
		return s.Key.Add(text)
	}},
	{"by-position", "", "compare other lists index by index, and leave a Kubernetes List whole", announced,
		func(s *settings, text string) error {
			return setSwitch(&s.ByPosition, text)
		}},
	{"format", "FORMAT", "read both sides as json, jsonc, jsonl, yaml, csv, tsv, toml or xml", refused,
		func(s *settings, text string) error {
			return setChoice(&s.Format, text, format.All)
		}},
	{"output", "FORM", "report as text (the default), json, patch or markdown", harmless, func(s *settings, text string) error {
		return setChoice(&s.Style.Form, text, diffreport.Forms)
	}},
	{"ignore", "PATTERNS", "leave these paths out", announced, func(s *settings, text string) error {
		return s.Ignore.Add(text)
	}},
	{"preset", "NAME", "kubectl: also ignore status and the server's bookkeeping", announced, func(s *settings, text string) error {
		s.Ignore = append(s.Ignore, compare.KubectlNoise...)
		return setChoice(new(string), text, []string{"kubectl"})
	}},
	{"fail-on", "PATTERNS", "exit with 1 only for a change at these paths", announced, func(s *settings, text string) error {
		return s.FailOn.Add(text)
	}},
	{"show-unchanged", "", "list equal values too", harmless, func(s *settings, text string) error {
		return setSwitch(&s.Unchanged, text)
	}},
	{"show-secrets", "", "do not mask secrets", refused, func(s *settings, text string) error {
		return setSwitch(&s.ShowSecrets, text)
	}},
	{"exit-zero", "", "exit with 0 even if there are changes", announced, func(s *settings, text string) error {
		return setSwitch(&s.exitZero, text)
	}},
	{"no-color", "", "never use colour", harmless, func(s *settings, text string) error {
		return setSwitch(&s.noColor, text)
	}},
}

func (o option) placeholder() string { return strings.ToUpper(strings.ReplaceAll(o.name, "-", "_")) }

func (o option) variable() string { return "DATADIFF_" + o.placeholder() }

func setSwitch(target *bool, text string) error {
	switch strings.ToLower(text) {
	case "true", "1", "yes", "on":
		*target = true
	case "false", "0", "no", "off":
		*target = false
	default:
		return errors.New("use true or false")
	}
	return nil
}

func setChoice[T ~string](target *T, text string, allowed []T) error {
	if !slices.Contains(allowed, T(text)) {
		return fmt.Errorf("use one of %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(allowed), "[]"), " ", ", "))
	}
	*target = T(text)
	return nil
}

// given is one value of an option, and where it came from.
type given struct {
	text string
	// spelling is the flag or the variable, and at is set for a .env.
	spelling string
	at       document.Position
}

// layer holds the values that one source gives each option, by name.
type layer map[string][]given

// load takes each option from the first layer that has it.
func (s *settings) load(layers ...layer) error {
	for _, o := range options {
		i := slices.IndexFunc(layers, func(l layer) bool { return l[o.name] != nil })
		if i < 0 {
			continue
		}
		for _, g := range layers[i][o.name] {
			inDotEnv := g.at.File != ""
			if inDotEnv && o.trust == refused {
				s.Warn(document.Errorf(g.at, "%s is ignored, because a checkout can bring its own .env", g.spelling))
				continue
			}
			if inDotEnv && o.trust == announced {
				s.Warn(document.Errorf(g.at, "%s is set here, and can change the exit status", g.spelling))
			}
			if err := o.set(s, g.text); err != nil {
				return document.Errorf(g.at, "invalid value '%s' for '%s': %w", g.text, g.spelling, err)
			}
		}
	}
	s.Style.Form = cmp.Or(s.Style.Form, diffreport.Text)
	s.Style.Unchanged = s.Unchanged
	s.WholeLists = s.Style.Form == diffreport.Patch // A JSON patch is for one document.
	return nil
}
