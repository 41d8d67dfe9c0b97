package e2e

import (
	"encoding/base64"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var secretsSeed = flag.Uint64("secrets.seed", 1, "the seed of TestNoOutputHasASecret")

// A value that is only known by its text can be found after these. One that was encrypted is also traced through the others.
var (
	respellings = []string{`toString`, `upper`, `b64enc`, `toJson`, `urlquery`, `printf "a-%s-z"`, `printf "user:%s" | b64enc`}
	derivations = []string{
		`trunc 12`, `substr 3 17`, `title`, `replace "a" "_"`, `b32enc`, `sha256sum`, `splitList "" | join "."`,
		`printf "` + strings.Repeat("word ", 15) + `%s and more" | list | toYaml`,
	}
)

// planted is a chart that scatters secrets over its objects, and the markers that it was given for those.
type planted struct {
	*terminal
	random  *rand.Rand
	markers []string
}

func (p *planted) marker() string {
	const letters = "abcdefghijkmnopqrstuvwxyz0123456789"
	text := []byte("m7")
	for range 18 {
		text = append(text, letters[p.random.IntN(len(letters))])
	}
	p.markers = append(p.markers, string(text))
	return string(text)
}

func (p *planted) writeChart() {
	var fields []string
	use := func(value string, functions []string) {
		for _, f := range functions {
			then := respellings[p.random.IntN(2)]
			fields = append(fields, fmt.Sprintf(`f%d: {{ %s | %s | %s | quote }}`, len(fields), value, f, then))
		}
	}
	for _, value := range []string{".Values.inSecret", ".Values.apiToken", ".Values.encrypted"} {
		use(value, respellings)
	}
	for _, value := range []string{".Values.encrypted", ".Values.encoded | b64dec", ".Values.fromState"} {
		use(value, derivations)
	}
	p.write("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	p.write("app/values.yaml", "{fromState: none, apiToken: none}")
	p.write("app/templates/NOTES.txt", "Log in with {{ .Values.encrypted | trunc 14 }}\nor {{ .Values.inSecret }} at {{ .Values.level }}.\n")
	p.write("app/templates/all.yaml", `{{ if .Values.fails }}{{ fail (print (upper .Values.apiToken) " " (trunc 13 .Values.encrypted)) }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {phrase: {{ .Values.inSecret }}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  {{- if .Values.refused }}
  labels: {bad: "{{ .Values.encrypted | substr 2 16 }} !"}
  {{- end }}
data:
  level: {{ .Values.level }}
  `+strings.Join(fields, "\n  ")+`
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: 0
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      containers: [{name: main, image: "app:1", env: [{name: A, value: {{ .Values.inSecret }}}], args: ["{{ .Values.encrypted | title }}"]}]
`)
}

// plant gives each route a new marker, and returns the flags for the release "one". The helmfile has the release "many".
func (p *planted) plant(level string) string {
	p.write("plain.yaml", fmt.Sprintf("{inSecret: %s, level: %s}", p.marker(), level))
	p.write("secrets.yaml", fmt.Sprintf("{encrypted: %s, encoded: %s}", p.marker(), base64.StdEncoding.EncodeToString([]byte(p.marker()))))
	p.write("state.yaml", "word: "+p.marker())
	p.shell(`for f in secrets.yaml state.yaml; do sops encrypt --age "$(age-keygen -y key)" --in-place $f; done`)
	p.write("state.yaml.gotmpl", `fromState: {{ .Values.word | substr 1 20 | upper }}`)
	p.write("helmfile.yaml", "environments: {default: {secrets: [state.yaml]}}\n---\nreleases:\n"+
		"- {name: many, chart: ./app, values: [plain.yaml, state.yaml.gotmpl], secrets: [secrets.yaml], set: [{name: apiToken, value: "+p.marker()+"}]}")
	patched := p.marker()
	p.write("patch.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: one}, stringData: {more: "+patched+"}}\n---\n"+
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {patched: "+patched+"}}")
	return "-f plain.yaml -f secrets.yaml --patch patch.yaml --set apiToken=" + p.marker()
}

// shell returns both outputs of a command line that may fail.
func (p *planted) shell(line string) string {
	return p.run("sh", "-c", "("+line+") 2>&1 || true")
}

// leakIn returns a marker of which the text has a stretch, in any case, with or without dots, plain or in base64.
func (p *planted) leakIn(text string) string {
	const stretch = 8
	texts := []string{text, strings.ReplaceAll(text, ".", "")}
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \n\":,<>&;=", r) }) {
		decoded, _ := base64.RawStdEncoding.DecodeString(word)
		texts = append(texts, string(decoded))
	}
	all := strings.ToLower(strings.Join(texts, "\n"))
	for _, marker := range p.markers {
		for i := 0; i+stretch <= len(marker); i++ {
			if strings.Contains(all, marker[i:i+stretch]) {
				return marker
			}
		}
	}
	return ""
}

// wantMasked also wants something harmless to be there, so that neither an error nor a blind report passes.
func (p *planted) wantMasked(about, text, harmless string) {
	p.t.Helper()
	if marker := p.leakIn(text); marker != "" {
		p.t.Errorf("%s shows %s:\n%.4000s", about, marker, text)
	} else if !strings.Contains(text, harmless) {
		p.t.Errorf("%s lacks %q:\n%.4000s", about, harmless, text)
	}
}

