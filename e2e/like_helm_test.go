package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"hull.dev/hull/internal/cli"
)

const differencesPage = "../docs/reference/helm.md"

// Each command and flag of either Helm is hull's too, or says what to type and is in the manual's table.
func TestEveryFlagOfHelm(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	page, err := os.ReadFile(differencesPage)
	term.check(err)
	subcommand := regexp.MustCompile(`(?m)^  ([a-z]+) +\S`)
	flagLine := regexp.MustCompile(`(?m)^ +(?:-(\w), )?--([\w-]+)`)

	var walk func(helm string, words []string)
	walk = func(helm string, words []string) {
		line := strings.Join(words, " ")
		cmd, rest, _ := cli.Commands().Find(words)
		if len(rest) > 0 {
			output, _ := term.command("hull", words...).CombinedOutput()
			if !strings.Contains(string(output), "\nhint: ") || !strings.Contains(string(page), "`"+line+"`") {
				t.Errorf("helm %s has no hint, or is not in the manual: %s", line, output)
			}
			return
		}
		_, usage, _ := strings.Cut(term.run(helm, append(words, "--help")...), "\nUsage:\n")
		commands, flags, _ := strings.Cut(usage, "\nFlags:\n")
		cmd.InitDefaultHelpFlag()
		for _, match := range flagLine.FindAllStringSubmatch(flags, -1) {
			switch own := cmd.Flag(match[2]); {
			case own != nil && match[1] != "" && own.Shorthand != match[1]:
				t.Errorf("hull %s lacks -%s for --%s", line, match[1], match[2])
			case own == nil && (cli.InsteadOfFlag(cmd, match[2]) == "" || !strings.Contains(string(page), "`--"+match[2]+"`")):
				t.Errorf("hull %s neither takes --%s, nor has a hint and a row in the manual for it", line, match[2])
			}
		}
		if _, aliases, found := strings.Cut(commands, "\nAliases:\n  "); found {
			aliases, _, _ = strings.Cut(aliases, "\n")
			for alias := range strings.SplitSeq(aliases, ", ") {
				if alias != cmd.Name() && !cmd.HasAlias(alias) {
					t.Errorf("hull %s lacks the alias %s", line, alias)
				}
			}
		}
		_, commands, _ = strings.Cut(commands, "\nAvailable Commands:\n")
		for _, match := range subcommand.FindAllStringSubmatch(commands, -1) {
			if match[1] != "help" && match[1] != "completion" { // Both programs have cobra's own.
				walk(helm, append(slices.Clone(words), match[1]))
			}
		}
	}
	walk("helm", nil)
	walk(findHelm3(t), nil)
}

// helmsTestCharts returns the charts in the test data of Helm's module, but for those inside others.
func helmsTestCharts(t *testing.T) (root string, charts []string) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "helm.sh/helm/v4").Output()
	if err != nil {
		t.Fatal(err)
	}
	root = strings.TrimSpace(string(listed))
	err = fs.WalkDir(os.DirFS(root), "pkg", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.Contains(path, "/testdata/") {
			return err
		}
		if _, err := os.Stat(filepath.Join(root, path, "Chart.yaml")); err == nil {
			charts = append(charts, path)
			return fs.SkipDir
		}
		if !entry.IsDir() && strings.HasSuffix(path, ".tgz") {
			charts = append(charts, path)
		}
		return nil
	})
	if err != nil || len(charts) == 0 {
		t.Fatal("Helm's module has no test charts: ", err)
	}
	return root, charts
}

// On Helm's own test charts, hull succeeds and fails where Helm does, and prints the same objects.
// Each chart on which they differ is in the manual.
func TestHelmsOwnCharts(t *testing.T) {
	t.Parallel()
	root, charts := helmsTestCharts(t)
	page, _ := os.ReadFile(differencesPage)
	var runs, agreed atomic.Int32
	t.Cleanup(func() {
		t.Logf("%d of %d runs agree", agreed.Load(), runs.Load())
		if agreed.Load()*100 < runs.Load()*97 {
			t.Error("that is less than 97%")
		}
	})
	const lanes = 4
	for lane := range slices.Chunk(charts, len(charts)/lanes+1) {
		t.Run(filepath.Base(lane[0]), func(t *testing.T) {
			t.Parallel()
			term := newTerminal(t)
			for _, chart := range lane {
				path := filepath.Join(root, chart)
				for _, args := range [][]string{
					{"template", path, "--kube-version=1.34.0"}, {"lint", path}, {"install", "trial", path, "--dry-run=server"},
				} {
					runs.Add(1)
					if difference := differenceFromHelm(term, args); difference == "" {
						agreed.Add(1)
					} else if !strings.Contains(string(page), "`"+filepath.Base(chart)+"`") {
						t.Errorf("%s %s: %s", args[0], chart, difference)
					}
				}
			}
		})
	}
}

func differenceFromHelm(term *terminal, args []string) string {
	run := func(program string) (stdout, stderr string, succeeded bool) {
		var complaints strings.Builder
		cmd := term.command(program, args...)
		cmd.Stderr = &complaints
		output, err := cmd.Output()
		return string(output), complaints.String(), err == nil
	}
	theirs, theirError, helmSucceeded := run("helm")
	ours, ourError, hullSucceeded := run("hull")
	if helmSucceeded != hullSucceeded {
		return "helm: " + theirError + "hull: " + ourError
	}
	want, got := strings.Fields(theirs), strings.Fields(ours)
	if args[0] != "template" || !helmSucceeded || slices.Equal(got, want) {
		return ""
	}
	again, _, _ := run("helm")
	for i, word := range strings.Fields(again) {
		if random := i < len(want) && word != want[i]; !random && (i >= len(got) || got[i] != word) {
			return "after " + strings.Join(want[max(i-5, 0):i], " ") + ", only Helm prints " + word
		}
	}
	if len(got) != len(want) {
		return "hull prints more"
	}
	return ""
}
