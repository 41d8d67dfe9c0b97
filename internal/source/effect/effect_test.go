package effect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/values"
)

type files = map[string]string

func parse(t *testing.T, json string) *document.Node {
	t.Helper()
	n, err := document.FromJSON([]byte(json))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// open loads a chart, or a package if there is a hull.yaml.
func open(t *testing.T, texts files) source.Tunable {
	t.Helper()
	fsys := fstest.MapFS{"Chart.yaml": {Data: []byte("{apiVersion: v2, name: app, version: 1.0.0}")}}
	for name, text := range texts {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	src, err := load.Load(fetch.Location{FS: fsys, Dir: ".", Name: "app"})
	if err != nil {
		t.Fatal(err)
	}
	return src.(source.Tunable)
}

func inputOf(given string) source.Input {
	in := source.Input{Name: "app", Namespace: "default", Offline: true}
	in.Overrides = []values.Override{{Flag: values.File, Arg: "prod.yaml", Content: given}}
	return in
}

// question has no old version if old is nil.
func question(t *testing.T, old, next files, given string) Question {
	t.Helper()
	q := Question{New: open(t, next), Input: inputOf(given)}
	if old != nil {
		q.Old = &Old{Source: open(t, old), Input: q.Input}
	}
	return q
}

func ask(t *testing.T, q Question) Answer {
	t.Helper()
	answer, err := Check(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

// describe returns a line for each finding and gap, sorted.
func describe(a Answer) (lines []string) {
	for label, findings := range map[string][]Finding{"dead": a.Dead, "unused": a.Unused} {
		for _, f := range findings {
			line := strings.TrimSuffix(label+" "+f.Key+" → "+f.Suggestion, " → ")
			if f.Gate != nil {
				line += ", needs " + f.Gate.Key()
			}
			if f.Opposite {
				line += ", opposite"
			}
			if f.Replaced {
				line += ", which is set"
			}
			lines = append(lines, line)
		}
	}
	for label, gaps := range map[string][]Gap{"maybe dead": a.MaybeDead, "maybe unused": a.MaybeUnused} {
		for _, gap := range gaps {
			lines = append(lines, fmt.Sprintf("%s %s: %v", label, strings.Join(gap.Keys, " "), gap.Why))
		}
	}
	slices.Sort(lines)
	return lines
}

// chart has one ConfigMap with the given lines of data, and any more files as pairs of a name and a text.
func chart(defaults, data string, more ...string) files {
	all := files{
		"values.yaml":        defaults,
		"templates/all.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  " + strings.ReplaceAll(data, "\n", "\n  ") + "\n",
	}
	for pair := range slices.Chunk(more, 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

func withSubchart(parent, sub files) files {
	for name, text := range sub {
		parent["charts/db/"+name] = strings.Replace(text, "name: app", "name: db", 1)
	}
	parent["charts/db/Chart.yaml"] = "{apiVersion: v2, name: db, version: 1.0.0}"
	parent["Chart.yaml"] = "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, alias: store, condition: store.enabled}]}"
	return parent
}

func pod(name, key string) string {
	return "---\napiVersion: v1\nkind: Pod\nmetadata: {name: " + name + "}\nspec:\n  hostname: {{ .Values." + key + " }}\n"
}

func asPackage(defaults, data string) files {
	return chart(defaults, data, "hull.yaml", "{apiVersion: hull/v1, name: app, version: 1.0.0}")
}

func TestCheck(t *testing.T) {
	const hook = "{apiVersion: v1, kind: ConfigMap, metadata: {name: h, annotations: {helm.sh/hook: pre-install}}, data: {a: '{{ .Values.a }}'}}"
	flat, nested := chart("type: Public", "t: {{ .Values.type }}"), chart("spec: {type: Public}", "t: {{ .Values.spec.type }}")
	for _, c := range []struct {
		name      string
		old, next files
		given     string
		want      []string
	}{
		{"a moved key", flat, nested, "type: Private", []string{"dead type → spec.type"}},
		{"a mended key", flat, nested, "spec: {type: Private}", nil},
		{"both keys", flat, nested, "{type: Private, spec: {type: Private}}", []string{"unused type → spec.type, which is set"}},
		{"the old default, repeated", flat, nested, "type: Public", nil},
		{
			"a successor whose default is the user's value", flat, chart("spec: {type: Private}", "t: {{ .Values.spec.type }}"),
			"type: Private", []string{"dead type → spec.type"},
		},
		{
			"a namesake with another effect", flat, chart("disk: {type: ssd}", "t: Public\nd: {{ .Values.disk.type }}"),
			"type: Private", []string{"dead type"},
		},
		{
			"a key that a new default hides", flat, chart("{type: Public, kind: Public}", "t: {{ .Values.kind | default .Values.type }}"),
			"type: Private", []string{"dead type → kind"},
		},
		{
			"a free-form map that moves",
			chart("labels: {}", "l: {{ toJson .Values.labels | quote }}"), chart("pod: {tags: {}}", "l: {{ toJson .Values.pod.tags | quote }}"),
			"labels: {example.com/team: blue}", []string{`dead labels.example\.com/team → pod.tags.example\.com/team`},
		},
		{
			"a switch that moves with what is under it",
			chart("disk: {enabled: false, size: 1Gi}", "{{ if .Values.disk.enabled }}has: disk\ns: {{ .Values.disk.size }}{{ end }}"),
			chart("store: {create: false, size: 1Gi}", "{{ if .Values.store.create }}has: disk\ns: {{ .Values.store.size }}{{ end }}"),
			"disk: {enabled: true, size: 1Ti}", []string{"dead disk.enabled → store.create", "dead disk.size → store.size"},
		},
		{
			"a switch that is turned round",
			chart("noTLS: false", "{{ if not .Values.noTLS }}t: tls{{ end }}"), chart("tls: true", "{{ if .Values.tls }}t: tls{{ end }}"),
			"noTLS: true", []string{"dead noTLS → tls, opposite"},
		},
		{
			"a feature whose default is now off",
			chart("{on1: true, port: 1}", "{{ if .Values.on1 }}p: '{{ .Values.port }}'{{ end }}"),
			chart("{on1: false, port: 1}", "{{ if .Values.on1 }}p: '{{ .Values.port }}'{{ end }}"), "port: 2", []string{"dead port, needs on1"},
		},
		{
			"a new switch before values that stay",
			chart("sso: {id: a, rbac: false}", "i: {{ .Values.sso.id }}\nr: '{{ .Values.sso.rbac }}'"),
			chart("sso: {enabled: false, id: a, rbac: false}", "{{ if .Values.sso.enabled }}i: {{ .Values.sso.id }}\nr: '{{ .Values.sso.rbac }}'{{ end }}"),
			"sso: {id: b, rbac: true}", []string{"dead sso.id, needs sso.enabled", "dead sso.rbac, needs sso.enabled"},
		},
		{
			"another section of a file",
			chart("client: a", "f: |\n  client:\n    id: {{ .Values.client }}"), chart("limit: a", "f: |\n  limits:\n    id: {{ .Values.limit }}"),
			"client: b", []string{"dead client"},
		},
		{
			"a sibling that does the same to another object",
			files{"values.yaml": "{web: x, admin: x}", "templates/a.yaml": pod("web", "web") + pod("admin", "admin")},
			files{"values.yaml": "{web: x, adm: {z: x}}", "templates/a.yaml": pod("web2", "web") + pod("admin2", "adm.z")},
			"{web: private, admin: private}", []string{"dead admin → adm.z"},
		},
		{
			"two values that back each other up", chart("{a: x, b: ''}", "r: {{ .Values.b | default .Values.a }}"), chart("", "r: x"),
			"{a: mirror, b: mirror}", []string{"dead b", "unused a"},
		},
		{
			"a port that is counted on from", chart("{port: 800, type: x}", "p: '{{ add1 .Values.port }}'\nt: {{ .Values.type }}"),
			chart("port: 800", "p: '{{ add1 .Values.port }}'"), "{port: 900, type: z}", []string{"dead type"},
		},
		{
			"a null that removed a default",
			chart("limits: {cpu: 1}", "l: {{ toJson .Values.limits | quote }}"), chart("max: {cpu: 1}", "l: {{ toJson .Values.max | quote }}"),
			"limits: null", []string{"dead limits → max"},
		},
		{"a value that moves into the notes", flat, chart("", "t: x", "templates/NOTES.txt", "{{ .Values.type }}"), "type: Private", nil},
		{"a value of a hook", chart("a: 1", "t: x", "templates/hook.yaml", hook), chart("", "t: x"), "a: 2", []string{"dead a"}},
		{
			"a value that only a schema reads", flat,
			chart("", "t: x", "values.schema.json", `{"properties": {"type": {"enum": ["Public", "Private"]}}}`), "type: Private", nil,
		},
		{"a value that only fail reads", flat, chart("", `t: x{{ if ne .Values.type "Private" }}{{ fail "no" }}{{ end }}`), "type: Private", nil},
		{"a value that was required", chart("", `t: {{ required "type" .Values.type }}`), chart("", "t: x"), "type: Private", []string{"dead type"}},
		{
			"an old schema that refuses the new key",
			chart("{type: Public, size: 1}", "t: {{ .Values.type }}\ns: '{{ .Values.size }}'",
				"values.schema.json", `{"additionalProperties": false, "properties": {"type": {}, "size": {}}}`),
			nested, "{size: 2, spec: {type: Private}}", []string{"dead size"},
		},
		{"a value that is only hashed", flat, chart("type: Public", "t: {{ sha256sum .Values.type }}"), "type: Private", nil},
		{
			"a checksum in a name", flat,
			chart("", "t: x", "templates/job.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: 'm-{{ toJson .Values | sha256sum | trunc 8 }}'}}"),
			"type: Private", []string{"dead type"},
		},
		{"all values in one text", flat, chart("", "t: {{ toJson .Values | quote }}"), "type: Private", nil},
		{
			"keys in a random order", flat, chart("m: {a: 1, b: 1, c: 1, d: 1, e: 1}", `t: {{ keys .Values.m | join "" }}`),
			"type: Private", []string{"dead type"},
		},
		{
			"a subchart's value",
			withSubchart(chart("store: {enabled: true}", "a: b"), flat), withSubchart(chart("store: {enabled: true}", "a: b"), nested),
			"store: {type: Private}", []string{"dead store.type → store.spec.type"},
		},
		{
			"a global value",
			withSubchart(chart("", "a: b"), chart("global: {zone: a}", "z: {{ .Values.global.zone }}")),
			withSubchart(chart("", "a: b"), chart("", "z: a")), "global: {zone: b, other: c}", []string{"dead global.zone"},
		},
		{
			"a package", asPackage("type: Public", "t: ${values.type}\nr: ${randAlphaNum(9)}"),
			asPackage("spec: {type: Public}", "t: ${values.spec.type}\nr: ${randAlphaNum(9)}"),
			"{type: Private, sepc: {type: x}}", []string{"dead type → spec.type", "unused sepc.type → spec.type"},
		},

		{"a misspelling", nil, nested, "spec: {tpye: Private}", []string{"unused spec.tpye → spec.type"}},
		{"a wrong indentation", nil, nested, "type: Private", []string{"unused type → spec.type"}},
		{
			"a key that only another map has", nil,
			chart("{web: {replicaCount: 1}, db: {replicas: 1}}", "{{ with .Values.web }}w: '{{ .replicaCount }}'{{ end }}\nd: '{{ .Values.db.replicas }}'"),
			"{web: {replicas: 2}, db: {replicaCount: 2}}", []string{"unused db.replicaCount → db.replicas", "unused web.replicas → web.replicaCount"},
		},
		{"a text is no map", nil, chart("clusterDomain: a", "t: {{ .Values.clusterDomain }}"), "cluster: {on1: 1}", []string{"unused cluster.on1"}},
		{"nothing near", nil, nested, "colour: red", []string{"unused colour"}},
		{"a holder of anchors", nil, nested, "{x-common: &a Private, spec: {type: *a}}", nil},
		{"a key that only the template has", nil, chart("", "t: '{{ .Values.type }}'"), "type: Private", nil},
		{"a key that another value runs", nil, chart("a: b", "t: {{ tpl .Values.a . }}"), "{a: '{{ .Values.own }}', own: x}", nil},
		{
			"keys under a feature that is off", nil,
			chart("{on1: false, tls: {host: a, notes: {}, labels: {name: a}}}",
				"name: {{ .Chart.Name }}\n{{ if .Values.on1 }}{{ with .Values.tls }}"+
					"a: {{ .host }}{{ .port }}{{ .notes }}{{ .name }}\nb: {{ toJson .labels }}{{ end }}{{ end }}"),
			"tls: {host: b, port: 1, notes: {a: b}, labels: {names: blue}}", nil,
		},
		{
			"a subchart that is off", nil, withSubchart(chart("store: {enabled: false}", "a: b"), flat),
			"store: {type: Private, typo: x}", []string{"unused store.typo → store.type"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := describe(ask(t, question(t, c.old, c.next, c.given))); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestWhatCannotBeCheckedIsNamed(t *testing.T) {
	old := chart("{a: 1, b: 1}", "a: '{{ .Values.a }}'\nb: '{{ .Values.b }}'")
	next := chart("{a: 1, b: 1, db: {c: 1}}", "a: '{{ .Values.a }}'")
	const given = "{a: 2, b: 2, db: {c: 2}}"
	for name, c := range map[string]struct {
		change func(*Question)
		want   []string
	}{
		"no old version": {func(q *Question) { q.Old = &Old{Err: errors.New("it is lost")} }, []string{"maybe dead b db.c: it is lost"}},
		"no subcharts": {
			func(q *Question) { q.Old.Doubts = []Doubt{{Keys: []string{"db"}, Why: errors.New("it is lacking")}} },
			[]string{"dead b", "maybe dead db.c: it is lacking"},
		},
		"stand-ins": {
			func(q *Question) { q.StandIns, q.Input.Overrides[0].Secrets = true, []string{"2"} },
			[]string{"dead b", "maybe dead db.c: hull had only stand-ins for some encrypted values"},
		},
		"defaults that may be the user's": {
			func(q *Question) {
				q.Old.Source = open(t, chart("{a: 2, b: 2}", "a: '{{ .Values.a }}{{ .Values.b }}'"))
				q.Old.Doubts = []Doubt{{Keys: []string{"a", "b"}, OfDefaults: true, Why: errors.New("they were reused")}}
			},
			[]string{"maybe dead b: they were reused"},
		},
		"an old version that fails": {
			func(q *Question) { q.Old.Source = open(t, chart("", `{{ fail "no" }}`)) },
			[]string{"maybe dead b db.c: the old version does not render any more"},
		},
		"an old version that needs its own values": {
			func(q *Question) {
				q.Old = &Old{Source: open(t, chart("", `b: '{{ .Values.b }}{{ required "z" .Values.z }}'`)), Input: inputOf("{b: 3, z: 1}")}
			},
			[]string{"dead b"},
		},
		"no budget": {func(q *Question) { q.Budget = 1 }, []string{"maybe dead a b db.c: the budget for renders is spent"}},
	} {
		q := question(t, old, next, given)
		c.change(&q)
		if got := describe(ask(t, q)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// Whatever the budget, a dead value is found or named, and one that works is never called dead.
func TestAnyBudget(t *testing.T) {
	old := chart("{a: x, b: x, c: false, d: 1}", "v: {{ list .Values.a .Values.b .Values.c .Values.d | toJson | quote }}")
	next := chart("{a: z, c: true}", "v: {{ list (empty .Values.a) .Values.c | toJson | quote }}")
	for budget := 1; budget < 25; budget++ {
		q := question(t, old, next, "{a: w, b: w, c: true, d: 2}")
		q.Budget = budget
		answer := ask(t, q)
		var named []string
		for _, f := range answer.Dead {
			named = append(named, f.Key)
		}
		if slices.Contains(named, "a") || slices.Contains(named, "c") {
			t.Errorf("budget %d: a false alarm in %q", budget, named)
		}
		for _, gap := range answer.MaybeDead {
			named = append(named, gap.Keys...)
		}
		if !slices.Contains(named, "b") || !slices.Contains(named, "d") {
			t.Errorf("budget %d: only %q are named", budget, named)
		}
	}
}

func TestTrialsAreFew(t *testing.T) {
	var defaults, given, data []string
	for i := range 50 {
		defaults = append(defaults, fmt.Sprintf("k%d: old", i))
		given = append(given, fmt.Sprintf("k%d: new", i))
		data = append(data, fmt.Sprintf("k%d: {{ .Values.k%d }}", i, i))
	}
	data = append(data, `found: '{{ lookup "v1" "Secret" "default" "app" }}'`)
	both := chart(strings.Join(defaults, "\n"), strings.Join(data, "\n"))
	q := question(t, both, both, strings.Join(given, "\n"))
	var lookups atomic.Int32
	q.Input.Lookup = func(_, _, _, _ string) (*document.Node, error) {
		lookups.Add(1)
		return nil, nil
	}
	if trials := ask(t, q).Trials; trials != 2 || lookups.Load() != 1 {
		t.Errorf("50 texts that work took %d renders and %d lookups, want 2 and 1", trials, lookups.Load())
	}
	q.Old = nil
	if trials := ask(t, q).Trials; trials != 0 {
		t.Errorf("known keys of one version took %d renders, want none", trials)
	}
}

func TestChangedDefaults(t *testing.T) {
	old := open(t, chart("{tag: 1, own: 1, same: 1, gone: 1, ports: [80], limits: {}, notes: null, deep: {a.b: x}}", "a: b"))
	next := open(t, chart("{tag: 2, own: 2, same: 1, come: 1, ports: [80, 443], limits: {cpu: 1}, notes: {}, deep: {a.b: z}}", "a: b"))
	changes, err := ChangedDefaults(t.Context(), old, next, inputOf("own: 3"))
	var got []string
	for _, c := range changes {
		got = append(got, fmt.Sprintf("%s %s %s", c.Key, c.From.JSON(), c.To.JSON()))
	}
	want := []string{`deep.a\.b "x" "z"`, `limits {} {"cpu":1}`, "ports [80] [80,443]", "tag 1 2"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
