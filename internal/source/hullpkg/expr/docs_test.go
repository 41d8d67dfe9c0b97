package expr

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func readReference(t *testing.T) string {
	page, err := os.ReadFile("../../../../docs/reference/functions.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestEveryFunctionIsDocumented(t *testing.T) {
	documented := map[string]bool{}
	for _, row := range regexp.MustCompile(`(?m)^\| (.+?) \| .+? \|.* \|.* \|$`).FindAllStringSubmatch(readReference(t), -1) {
		for _, name := range regexp.MustCompile("`([\\w.]+)[^`]*`").FindAllStringSubmatch(row[1], -1) {
			if documented[name[1]] = true; functions()[name[1]] == nil {
				t.Errorf("%s is on the page but does not exist", name[1])
			}
		}
	}
	for name := range functions() {
		if !documented[name] && !strings.HasPrefix(name, "must") {
			t.Errorf("%s is not on the page", name)
		}
	}
}

func TestDocumentedExamples(t *testing.T) {
	page := readReference(t)
	scope, _ := newTestScope(t, regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(page)[1])
	examples := regexp.MustCompile("(?m)\\| `([^`]+)` \\| `([^`]+)` \\|$").FindAllStringSubmatch(page, -1)
	if want := strings.Count(page, "` |\n"); len(examples) != want || want == 0 {
		t.Fatalf("found %d examples in %d rows", len(examples), want)
	}
	for _, example := range examples {
		checkTable(t, scope, strings.ReplaceAll(example[1], `\|`, "|")+" => "+example[2])
	}
}
