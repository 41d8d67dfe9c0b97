package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// pageNamespace is what a page calls its namespace. It is as long as the real
// name, so that the columns of a table stay in line.
const pageNamespace = "production"

var (
	fencedBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")
	fileTitle   = regexp.MustCompile(`title="([^"]+)"`)
	prompt      = regexp.MustCompile(`(?m)^\$ `)
)

// TestDocs follows each page from top to bottom, in a directory that starts
// with a copy of examples/. A block with a title is saved as that file. In a
// console block, each "$ " line is run, and must print the lines below it.
// Other blocks are not run, but for those about a second terminal:
//
//	console second   starts its one command there
//	text second      is what that has printed
//	console killed   is a console block, before which that command is killed
func TestDocs(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../docs/*/*.md")
	for _, page := range append(pages, "../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			term := newTerminal(t)
			text, err := os.ReadFile(page)
			term.check(err)
			term.check(os.CopyFS(filepath.Join(term.dir, "examples"), os.DirFS("../examples")))
			if strings.Contains(string(text), "$REGISTRY") {
				term.offerRegistry()
			}
			if strings.Contains(string(text), "$ age-keygen") {
				term.offerTools()
			}
			if filepath.Base(page) == "vals.md" {
				term.offerVals()
			}
			var second *exec.Cmd
			for _, block := range fencedBlock.FindAllStringSubmatch(string(text), -1) {
				info, body := block[1], block[2]
				switch title := fileTitle.FindStringSubmatch(info); {
				case title != nil:
					term.write(title[1], body)
				case info == "console second":
					command := strings.ReplaceAll(strings.TrimPrefix(body, "$ "), pageNamespace, term.namespace)
					second = term.command("bash", "-c", "exec &>.second "+command)
					term.check(second.Start())
				case info == "text second":
					replay(term, "$ cat .second\n"+body)
				case info == "console killed":
					term.check(second.Process.Kill())
					fallthrough
				case info == "console":
					replay(term, body)
				}
			}
		})
	}
}

// offerRegistry starts one at $REGISTRY, and puts cosign on PATH.
func (term *terminal) offerRegistry() {
	tools := term.offerTools()
	server, err := filepath.Abs("../testdata/servers/registry.py")
	term.check(err)
	term.check(term.command(filepath.Join(tools, "python3"), server).Start())
	port := filepath.Join(term.dir, "registry.port")
	term.await("true", func() string { return fmt.Sprint(contentOf(port) != "") })
	term.env = append(term.env, "REGISTRY=127.0.0.1:"+contentOf(port))
}

func replay(term *terminal, transcript string) {
	steps := prompt.Split(transcript, -1)
	if steps[0] != "" {
		term.t.Fatalf("a console block must start with a command:\n%s", transcript)
	}
	for _, step := range steps[1:] {
		command, want, _ := strings.Cut(step, "\n")
		output, err := term.command("bash", "-c", strings.ReplaceAll(command, pageNamespace, term.namespace)).CombinedOutput()
		got := strings.ReplaceAll(string(output), term.namespace, pageNamespace)
		if !outputPattern(want).MatchString(got) {
			term.t.Errorf("$ %s\nprints:\n%s\nbut the page has:\n%s", command, got, want)
		}
		if failed := err != nil; failed != strings.Contains("\n"+want, "\nerror: ") {
			term.t.Fatalf("$ %s\nmust fail just if the page shows an error, and gave: %v\n%s", command, err, got)
		}
	}
}

// outputPattern lets "..." stand for any lines where it is alone on one, and otherwise for any part of its line.
func outputPattern(want string) *regexp.Regexp {
	var pattern strings.Builder
	for line := range strings.Lines(want) {
		if line == "...\n" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*"))
		}
	}
	return regexp.MustCompile("^" + pattern.String() + "$")
}

// The demo checks its own steps.
func TestDemo(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	demo, err := filepath.Abs("../scripts/demo.sh")
	term.check(err)
	term.run(demo)
}

func TestPictureShowsWhatHullPrints(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	script, err := filepath.Abs("../scripts/picture.sh")
	term.check(err)
	picture, err := os.ReadFile("../docs/drift.svg")
	term.check(err)
	if now := term.run(script); now != string(picture) {
		t.Errorf("run make picture, which now gives:\n%s", now)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, notInAnchor := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`[^\w\n -]`)
	pages, _ := filepath.Glob("../docs/*/*.md")
	for _, page := range append(pages, "../README.md", "../CONTRIBUTING.md", "../CHANGELOG.md") {
		text, _ := os.ReadFile(page)
		for _, to := range link.FindAllStringSubmatch(fencedBlock.ReplaceAllString(string(text), ""), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), cmp.Or(to[1], filepath.Base(page))))
			headings := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(target)), ""), " ", "-")
			if err != nil || to[2] != "" && !strings.Contains("\n"+headings, "\n-"+to[2]+"\n") {
				t.Errorf("%s: nothing is at %s", page, to[0])
			}
		}
	}
}
