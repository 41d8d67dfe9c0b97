package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hull.dev/hull/internal/data/document"
)

var auditSeed = flag.Uint64("audit.seed", 1, "the `seed` of TestAuditLogNamesTheRightPerson")

// edit is something that a user can do to one object. Each gives a new value, so that none is a repeat.
type edit struct {
	// path is that of its finding, and is empty for a deletion. In args, OBJECT is the object and N a new number.
	path string
	args []string
}

const podSpec = "spec.template.spec."

var editsByKind = map[string][]edit{
	"Deployment": {
		{podSpec + "containers[name=main].image", []string{"set", "image", "OBJECT", "main=web:N"}},
		{podSpec + "containers[name=side].image", []string{"set", "image", "OBJECT", "side=side:N"}},
		{podSpec + "containers[name=main].env[name=MODE].value", []string{"set", "env", "OBJECT", "-c", "main", "MODE=N"}},
		{podSpec + "containers[name=main].env[name=EXTRA]", []string{"set", "env", "OBJECT", "-c", "main", "EXTRA=N"}},
		{podSpec + "containers[name=main].image", []string{
			"patch", "OBJECT", "--type=json", "-p", `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "web:N"}]`,
		}},
		{"spec.replicas", []string{"scale", "OBJECT", "--replicas=N"}},
		{"spec.replicas", []string{"scale", "OBJECT", "--replicas=N"}},
		{"spec.replicas", []string{"patch", "OBJECT", "-p", `{"spec": {"replicas": N}}`}},
		{"spec.minReadySeconds", []string{"patch", "OBJECT", "--type=merge", "-p", `{"spec": {"minReadySeconds": N}}`}},
		{"metadata.labels.tier", []string{"label", "OBJECT", "--overwrite", "tier=N"}},
		{"metadata.labels.team", []string{"label", "OBJECT", "team-"}},
		{"metadata.annotations.note", []string{"annotate", "OBJECT", "--overwrite", "note=N"}},
	},
	"ConfigMap": {
		{"data.a", []string{"patch", "OBJECT", "-p", `{"data": {"a": "N"}}`}},
		{"data.b", []string{"patch", "OBJECT", "-p", `{"data": {"b": "N"}}`}},
		{"data.a", []string{"patch", "OBJECT", "--field-manager=k9s", "-p", `{"data": {"a": "N"}}`}},
		{"data.c", []string{"patch", "OBJECT", "-p", `{"data": {"c": null}}`}},
		{"metadata.labels.tier", []string{"label", "OBJECT", "--overwrite", "tier=N"}},
		{"metadata.annotations.note", []string{"annotate", "OBJECT", "--overwrite", "note=N"}},
	},
}

// The Deployments are paused, so they make no pods.
const editedObjects = `{{ range until (int .Values.count) }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $.Release.Name }}-{{ . }}, labels: {tier: web, team: blue}}
spec:
  paused: true
  replicas: 1
  minReadySeconds: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: "web:1", env: [{name: MODE, value: calm}]}, {name: side, image: "side:1"}]}
{{ if eq (mod . 3) 0 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $.Release.Name }}-{{ . }}, labels: {tier: web}}
data: {a: "1", b: "2", c: "3"}
{{ end }}
{{ end }}`

// made is an edit as it was made.
type made struct {
	user, path string
	// apart says that no other edit of the object was within two seconds.
	apart bool
}

