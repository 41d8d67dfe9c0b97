package helmfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"dario.cat/mergo"
	"go.yaml.in/yaml/v3"

	"hull.dev/hull/internal/data/document"
)

// parse decodes one rendered part. A template may have made several documents of it, which are merged.
func parse(path, text string) (*state, error) {
	// Only a decoder can refuse unknown fields, and only a node knows its line. So the text is read twice.
	strict := yaml.NewDecoder(strings.NewReader(text))
	strict.KnownFields(true)
	forLines := yaml.NewDecoder(strings.NewReader(text))

	all := &state{}
	for {
		var one state
		var nodes struct {
			Releases  []yaml.Node `yaml:"releases"`
			Helmfiles []yaml.Node `yaml:"helmfiles"`
		}
		err := strict.Decode(&one)
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err == nil {
			err = forLines.Decode(&nodes)
		}
		if err != nil {
			return nil, parseError(path, text, err)
		}
		for i := range min(len(one.Helmfiles), len(nodes.Helmfiles)) {
			if err := one.Helmfiles[i].check(); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, nodes.Helmfiles[i].Line, err)
			}
		}
		for i := range min(len(one.Releases), len(nodes.Releases)) {
			one.Releases[i].At = fmt.Sprintf("%s:%d", path, nodes.Releases[i].Line)
		}
		if err := mergo.Merge(all, one, mergo.WithAppendSlice, mergo.WithOverride); err != nil {
			return nil, err
		}
	}
}

// parseError picks the most helpful words for a part that cannot be decoded.
func parseError(path, text string, err error) error {
	if strings.Contains(text, "{{") && !strings.HasSuffix(path, templateEnding) {
		return fmt.Errorf("%w; only a file that ends in .gotmpl is a template", yamlError(path, err))
	}
	return explainYAML(path, text, err)
}

// explainYAML prefers the error of hull's own parser, which knows more causes, such as a tab or a Markdown fence.
func explainYAML(path, text string, err error) error {
	_, syntaxErr := document.ParseYAML(path, []byte(text), document.Options{})
	return cmp.Or(syntaxErr, yamlError(path, err))
}

// expectedTypes has the words for the Go types in the library's errors, by a pattern for each. Any other is a map's.
var expectedTypes = map[string]string{
	`int`: "a whole number", `float32`: "a number", `bool`: "true or false, without quotes", `string`: "a text", `\[\].*`: "a list",
}

// yamlError rewrites an error of the YAML library as FILE:LINE: TEXT. It takes out
// the names of Go's types, and the values that the library quotes, which may be secret.
func yamlError(file string, err error) error {
	text := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:\n  "), "yaml: ")
	text = regexp.MustCompile(`field (\S+) not found in type .*`).ReplaceAllString(text, "hull does not know the field $1")
	for goType, expected := range expectedTypes {
		text = regexp.MustCompile(`(?m)cannot unmarshal !!.* into `+goType+`$`).ReplaceAllString(text, "this field takes "+expected)
	}
	text = regexp.MustCompile(`cannot unmarshal !!.* into .*`).ReplaceAllString(text, "a map is expected here")
	if !strings.HasPrefix(text, "line ") {
		return fmt.Errorf("%s: %s", file, text)
	}
	return errors.New(regexp.MustCompile(`(?m)^\s*line (\d+)`).ReplaceAllString(text, strings.ReplaceAll(file, "$", "$$")+":$1"))
}
