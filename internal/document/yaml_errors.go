package document

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

// explainYAML gives the parser's error a file and a line, names the usual
// causes, and takes out any text of the file: it may be secret.
func explainYAML(file string, text []byte, err error) error {
	parts := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`).FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	line, cause := max(line, 1), parts[2]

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
	return Errorf(Position{file, line}, "invalid YAML: %s", cause)
}
