package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var syncDraws = flag.Int("sync.draws", 4, "how many helmfiles TestSyncLikeHelmfile draws")

// TestSyncLikeHelmfile draws a helmfile and some edits of it. After each edit it runs helmfile sync in one namespace and
// hull stack sync in another, each in its own checkout, and compares the objects and the log of the hooks.
func TestSyncLikeHelmfile(t *testing.T) {
	t.Parallel()
	const edits = 4
	for seed := range *syncDraws {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			theirs, ours := newSyncSide(t, "helmfile", "-q"), newSyncSide(t, "hull", "stack")
			stack := drawStack(drawer{rand.New(rand.NewPCG(uint64(seed), 1))})
			compare := func(step string, args ...string) {
				files := stack.files()
				want, got := theirs.run(files, args), ours.run(files, args)
				if got != want {
					t.Fatalf("after %s, %v leaves\n%s\nand helmfile\n%s\nfor\n%s\n%s", step, args, got, want,
						files["base.yaml"], files["helmfile.yaml"])
				}
			}
			compare("the first draw", "sync")
			for range edits {
				step := stack.edit()
				compare(step, append([]string{"sync"}, strings.Fields(stack.one("", "", "", "-l tier=a"))...)...)
			}
			compare("the last edit", "destroy")
		})
	}
}

// syncSide is one of the two programs, with a checkout and a namespace of its own.
type syncSide struct {
	*terminal
	program []string
}

func newSyncSide(t *testing.T, program ...string) syncSide {
	term := newTerminal(t)
	term.offerTools()
	term.env = append(term.env, "HELMFILE_UPGRADE_NOTICE_DISABLED=1")
	return syncSide{term, program}
}

// Each line is an object of a release. The label keeps Helm's and hull's records out.
const drawnObjects = `jsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.labels.patched} {.data} {.spec.ports}{"\n"}{end}`

// run writes the files and runs a command on them. It returns the log of the hooks, and the objects that are then there.
func (s syncSide) run(files map[string]string, args []string) string {
	for name, text := range files {
		s.write(name, text)
	}
	s.write("hooks.log", "")
	args = slices.Concat(s.program[1:], args, []string{"--concurrency", "1", "-n", s.namespace})
	if s.program[0] == "hull" {
		args = append(args, "--yes")
	}
	s.terminal.run(s.program[0], args...)
	log, err := os.ReadFile(filepath.Join(s.dir, "hooks.log"))
	s.check(err)
	return sortLateCleanups(string(log)) + s.terminal.run("kubectl", "get", "configmaps,services", "-l", "drawn", "-o", drawnObjects)
}

// sortLateCleanups sorts each run of cleanup hooks of releases that are absent, which helmfile takes from a Go map.
func sortLateCleanups(log string) string {
	lines := strings.SplitAfter(log, "\n")
	isCleanup := func(line string) bool { return strings.HasPrefix(line, "r") && strings.Contains(line, " cleanup ") }
	for start := 0; start < len(lines); start++ {
		end := start
		for end < len(lines) && isCleanup(lines[end]) {
			end++
		}
		slices.Sort(lines[start:end])
		start = end
	}
	return strings.Join(lines, "")
}

// drawnStack is a parent and its child, whose releases share a chart that depends on a library in the checkout.
type drawnStack struct {
	drawer
	// releases has the fields of each release. The first three are the child's.
	releases  []map[string]string
	fileHooks [2]string
	level     string
}

// The fields that an edit draws again. An empty choice leaves the field out.
var drawnFields = map[string][]string{
	"installed": {"", "", "true", "false"},
	"values":    {"", "[{size: small}]", "[{size: large, door: 80}]", "[{door: 8080}, size.yaml]"},
	"set":       {"", "[{name: size, value: 3}]"},
	"jsonPatches": {"", "", "[{target: {version: v1, kind: Service, name: NAME}, patch: [{op: add, path: /metadata/labels/patched, value: json}]}]",
		"[{target: {version: v1, kind: ConfigMap, name: NAME}, patch: [{op: add, path: /data/order, value: json}]}]"},
	"strategicMergePatches": {"", "", "[{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}, data: {order: merge}}]"},
}

func drawStack(d drawer) *drawnStack {
	s := &drawnStack{drawer: d, level: "info", fileHooks: [2]string{d.hooks("child"), d.hooks("parent")}}
	for i := range 3 + d.IntN(3) {
		fields := map[string]string{
			"name": fmt.Sprint("r", i), "chart": "./app", "labels": "{tier: " + d.one("a", "b") + "}",
			"hooks": d.hooks("{{ .Release.Name }}"),
		}
		for _, field := range slices.Sorted(maps.Keys(drawnFields)) {
			fields[field] = d.one(drawnFields[field]...)
		}
		s.releases = append(s.releases, fields)
	}
	// So that the selector always finds a release. It comes first in its file, and may have to wait for the others.
	s.releases[0]["labels"] = "{tier: a}"
	s.releases[0]["needs"] = d.one("", "[r1]", "[r2]", "[r1, r2]")
	s.releases[1]["needs"] = d.maybe("[r2]")
	return s
}

// hooks draws the events at which a hook logs who it is, and what it sees.
func (d drawer) hooks(who string) string {
	events := slices.DeleteFunc([]string{"prepare", "preapply", "presync", "preuninstall", "postuninstall", "postsync", "cleanup"},
		func(string) bool { return d.IntN(4) == 0 })
	return fmt.Sprintf("[{events: [%s], command: sh, args: [-c, 'echo %s {{ .Event.Name }} {{ .HelmfileCommand }} >>hooks.log']}]",
		strings.Join(events, ", "), who)
}

// edit changes the library, or some fields of the releases, and says what it did.
func (s *drawnStack) edit() string {
	if s.IntN(4) == 0 {
		s.level += "-more"
		return "an edit of the library"
	}
	var edited []string
	for range 3 {
		release, field := s.releases[s.IntN(len(s.releases))], s.one(slices.Sorted(maps.Keys(drawnFields))...)
		release[field] = s.one(drawnFields[field]...)
		edited = append(edited, release["name"]+"."+field)
	}
	return fmt.Sprint("an edit of ", edited)
}

func (s *drawnStack) files() map[string]string {
	file := func(hooks string, releases []map[string]string) string {
		text := "hooks: " + hooks + "\nreleases:\n"
		for _, fields := range releases {
			text += "-\n"
			for _, field := range slices.Sorted(maps.Keys(fields)) {
				if fields[field] != "" {
					text += "  " + field + ": " + strings.ReplaceAll(fields[field], "NAME", fields["name"]) + "\n"
				}
			}
		}
		return text
	}
	return map[string]string{
		"base.yaml":                   file(s.fileHooks[0], s.releases[:3]),
		"helmfile.yaml":               "helmfiles: [base.yaml]\n" + file(s.fileHooks[1], s.releases[3:]),
		"size.yaml":                   "size: medium\n",
		"common/Chart.yaml":           "{apiVersion: v2, name: common, version: 1.0.0, type: library}",
		"common/templates/_level.tpl": `{{ define "common.level" }}` + s.level + `{{ end }}`,
		"app/Chart.yaml": `{apiVersion: v2, name: app, version: 1.0.0,
  dependencies: [{name: common, version: 1.0.0, repository: "file://../common"}]}`,
		"app/templates/all.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, labels: {drawn: "yes"}}
data: {size: "{{ .Values.size }}", level: {{ include "common.level" . }} }
{{- with .Values.door }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $.Release.Name }}, labels: {drawn: "yes"}}
spec: {clusterIP: None, ports: [{port: {{ . }} }]}
{{- end }}
`,
	}
}
