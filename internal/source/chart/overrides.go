package chart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/values"
)

// grammar is Helm's. It applies the flags by kind and not in the order given, so --set-json is the weakest
// of the --set flags. See MergeValues in https://github.com/helm/helm/blob/v4.3.2/pkg/cli/values/options.go.
var grammar = values.Grammar{
	Order: []string{values.File, values.SetJSON, values.Set, values.SetString, values.SetFile, values.SetLiteral},
	Parse: assignments, ManyFiles: true, KeepsBytes: true, KeepsNull: true,
}

// Grammar is Helm's.
func (c *Chart) Grammar() values.Grammar { return grammar }

// assignments has Helm's parser read each part of a flag on its own, to learn what that part sets.
func assignments(o values.Override) ([]values.Assignment, error) {
	var all []values.Assignment
	if o.Flag == values.File {
		documents, err := parseFile(o)
		for _, tree := range documents {
			all = append(all, values.WholeFile(tree))
		}
		return all, err
	}
	if _, err := mergeOverrides([]values.Override{o}); err != nil {
		return nil, err
	}
	for _, part := range parts(o) {
		o.Arg = part
		native, err := mergeOverrides([]values.Override{o})
		if err != nil {
			return nil, err
		}
		tree, err := document.FromNative(native)
		if err != nil {
			return nil, err
		}
		all = append(all, values.AssignmentIn(tree, o.Flag, strings.TrimSuffix(part, ",")))
	}
	return all, nil
}

// parts cuts --set a=1,b={2,3} at the commas that are neither escaped nor in a list.
// Each part keeps its comma, since Helm parses an empty value differently at the very end of a flag.
func parts(o values.Override) []string {
	if o.Flag != values.Set && o.Flag != values.SetString {
		return []string{o.Arg}
	}
	var all []string
	start, inValue, inList := 0, false, false
	for i := 0; i < len(o.Arg); i++ {
		switch c := o.Arg[i]; {
		case c == '\\':
			i++
		case c == '=' && !inValue:
			inValue = true
			inList = strings.HasPrefix(o.Arg[i+1:], "{")
		case c == '}' && inList:
			inList = false
		case c == ',' && !inList:
			all = append(all, o.Arg[start:i+1])
			start = i + 1
			inValue = false
		}
	}
	if start < len(o.Arg) {
		all = append(all, o.Arg[start:])
	}
	return all
}

// parseFile reads a file of values as Helm would, but within hull's limits, and with errors that have a line and quote nothing.
func parseFile(o values.Override) ([]*document.Node, error) {
	documents, err := document.ParseYAML(o.FileName(), []byte(o.Content),
		document.Options{Dialect: document.Kubectl, Duplicate: func(error) {}})
	documents = slices.DeleteFunc(documents, func(n *document.Node) bool { return n.Is(document.Null) })
	for _, d := range documents {
		if !d.Is(document.Map) {
			return nil, document.Errorf(d.Position(), "values must be a map of keys, not a %s", d.Kind)
		}
	}
	return documents, err
}

// mergeOverrides merges overrides by Helm's rules, the last one strongest.
func mergeOverrides(overrides []values.Override) (map[string]any, error) {
	merged := map[string]any{}
	for _, o := range overrides {
		var more map[string]any
		var err error
		switch {
		case o.Flag == values.File:
			if _, err := parseFile(o); err != nil {
				return nil, err
			}
			if more, err = loader.LoadValues(strings.NewReader(o.Content)); err != nil {
				return nil, fileError(o, err)
			}
		case o.Flag == values.SetJSON && strings.HasPrefix(strings.TrimSpace(o.Arg), "{"):
			err = json.Unmarshal([]byte(o.Arg), &more, jsontext.AllowDuplicateNames(true))
		case o.Flag == values.SetJSON:
			err = strvals.ParseJSON(o.Arg, merged)
		case o.Flag == values.SetString:
			err = strvals.ParseIntoString(o.Arg, merged)
		case o.Flag == values.SetFile:
			err = strvals.ParseIntoFile(o.Arg, merged, func([]rune) (any, error) { return o.Text(), nil })
		case o.Flag == values.SetLiteral:
			err = strvals.ParseLiteralInto(o.Arg, merged)
		default:
			err = strvals.ParseInto(o.Arg, merged)
		}
		if err != nil {
			return nil, flagError(o, err)
		}
		merged = loader.MergeMaps(merged, more)
	}
	return merged, nil
}

// flagError replaces an error of Helm's parser, which would quote the flag's value.
func flagError(o values.Override, err error) error {
	key, _, hasValue := strings.Cut(o.Arg, "=")
	switch {
	case !hasValue:
		return fmt.Errorf("--%s takes KEY=VALUE, and one has no =", o.Flag)
	case strings.Contains(err.Error(), "is greater than maximum supported index"):
		return fmt.Errorf("--%s %s: a list index is at most %d", o.Flag, key, strvals.MaxIndex)
	}
	return fmt.Errorf(`--%s %s: Helm cannot read this; a comma in a value is written \,`, o.Flag, key)
}

// fileError prefers hull's own message, which has the line and quotes nothing.
func fileError(o values.Override, err error) error {
	if _, own := values.Parse(o.Arg, []byte(o.Content)); own != nil {
		return own
	}
	return fmt.Errorf("%s: %w", o.Arg, err)
}
