package helmfile

import "testing"

func renderAmongFiles(t *testing.T, m *Machine, text string) (string, error) {
	t.Helper()
	dir := files{
		"_helpers.tpl": `{{ define "greet" }}hello {{ . }}{{ end }}{{ define "loop" }}{{ include "loop" . }}{{ end }}`,
		"data/b.txt":   "B", "data/a.txt": "A", "data/sub/c.txt": "C",
	}.Write(t)
	data := scopeOf(environment{Name: "live", Values: tree{"db": tree{"port": 5432, "host": ""}}}, "")
	return m.rendererIn(t.Context(), dir).render("t.gotmpl", text, data)
}

func TestFunctions(t *testing.T) {
	t.Setenv("HULL_TEST_TAG", "1.2")
	for text, want := range map[string]string{
		`{{ get "db.port" .Values }}`:                                 "5432",
		`{{ .Values | get "db.user.name" "admin" }}`:                  "admin",
		`{{ get "Environment.Name" . }}`:                              "live",
		`{{ getOrNil "db.user" .Values | default "none" }}`:           "none",
		`{{ sprigGet .Values.db "port" }}`:                            "5432",
		`{{ (setValueAtPath "db.port" 1 .Values).db.port }}`:          "1",
		`{{ required "no port" .Values.db.port }}`:                    "5432",
		`{{ required "no map" .Values.db | len }}`:                    "2",
		`{{ fromYaml "1: {a: [b]}" | toYaml }}`:                       "\"1\":\n  a:\n    - b\n",
		`{{ include "greet" "you" | upper }}`:                         "HELLO YOU",
		`{{ tpl "{{ .Environment.Name }}" . }}`:                       "live",
		`{{ range readDir "data" }}{{ readFile . }}{{ end }}`:         "AB",
		`{{ range readDirEntries "data" }}{{ .IsDir }} {{ end }}`:     "false false true ",
		`{{ isFile "data" }} {{ isDir "data" }} {{ isDir "absent" }}`: "false true false",
		`{{ requiredEnv "HULL_TEST_TAG" }}`:                           "1.2",
		`{{ "in" | exec "cat" (list "data/a.txt" "-") }}`:             "Ain",
		`{{ envExec (dict "V" 1) "printenv" (list "V") }}`:            "1\n",
	} {
		if got, err := renderAmongFiles(t, &Machine{}, text); got != want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestFunctionsThatFail(t *testing.T) {
	for text, want := range map[string]string{
		`{{ .Values.absent }}`:                                `no entry for key "absent"`,
		`{{ get "db.user" .Values }}`:                         "db.user: there is no key user",
		`{{ get "db.port.x" 1 .Values }}`:                     "db.port.x: the parent of x is not a map",
		`{{ setValueAtPath "absent.a" 1 .Values }}`:           "absent.a: its parent is not a map",
		`{{ required "no host" .Values.db.host }}`:            "no host",
		`{{ requiredEnv "HULL_TEST_UNSET" }}`:                 "the variable HULL_TEST_UNSET is not set",
		`{{ set .Values "a" .Values }}`:                       "it puts a map into itself",
		`{{ set .Values.db "a" (list .Values) }}`:             "it puts a map into itself",
		`{{ merge .Values (dict "a" .Values) }}`:              "it puts a map into itself",
		`{{ mustMergeOverwrite .Values (dict "a" .Values) }}`: "it puts a map into itself",
		`{{ setValueAtPath "db.a" .Values .Values }}`:         "it puts a map into itself",
		`{{ include "loop" . }}`:                              "templates nest deeper than the limit of 100",
		`{{ range until 9 }}{{ repeat 1000000 "x" }}{{end}}`:  "it renders more than the limit of 8 MiB",
	} {
		_, err := renderAmongFiles(t, &Machine{}, text)
		checkError(t, err, want)
	}
	for _, text := range []string{`{{ readFile "data/a.txt" }}`, `{{ exec "true" list }}`} {
		_, err := renderAmongFiles(t, &Machine{Variables: Variables{NoInsecureFunctions: true}}, text)
		checkError(t, err, "HELMFILE_DISABLE_INSECURE_FEATURES forbids it")
	}
}