// editAtRandom makes a few edits of one object, with dry runs and refused requests among them, and returns them in order.
func (term *terminal) editAtRandom(object string, random *rand.Rand) (edits []made) {
	kind, _, _ := strings.Cut(object, "/")
	someone := func() string { return fmt.Sprint("editor-", random.IntN(5)) }
	count := 1 + random.IntN(4)
	for i := range count {
		isSoon := i > 0 && random.IntN(4) == 0
		if isSoon {
			edits[i-1].apart = false
		} else {
			time.Sleep(2*time.Second + time.Duration(random.IntN(1000))*time.Millisecond)
		}
		one := editsByKind[kind][random.IntN(len(editsByKind[kind]))]
		if i == count-1 && random.IntN(6) == 0 {
			one = edit{args: []string{"delete", "OBJECT"}}
		}
		var args []string
		for _, arg := range one.args {
			args = append(args, strings.NewReplacer("OBJECT", object, "N", fmt.Sprint(10+i)).Replace(arg))
		}
		switch random.IntN(6) {
		case 0:
			_ = term.command("kubectl", append(args, "--as=refused")...).Run()
		case 1:
			_ = term.command("kubectl", append(args, "--as=editor-dry", "--dry-run=server")...).Run()
		}
		user := someone()
		output, err := term.command("kubectl", append(args, "--as="+user)...).CombinedOutput()
		if err != nil {
			term.t.Errorf("kubectl %v: %v\n%s", args, err, output)
		}
		path := one.path
		if strings.Contains(string(output), "no change") || strings.Contains(string(output), "not labeled") {
			path = "nothing" // It has removed what was removed already.
		}
		edits = append(edits, made{user, path, !isSoon})
	}
	return edits
}

