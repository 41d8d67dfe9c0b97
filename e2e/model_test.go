package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/sandbox"
)

var (
	modelSteps = flag.Int("model.steps", 56, "how many steps TestModel takes in all")
	modelSeed  = flag.Uint64("model.seed", 1, "the seed of TestModel")
)

// TestModel takes a release with claims, drawn passwords and hooks through random
// installs, upgrades, failures, kills, rollbacks, hand edits and uninstalls.
// Some steps add a second release, another tool or a second context.
func TestModel(t *testing.T) {
	t.Parallel()
	const walks = 4
	for n := range uint64(walks) {
		form := []string{"chart", "package"}[n%2]
		t.Run(fmt.Sprint(form, "-", n), func(t *testing.T) {
			t.Parallel()
			w := &walk{terminal: newTerminal(t), random: rand.New(rand.NewPCG(*modelSeed, n)), passwords: map[[2]string]string{}}
			w.check(os.CopyFS(filepath.Join(w.dir, "app"), os.DirFS("testdata/packages/model-"+form)))
			w.run("kubectl", "create", "configmap", "bystander")
			var err error
			w.client, err = kube.New(w.cluster.Config)
			w.check(err)
			w.prepareNeighbours()
			w.seen = w.look()
			for range *modelSteps / walks {
				w.step()
			}
		})
	}
}

// walk is one sequence of steps, with what must hold after each.
type walk struct {
	*terminal
	client *kube.Client
	random *rand.Rand
	story  []string
	// seen are the objects after the last step, by kind and name.
	seen map[string]object.Object
	// passwords has, for a claim's UID and a Secret, the password that the Secret had when both were first seen.
	passwords map[[2]string]string
	// elsewhere is the namespace of a namesake, and namesake the versions of its objects, which must never change.
	elsewhere string
	namesake  []string
}

func pick[T any](w *walk, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *walk) step() {
	switch n := w.random.IntN(124); {
	case n < 25:
		w.succeed(w.upgrade())
	case n < 45:
		w.fail()
	case n < 70:
		w.kill(pick(w, w.upgrade(), w.upgrade(), w.rollback(), w.uninstall()))
	case n < 78:
		w.succeed(w.rollback())
	case n < 90:
		w.edit()
	case n < 96:
		w.succeed(w.uninstall())
	case n < 100:
		w.deleteData()
	case n < 108:
		w.trade()
	case n < 116:
		w.takeOver()
	default:
		w.twoContexts()
	}
}

func (w *walk) upgrade() []string {
	values := fmt.Sprintf("version=%s,db=%t,files=%t", pick(w, "a", "b", "c"), pick(w, true, true, false), pick(w, true, false))
	return []string{"upgrade", "app", "./app", "--install", "--timeout", "2m", "--set", values}
}

func (w *walk) uninstall() []string {
	return []string{"uninstall", "app", "--ignore-not-found", pick(w, "--keep-history=false", "--keep-history")}
}

// rollback goes to a revision that was deployed. With none, it is an upgrade.
func (w *walk) rollback() []string {
	var numbers []string
	for _, revision := range w.head().Revisions {
		if revision.Status == release.Deployed || revision.Status == release.Superseded {
			numbers = append(numbers, strconv.Itoa(revision.Number))
		}
	}
	if numbers == nil {
		return w.upgrade()
	}
	// The oldest may be trimmed by a run that is killed.
	return []string{"rollback", "app", pick(w, numbers[max(len(numbers)-2, 0):]...), "--timeout", "2m", "--history-max", "30"}
}

func (w *walk) head() *release.Release {
	head, err := store.Store{Client: w.client}.Get(w.t.Context(), w.namespace, "app")
	w.check(err)
	return head
}

func (w *walk) hull(args ...string) (string, error) {
	output, err := w.command("hull", args...).CombinedOutput()
	w.story = append(w.story, fmt.Sprintf("$ hull %s\n%s", strings.Join(args, " "), output))
	return string(output), err
}

func (w *walk) fatalf(format string, args ...any) {
	const shown = 8
	w.t.Fatalf("%s\nwith -model.seed=%d: %s", strings.Join(w.story[max(len(w.story)-shown, 0):], "\n"), *modelSeed,
		fmt.Sprintf(format, args...))
}

// succeed runs a command that must work in any state, and leave the cluster as the record says.
func (w *walk) succeed(args []string) {
	if _, err := w.hull(args...); err != nil {
		w.fatalf("the command failed: %v", err)
	}
	w.verifySettled(args)
}

func (w *walk) verifySettled(args []string) {
	if head := w.head(); head.Unfinished() || head.Lock != nil {
		w.fatalf("the record is not settled")
	}
	wanted := ""
	if args[0] != "uninstall" {
		if _, err := w.hull("drift", "app", "--detailed-exitcode"); err != nil {
			w.fatalf("the cluster does not match the record")
		}
		wanted = w.run("hull", "get", "manifest", "app")
	}
	w.verify(func(string) bool { return true })
	for name, o := range w.seen {
		prunable := strings.HasPrefix(name, "ConfigMap/only-") || o.PodSpec() != nil && !o.RunsToEnd()
		if prunable && !o.Terminating() && !strings.Contains(wanted, "name: "+o.Name()+"\n") {
			w.fatalf("%s is left over", name)
		}
	}
}

