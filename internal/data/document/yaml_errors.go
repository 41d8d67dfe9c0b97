package document

import (
	"bytes"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// explainYAML rewrites an error of the YAML library. It adds the file and the right line, names
// the usual causes, and removes any text that is quoted from the file, which may be secret.
func explainYAML(file string, text []byte, err error) error {
	line, cause := locateError(text, err)
	if rest, found := strings.CutPrefix(cause, "unknown anchor '"); found {
		name := strings.TrimSuffix(rest, "' referenced")
		line = lineAt(text, max(bytes.Index(text, []byte("*"+name)), 0))
		return Errorf(Position{file, line}, "invalid YAML: an alias has no anchor; a value that starts with * needs quotes")
	}
	// The library reads * as the start of an alias, and & as that of an anchor, and has found no name after it.
	if strings.Contains(cause, "expected alphabetic or numeric character") {
		return Errorf(Position{file, line}, "invalid YAML: a value that starts with * or & needs quotes")
	}
	if strings.Contains(cause, "exceeded max depth") {
		return tooDeep(Position{file, line})
	}
	if tabLine, found := tabIndentedLine(text, line, cause); found {
		return Errorf(Position{file, tabLine}, "invalid YAML: the line is indented with a tab; YAML needs spaces")
	}
	if fence := bytes.Index(append([]byte("\n"), text...), []byte("\n```")); fence >= 0 {
		return Errorf(Position{file, lineAt(text, fence)}, "invalid YAML: the line is a Markdown fence; remove it")
	}
	return Errorf(Position{file, line}, "invalid YAML: %s", cause)
}

// locateError splits the library's message into a line and a cause, and corrects the line.
func locateError(text []byte, err error) (line int, cause string) {
	parts := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`).FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(parts[1])
	cause = parts[2]
	// The library counts lines from 1 for its scanner's errors, but from 0 for its parser's, which these are.
	// See parser.fail in https://github.com/yaml/go-yaml/blob/v3.0.6/decode.go.
	if regexp.MustCompile(`expected (','|'-'|<|key|node)|^found (duplicate|incompatible|undefined)`).MatchString(cause) {
		line++
	}
	lastLine := lineAt(text, max(len(text)-1, 0))
	line = min(max(line, 1), lastLine)

	switch {
	case strings.HasSuffix(cause, "expected key"), strings.HasSuffix(cause, "'-' indicator"):
		line = misplacedLine(text, line, err)
	case strings.Contains(cause, "control characters"):
		isForbidden := func(r rune) bool { return isControl(r) && !strings.ContainsRune("\n\t\r", r) }
		line = lineAt(text, max(bytes.IndexFunc(text, isForbidden), 0))
	}
	return line, cause
}

// tabIndentedLine finds the line whose tab caused an error that the library reported at the given line.
func tabIndentedLine(text []byte, reported int, cause string) (line int, found bool) {
	// Where the message names the tab, its line may be the start of the value before the tab.
	mayBeLater := strings.Contains(cause, "tab character")
	if !mayBeLater && !strings.Contains(cause, "cannot start any token") {
		return 0, false
	}
	for i, content := range bytes.Split(text, []byte("\n"))[reported-1:] {
		if bytes.HasPrefix(bytes.TrimLeft(content, " "), []byte("\t")) {
			return reported + i, true
		}
		if !mayBeLater {
			break
		}
	}
	return 0, false
}

// misplacedLine finds the line that does not fit its block, since the library names only the block's start.
// It searches for the shortest beginning of the text that fails with the same error.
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