// Five users edit, scale and delete at random. Whatever is left of the log, nobody is named for another's edit.
func TestAuditLogNamesTheRightPerson(t *testing.T) {
	t.Parallel()
	const perRelease = 18
	term := newTerminal(t)
	term.write("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	term.write("app/templates/all.yaml", editedObjects)
	users := []string{"create", "rolebinding", "editors", "--clusterrole=edit", "--user=editor-dry"}
	for i := range 5 {
		users = append(users, fmt.Sprint("--user=editor-", i))
	}
	term.run("kubectl", users...)
	var objects []string
	for _, installer := range []string{"helm", "hull"} {
		term.run(installer, "install", installer, "./app", "--set", fmt.Sprint("count=", perRelease), "--wait=false")
		for i := range perRelease {
			objects = append(objects, fmt.Sprintf("Deployment/%s-%d", installer, i))
			if i%3 == 0 {
				objects = append(objects, fmt.Sprintf("ConfigMap/%s-%d", installer, i))
			}
		}
	}

	var mu sync.Mutex
	var editors sync.WaitGroup
	truth := map[string]made{}
	for i, object := range objects {
		editors.Go(func() {
			edits := term.editAtRandom(object, rand.New(rand.NewPCG(*auditSeed, uint64(i))))
			mu.Lock()
			defer mu.Unlock()
			for _, one := range edits {
				truth[object+" "+one.path] = one
			}
		})
	}
	editors.Wait()

	whole := term.auditEvents()
	withoutBodies, withSomeBodies := slices.Clone(whole), slices.Clone(whole)
	for i, event := range whole {
		withoutBodies[i] = event.With("requestObject", nil)
		if event.GetText("objectRef", "resource") == "configmaps" {
			withSomeBodies[i] = withoutBodies[i]
		}
	}
	// The cuts are made among the edits.
	var edits []int
	for i, event := range whole {
		if strings.HasPrefix(event.GetText("impersonatedUser", "username"), "editor-") {
			edits = append(edits, i)
		}
	}
	middle := edits[len(edits)/2]
	for _, log := range []struct {
		name   string
		events []*document.Node
		// least is the share of the edits that are two seconds apart which must have just the right name.
		least float64
		// age is how old the log must be.
		age time.Duration
	}{
		{"whole", whole, 0.95, 0},
		{"without the bodies for ConfigMaps", withSomeBodies, 0.8, 0},
		{"without bodies", withoutBodies, 0.7, 0},
		{"as GKE exports it", asGKE(withSomeBodies), 0.7, 0},
		{"without its start", whole[middle:], 0, 0},
		{"without its start or bodies", withoutBodies[middle:], 0, 0},
		{"without its end", whole[:middle], 0, 11 * time.Second},
		{"without its end or bodies", withoutBodies[:middle], 0, 11 * time.Second},
	} {
		last, _ := time.Parse(time.RFC3339, log.events[len(log.events)-1].GetText("stageTimestamp"))
		time.Sleep(time.Until(last.Add(log.age)))
		right, apart := term.checkNames(log.name, log.events, truth, log.age == 0)
		t.Logf("%s: %d of %d edits have just the right name", log.name, right, apart)
		if float64(right) < log.least*float64(apart) || apart < 40 {
			t.Errorf("%s: that is less than %.0f%%, or too few", log.name, 100*log.least)
		}
	}
}

// auditEvents returns the events of the terminal's namespace.
func (term *terminal) auditEvents() (events []*document.Node) {
	term.run("kubectl", "get", "configmaps") // The server logs a request after it has answered.
	log, err := os.ReadFile(term.cluster.AuditLog)
	term.check(err)
	for line := range bytes.Lines(log) {
		if bytes.Contains(line, []byte(term.namespace)) && bytes.HasSuffix(line, []byte("\n")) {
			event, err := document.FromJSON(line)
			term.check(err)
			events = append(events, event)
		}
	}
	return events
}

// checkNames runs hull drift with a log, and fails on a wrong name. An up-to-date log gets a last event of this moment.
func (term *terminal) checkNames(name string, events []*document.Node, truth map[string]made, upToDate bool) (right, apart int) {
	var text strings.Builder
	for _, event := range events {
		text.WriteString(string(event.JSON()) + "\n")
	}
	if upToDate {
		fmt.Fprintf(&text, `{"verb": "get", "stageTimestamp": %q}`, time.Now().UTC().Format(time.RFC3339Nano))
	}
	term.write("audit.log", text.String())
	report, err := document.FromJSON([]byte(term.run("hull", "drift", "--all", "--audit-log", "audit.log", "-o", "json")))
	term.check(err)

	check := func(object, finding *document.Node) {
		key := object.GetText("kind") + "/" + object.GetText("name") + " " + finding.GetText("path")
		want, known := truth[key]
		by := finding.Get("changedBy")
		var names []string
		for _, user := range append(by.Get("candidates").Elements(), by.Get("user")) {
			names = append(names, user.GetText("as"))
		}
		names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
		isWrong := !slices.Contains(names, want.user) && by.Get("gap") == nil
		switch {
		case !known:
			term.t.Errorf("%s: nobody made %s", name, key)
		case len(names) > 0 && isWrong, slices.Contains(names, "refused"):
			term.t.Errorf("%s: %s was made by %s, and has %s", name, key, want.user, by)
		case want.apart:
			apart++
			if by.GetText("user", "as") == want.user {
				right++
			}
		}
	}
	for _, release := range report.Get("releases").Elements() {
		for _, resource := range release.Get("resources").Elements() {
			if resource.GetText("status") == "missing" {
				check(resource, resource)
			}
			for _, field := range resource.Get("fields").Elements() {
				check(resource, field)
			}
		}
		for _, addition := range release.Get("additions").Elements() {
			check(addition, addition)
		}
	}
	return right, apart
}

// asGKE rewrites events in the form of Cloud Logging, which has no field manager, and only one time.
func asGKE(events []*document.Node) (entries []*document.Node) {
	for _, e := range events {
		ref := e.Get("objectRef")
		group := strings.Replace("/"+ref.GetText("apiGroup")+"/", "//", "/core/", 1)[1:]
		name := group + "v1/namespaces/" + strings.Join([]string{
			ref.GetText("namespace"), ref.GetText("resource"), ref.GetText("name"), ref.GetText("subresource"),
		}, "/")
		code := "0"
		if !strings.HasPrefix(e.Get("responseStatus", "code").String(), "2") {
			code = "7"
		}
		payload := document.NewMap().With("request", e.Get("requestObject")).
			With("methodName", document.NewString("io.k8s."+e.GetText("verb"))).
			With("resourceName", document.NewString(strings.TrimRight(name, "/"))).
			WithAt([]string{"authenticationInfo", "principalEmail"}, e.Get("user", "username")).
			WithAt([]string{"authenticationInfo", "authoritySelector"}, e.Get("impersonatedUser", "username")).
			WithAt([]string{"requestMetadata", "callerSuppliedUserAgent"}, e.Get("userAgent")).
			WithAt([]string{"status", "code"}, &document.Node{Kind: document.Number, Text: code})
		entry := document.NewMap().With("protoPayload", payload).With("timestamp", e.Get("stageTimestamp"))
		if strings.Contains(e.GetText("requestURI"), "dryRun") {
			entry = entry.WithAt([]string{"labels", "command.gke.io/dryRun"}, document.NewString("All"))
		}
		entries = append(entries, entry)
	}
	slices.Reverse(entries)
	return entries
}