// fail runs an upgrade that fails in a hook or in the wait. Its undo may lose nothing, and must put everything back.
func (w *walk) fail() {
	before, settled := w.seen, !w.head().Unfinished()
	args := append(w.upgrade(), pick(w, []string{"--set=pre=broken"}, []string{"--set=post=broken"},
		[]string{"--set=web=broken", "--timeout=3s"})...)
	output, err := w.hull(args...)
	if err == nil {
		w.fatalf("a broken upgrade succeeded")
	}
	w.verify(func(name string) bool { return strings.HasPrefix(name, "Pod/") })
	for name, o := range before {
		same := document.Equal(o.Get("data"), w.seen[name].Get("data")) &&
			document.Equal(o.Get("spec", "template"), w.seen[name].Get("spec", "template"))
		if !same && !o.RunsToEnd() && !o.Terminating() {
			w.fatalf("%s is not as it was", name)
		}
	}
	if !settled || !strings.Contains(output, "Rolled back") {
		return
	}
	deployed := w.head().Deployed().Number
	if _, err := w.hull("rollback", "app"); err != nil || w.head().Deployed().Number != deployed {
		w.fatalf("a rollback after the undo did not stay at revision %d: %v", deployed, err)
	}
}

// kill ends a command at one of its writes. Half the time the same command then has to get out of that.
func (w *walk) kill(args []string) {
	write := 1 + w.random.IntN(25)
	at, _ := w.killAt(write, pick(w, (*sandbox.Proxy).Before, (*sandbox.Proxy).After), args...)
	w.story = append(w.story, fmt.Sprintf("$ hull %s\nkilled at write %d: %v", strings.Join(args, " "), write, at))
	w.verify(func(string) bool { return true })
	if pick(w, true, false) {
		w.succeed(args)
	}
}

func (w *walk) edit() {
	edit := pick(w,
		`patch configmap/settings -p {"data":{"version":"edited"}}`, "delete configmap/settings",
		"scale deployment/web --replicas=2", "set image deployment/web main=web:edited", "delete deployment/web")
	output, _ := w.command("kubectl", strings.Fields(edit)...).CombinedOutput() // The object may be absent.
	w.story = append(w.story, fmt.Sprintf("$ kubectl %s\n%s", edit, output))
	w.seen = w.look()
}

// deleteData starts afresh, as a user would who wants nothing to stay.
func (w *walk) deleteData() {
	if _, err := w.hull("uninstall", "app", "--ignore-not-found", "--delete-data"); err != nil {
		w.fatalf("the uninstall failed: %v", err)
	}
	w.run("kubectl", "delete", "pvc", "--all")
	w.run("kubectl", "delete", "secret/db", "secret/login", "pv/"+w.namespace, "--ignore-not-found")
	w.seen = w.look()
}

// verify checks what holds after every step. mayGo says which objects the step could delete, data aside.
func (w *walk) verify(mayGo func(name string) bool) {
	before, now := w.seen, w.look()
	w.seen = now
	if !slices.Equal(w.namesakeVersions(), w.namesake) {
		w.fatalf("the namesake in the other context was written to")
	}
	there := func(name string) bool { return now[name].Exists() && !now[name].Terminating() }
	for name, o := range before {
		lasting := object.PersistentVolumeClaim.Is(o) || name == "ConfigMap/bystander"
		if lasting && (!there(name) || now[name].UID() != o.UID()) || !mayGo(name) && !o.Terminating() && !there(name) {
			w.fatalf("%s is gone", name)
		}
	}
	if there("PersistentVolumeClaim/files") && !there("PersistentVolume/"+w.namespace) {
		w.fatalf("the claim has lost its volume")
	}
	for _, pair := range [][2]string{{"data-db-0", "db"}, {"data-db-0", "login"}, {"files", "login"}} {
		claim, password := now["PersistentVolumeClaim/"+pair[0]], now["Secret/"+pair[1]].GetText("data", "password")
		key := [2]string{claim.UID(), pair[1]}
		if claim.Exists() && (password == "" || password != cmp.Or(w.passwords[key], password)) {
			w.fatalf("the claim %s has lost the password in Secret/%s", pair[0], pair[1])
		}
		w.passwords[key] = password
	}
}

func (w *walk) look() map[string]object.Object {
	found := map[string]object.Object{}
	for _, kind := range []string{"v1 PersistentVolumeClaim", "v1 ConfigMap", "v1 Secret", "v1 Pod", "apps/v1 Deployment",
		"apps/v1 StatefulSet"} {
		apiVersion, kind, _ := strings.Cut(kind, " ")
		resource, err := w.client.Resolve(w.t.Context(), apiVersion, kind)
		w.check(err)
		objects, err := w.client.List(w.t.Context(), resource, kube.Query{Namespace: w.namespace, Labels: "!hull.dev/record"})
		w.check(err)
		for _, o := range objects {
			found[o.Ref().String()] = o
		}
	}
	volume, err := w.client.Get(w.t.Context(), object.Ref{APIVersion: "v1", Kind: "PersistentVolume", Name: w.namespace})
	if w.check(err); volume.Exists() {
		found[volume.Ref().String()] = volume
	}
	return found
}
