package document

import (
	"bytes"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// explainYAML gives the parser's error a file and a line, names the usual
// causes, and takes out any text of the file: it may be secret.
func explainYAML(file string, text []byte, err error) error {
	parts := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`).FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause := parts[2]
	// The library counts from 1 for errors within a token, but from 0 for those between tokens.
	if regexp.MustCompile(`expected (','|'-'|<|key|node)|^found (duplicate|incompatible|undefined)`).MatchString(cause) {
		line++
	}
	line = min(max(line, 1), lineAt(text, max(len(text)-1, 0)))

	if strings.HasSuffix(cause, "expected key") || strings.HasSuffix(cause, "'-' indicator") {
		line = misplacedLine(text, line, err)
	}
	if rest, found := strings.CutPrefix(cause, "unknown anchor '"); found {
		name := strings.TrimSuffix(rest, "' referenced")
		line = lineAt(text, max(bytes.Index(text, []byte("*"+name)), 0))
		return Errorf(Position{file, line}, "invalid YAML: an alias has no anchor; a value that starts with * needs quotes")
	}
	if strings.Contains(cause, "control characters") {
		line = lineAt(text, max(bytes.IndexFunc(text, func(r rune) bool {
			return isControl(r) && r != '\n' && r != '\t' && r != '\r'
		}), 0))
	}
	if strings.Contains(cause, "exceeded max depth") {
		return tooDeep(Position{file, line})
	}
	// For a tab, the parser names the line or the start of the value before it.
	if strings.Contains(cause, "tab character") || strings.Contains(cause, "cannot start any token") {
		for i, content := range bytes.Split(text, []byte("\n")) {
			indented := bytes.HasPrefix(bytes.TrimLeft(content, " "), []byte("\t"))
			if indented && (i+1 == line || i+1 > line && strings.Contains(cause, "tab character")) {
				return Errorf(Position{file, i + 1}, "invalid YAML: the line is indented with a tab; YAML needs spaces")
			}
		}
	}
	if fence := bytes.Index(append([]byte("\n"), text...), []byte("\n```")); fence >= 0 {
		return Errorf(Position{file, lineAt(text, fence)}, "invalid YAML: the line is a Markdown fence; remove it")
	}
	return Errorf(Position{file, line}, "invalid YAML: %s", cause)
}

// misplacedLine finds the line that does not fit its block, of which the parser
// names only the start: it is the first at which a cut text fails the same way.
func misplacedLine(text []byte, start int, failure error) int {
	ends := []int{0}
	for line := range bytes.Lines(text) {
		ends = append(ends, ends[len(ends)-1]+len(line))
	}
	return start + sort.Search(len(ends)-1-start, func(i int) bool {
		decoder := yaml.NewDecoder(bytes.NewReader(text[:ends[start+i]]))
		for {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return err.Error() == failure.Error()
			}
		}
	})
}