func (p *planted) inEachFormat(line, formats, harmless string) {
	p.t.Helper()
	for _, format := range strings.Fields(formats) {
		p.wantMasked(line+" -o "+format, p.shell(line+" --debug -o "+format), harmless)
	}
}

func TestNoOutputHasASecret(t *testing.T) {
	t.Parallel()
	p := &planted{terminal: newTerminal(t), random: rand.New(rand.NewPCG(*secretsSeed, 0))}
	p.offerTools()
	p.env = append(p.env, "SOPS_AGE_KEY_FILE=key")
	p.run("age-keygen", "-o", "key")
	p.writeChart()
	const plans, drifts, results = "text json markdown html", "text wide json yaml markdown html", "table json yaml"

	flags := p.plant("first-level")
	p.inEachFormat("hull plan one ./app "+flags, plans, "first-level")
	p.inEachFormat("hull stack plan", plans, "first-level")
	p.inEachFormat("hull install one ./app --dry-run "+flags, results, "one")
	p.inEachFormat("hull install one ./app "+flags, "table", "first-level")
	p.wantMasked("stack apply", p.shell("hull stack apply --debug && cp secrets.yaml old.yaml"), "Installed many")

	flags = p.plant("second-level")
	w := p.watch()
	w.awaitReady(p.terminal)
	for _, name := range []string{"one", "many"} {
		typed := p.marker()
		p.run("kubectl", "patch", "secret/"+name, "-p", `{"stringData": {"phrase": "`+typed+`"}}`)
		p.run("kubectl", "set", "env", "deployment/"+name, "B="+typed, "DB_PASSWORD="+p.marker(), "URL=db://app:"+p.marker()+"@db")
		p.run("kubectl", "patch", "configmap/"+name, "-p", `{"data": {"level": "edited-level", "f25": "`+p.marker()+`", "f33": null, "f41": null}}`)
	}
	p.inEachFormat("hull drift one", drifts, "edited-level")
	p.inEachFormat("hull drift --all --everything", drifts, "edited-level")
	p.inEachFormat("hull drift one ./app "+flags, drifts, "second-level")
	p.inEachFormat("hull drift one ./app", "values", "edited-level")
	p.inEachFormat("hull drift one ./app", "patch", "holds a secret")
	p.inEachFormat("hull drift many", "patch", "edited-level")
	p.inEachFormat("hull plan one ./app "+flags, plans, "second-level")
	for _, trust := range []string{"", " --untrusted"} {
		p.inEachFormat("hull stack plan"+trust, plans, "edited-level")
		p.inEachFormat("hull stack drift"+trust, drifts, "edited-level")
	}
	p.inEachFormat("hull stack list", results, "many")
	p.inEachFormat("hull diff ./app -f plain.yaml --from-values old.yaml --to-values secrets.yaml --to-set level=third-level,apiToken="+p.marker(),
		"text json markdown", "third-level")
	p.inEachFormat("hull lint ./app -f plain.yaml -f secrets.yaml --set fails=true,apiToken="+p.marker(), "text json yaml", "execution error")
	p.inEachFormat("hull reconcile one --dry-run --strict", results, "ConfigMap")
	p.wantMasked("a template's error", p.shell("hull template one ./app --set fails=true "+flags), "execution error")
	p.wantMasked("a failed render", p.shell("hull upgrade one ./app --set fails=true "+flags), "execution error")
	p.wantMasked("a refusal", p.shell("hull upgrade one ./app --set refused=true "+flags), "Invalid value")
	for _, command := range []string{"status one", "status --all", "history one", "list"} {
		p.inEachFormat("hull "+command, results, "deployed")
	}
	p.inEachFormat("hull test one", results, "")
	p.shell("hull template one ./app " + flags + " >new.yaml; hull get manifest one >deployed.yaml; kubectl get secret/one deploy/one -o yaml >running.yaml")
	p.wantMasked("datadiff", p.shell("datadiff deployed.yaml running.yaml --ignore 'data.f*,*.args'"), "DB_PASSWORD")

	page := func(path string) string { return p.fetch(w.url + path) }
	p.await(`"f25"`, func() string { return strings.ReplaceAll(page("/api/drift"), "data.", "") })
	for _, path := range []string{"/api/drift", "/timeline", "/release?namespace=" + p.namespace + "&name=one"} {
		p.await("edited-level", func() string { return page(path) })
		p.wantMasked(path, page(path), "edited-level")
	}
	p.inEachFormat("hull upgrade one ./app "+flags, "json", "second-level")
	revisions := "/release?namespace=" + p.namespace + "&name=one&from=1&to=2"
	p.await("second-level", func() string { return page(revisions) })
	p.wantMasked("the revisions", page(revisions)+page("/")+page("/metrics"), "first-level")
	p.wantMasked("the events", contentOf(w.events)+contentOf(w.log), "edited-level")
	p.inEachFormat("hull rollback one", "table", "Rolled back")
	p.inEachFormat("hull uninstall one --dry-run", results, "Secret")

	for _, line := range []string{
		"hull template one ./app " + flags, "hull stack template", "hull values ./app -f secrets.yaml", "hull get values one", "hull get manifest one",
		"hull get notes one", "hull plan one ./app " + flags + " --out saved >/dev/null && cat saved", "datadiff normalize new.yaml",
		"hull drift many --show-secrets", "hull stack plan --show-secrets", "hull drift many -o patch --show-secrets",
	} {
		if output := p.shell(line); p.leakIn(output) == "" || strings.Contains(output, "***") {
			t.Errorf("%s is masked:\n%s", line, output)
		}
	}
}
