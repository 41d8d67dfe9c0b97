package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/sandbox"
)

var handoverDraws = flag.Int("handover.draws", 4, "how many stacks TestDrawnHandovers draws")

// The objects that change hands, by their names for kubectl.
var movable = map[string]string{
	"service/door":    `{apiVersion: v1, kind: Service, metadata: {name: door}, spec: {ports: [{port: 80}]}}`,
	"secret/db":       `{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: "${randAlphaNum 16}"}}`,
	"configmap/ident": `{apiVersion: v1, kind: ConfigMap, metadata: {name: ident}, data: {id: "${uuidv4}"}}`,
}

// It fails a release once all its objects are written.
const failingHook = `{$if: "${values.fails}", $hook: [post-install, post-upgrade], apiVersion: v1, kind: Pod,
  metadata: {name: "${release.name}"}, spec: {restartPolicy: Never, containers: [{name: main, image: broken}]}}`

// commit is one version of a stack.
type commit struct {
	// files has the releases of each file, and needs names an earlier one of the same file.
	files [][]string
	needs map[string]string
	// owners has the release that renders each movable object. Retired, unless it is empty, has installed: false.
	owners           map[string]string
	retired, failing string
}

func (c commit) write(term *terminal) {
	var paths []string
	for i, names := range c.files {
		text := "releases:\n"
		for _, name := range names {
			text += fmt.Sprintf("- {name: %s, chart: ./%[1]s, needs: [%s], installed: %t, values: [{fails: %t}]}\n",
				name, c.needs[name], name != c.retired, name == c.failing)
			objects := []string{`{apiVersion: v1, kind: ConfigMap, metadata: {name: "${release.name}"}}`}
			for _, object := range slices.Sorted(maps.Keys(movable)) {
				if c.owners[object] == name {
					objects = append(objects, movable[object])
				}
			}
			term.write(name+"/hull.yaml", "{apiVersion: hull/v1, name: app, version: 1.0.0}")
			term.write(name+"/templates/all.yaml", strings.Join(objects, "\n---\n"))
			term.write(name+"/hooks/check.yaml", failingHook)
		}
		paths = append(paths, fmt.Sprintf("part%d.yaml", i))
		term.write(paths[i], text)
	}
	term.write("helmfile.yaml", "helmfiles: ["+strings.Join(paths, ", ")+"]")
}

func (d drawer) commit() commit {
	names := []string{"one", "two", "three"}
	d.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	c := commit{files: slices.Collect(slices.Chunk(names, 1+d.IntN(3))), needs: map[string]string{}, owners: map[string]string{}}
	c.retired = d.maybe(d.one(names...))
	for _, file := range c.files {
		for i, name := range file[1:] {
			if file[i] != c.retired {
				c.needs[name] = d.maybe(file[i])
			}
		}
	}
	installed := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == c.retired })
	for _, object := range slices.Sorted(maps.Keys(movable)) {
		c.owners[object] = d.one(installed...)
	}
	return c
}

// identities returns the UID and the generated values of each movable object.
func identities(term *terminal) string {
	args := append([]string{"get", "-o", "jsonpath={range .items[*]}{.metadata.uid} {.spec.clusterIP}{.data}; {end}"},
		slices.Sorted(maps.Keys(movable))...)
	return term.run("kubectl", args...)
}

// verify checks that a commit has been applied in full.
func (c commit) verify(term *terminal, want string) {
	term.t.Helper()
	if got := identities(term); got != want {
		term.t.Fatalf("the objects were %s and are %s, after %+v", want, got, c)
	}
	for object, owner := range c.owners {
		if got := term.run("kubectl", "get", object, "-o", `jsonpath={.metadata.annotations.hull\.dev/release-name}`); got != owner {
			term.t.Fatalf("%s is marked as %s's, after %+v", object, got, c)
		}
	}
	term.run("hull", "stack", "plan", "--detailed-exitcode")
	term.run("hull", "drift", "--all", "--detailed-exitcode")
}

// TestDrawnHandovers deals objects out among releases again and again, in drawn orders and files. Some runs fail or are partial.
func TestDrawnHandovers(t *testing.T) {
	t.Parallel()
	for seed := range *handoverDraws {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			term, d := newTerminal(t), drawer{rand.New(rand.NewPCG(uint64(seed), 1))}
			d.commit().write(term)
			term.run("hull", "stack", "apply")
			want := identities(term)
			for range 6 {
				c := d.commit()
				if d.IntN(3) > 0 {
					c.failing = d.maybe(d.one("one", "two", "three"))
					c.write(term)
					selector := strings.Fields(d.maybe("-l name=" + d.one("one", "two", "three")))
					output, err := term.command("hull", append([]string{"stack", "apply"}, selector...)...).CombinedOutput()
					if err != nil && c.failing == "" {
						t.Fatalf("%v gives %v for %+v:\n%s", selector, err, c, output)
					}
					if d.IntN(2) == 0 { // The next commit comes before the moves are finished.
						c = d.commit()
					}
				}
				c.failing = ""
				c.write(term)
				term.run("hull", "stack", "apply")
				c.verify(term, want)
			}
		})
	}
}

// TestKilledHandover kills a run with a move and a successor after each of its writes. The next run must finish both.
func TestKilledHandover(t *testing.T) {
	t.Parallel()
	before := commit{
		files:  [][]string{{"one", "two"}},
		owners: map[string]string{"service/door": "one", "configmap/ident": "one", "secret/db": "two"},
	}
	after := commit{
		files: [][]string{{"one", "two", "three"}}, needs: map[string]string{"three": "one"}, retired: "two",
		owners: map[string]string{"service/door": "three", "configmap/ident": "three", "secret/db": "three"},
	}
	const lanes = 3
	for lane := range lanes {
		t.Run(fmt.Sprint(lane), func(t *testing.T) {
			t.Parallel()
			for write := 1 + lane; ; write += lanes {
				term := newTerminal(t)
				before.write(term)
				term.run("hull", "stack", "apply")
				want := identities(term)
				after.write(term)
				at, err := term.killAt(write, (*sandbox.Proxy).After, "stack", "apply")
				if at == nil {
					term.check(err)
					return
				}
				t.Logf("killed at write %d, %s %s", write, at.Method, at.Path)
				term.run("hull", "stack", "apply")
				after.verify(term, want)
			}
		})
	}
}
