package mask

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/document/documenttest"
)

const secret = "apiVersion: v1, kind: Secret"

func parse(t testing.TB, text string) *document.Node {
	t.Helper()
	documents, err := document.ParseYAML("test.yaml", []byte(text), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return document.NewList(documents...).At(0)
}

// spell leaves the quotes out.
func spell(n *document.Node) string {
	if n == nil {
		return "-"
	}
	return strings.ReplaceAll(n.String(), `"`, "")
}

// release knows a Secret with a user, a password, a key and an address.
func release(t testing.TB) *Masker {
	var m Masker
	m.LearnDocuments(parse(t, `{`+secret+`, metadata: {name: db-login}, data: {pin: aHVudGVyMg==},
		stringData: {user: postgres, password: swordfish, key: "plum<orchard>&7", port: "5432", url: "amqp://app:pear-garden-9@mq"}}`))
	return &m
}

func TestChanges(t *testing.T) {
	const applied = "kubectl.kubernetes.io/last-applied-configuration"
	for _, c := range []struct{ about, old, new, want string }{
		{"a Secret's keys stay", `{` + secret + `, data: {a: x, b: x}, type: s}`, `{` + secret + `, data: {a: z}, stringData: {c: true}, type: t}`,
			`data.a *** (before) | *** (after); data.b *** | -; type s | t; stringData - | {c:***}`},
		{"one side is enough", `{apiVersion: v1, kind: ConfigMap, data: {a: x}}`, `{` + secret + `, data: {a: z}}`,
			`data.a *** (before) | *** (after); kind ConfigMap | Secret`},
		{"kubectl's copy", `{` + secret + `}`, `{` + secret + `, metadata: {annotations: {a: b, ` + applied + `: x}}}`,
			`metadata - | {annotations:{a:b,` + applied + `:***}}`},
		{"malformed data", `{` + secret + `, data: x}`, `{` + secret + `, data: {a: [x]}}`, `data *** | {a:***}`},
		{"in a List", `items: []`, `items: [{` + secret + `, data: {a: x}}]`, `items[0] - | {apiVersion:v1,data:{a:***},kind:Secret}`},
		{"a SecretList's items have no kind", `{apiVersion: v1, kind: SecretList, items: [{data: {a: x}}]}`,
			`{apiVersion: v1, kind: SecretList, items: [{data: {}}]}`, `items[0].data.a *** | -`},
		{"another group's Secret", `{apiVersion: a/v1, kind: Secret, data: {a: x}}`, `{apiVersion: a/v1, kind: Secret}`, `data {a:x} | -`},
		{"a variable", `env: [{name: DB_PASSWORD, value: a}]`, `env: [{name: DB_PASSWORD, value: b}]`, `env[0].value *** (before) | *** (after)`},
		{"a flag's value", `args: [--token, a, --mode, a]`, `args: [--token, b, --mode, b]`, `args[1] *** (before) | *** (after); args[3] a | b`},
		{"what replaces a secret", `a: plum<orchard>&7`, `a: unknown`, `a *** (before) | *** (after)`},
		{"an address that moves", `a: "db://u:pw1x@one"`, `a: "db://u:pw1x@two"`, `a db://***@one | db://***@two`},
		{"its password", `a: "db://u:pw1x@one"`, `a: "db://u:pw2x@one"`, `a db://***@one (before) | db://***@one (after)`},
		{"a file's other lines", `a: "pin hunter2\nlevel info"`, `a: "pin hunter2\nlevel debug"`, `a pin ***\nlevel info | pin ***\nlevel debug`},
		{"a file's line that loses its secret", `a: "pin hunter2\nlevel info"`, `a: "pin other\nlevel info"`, `a pin ***\nlevel info | ***\nlevel info`},
		{"a setting beside a secret that goes", `a: "pin = hunter2\nhost = db"`, `a: "host = evil"`, `a pin = ***\nhost = db | host = evil`},
		{"a secret that gives way to a switch", `a: hunter2`, `a: false`, `a *** | false`},
	} {
		old, next := parse(t, c.old), parse(t, c.new)
		var got []string
		for _, change := range diff.Compare(old, next, diff.Options{}) {
			shown, masked := release(t).Field(Place{change.Path, old, next}, change.Old, change.New)
			line := fmt.Sprintf("%s %s | %s", change.Path, spell(shown[0]), spell(shown[1]))
			if got = append(got, line); masked != strings.Contains(line, Hidden) {
				t.Errorf("%s: masked is wrong for %s", c.about, line)
			}
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.about, got, c.want)
		}
	}
}

func TestWhatIsMasked(t *testing.T) {
	for text, want := range map[string]string{
		`{adminPassword: a, DB_PASS: a, api-key: a, SECRET_KEY_BASE: a, token2: 7}`:      `{DB_PASS:***,SECRET_KEY_BASE:***,adminPassword:***,api-key:***,token2:***}`,
		`{clientSecret: plain-words, tokens: {ci: aB3dE6gH9jK2}, password: {value: a}}`:  `{clientSecret:***,password:{value:***},tokens:{ci:***}}`,
		`{a: swordfish, b: "-p swordfish", c: HUNTER2, d: pear-garden-9}`:                `{a:***,b:-p ***,c:***,d:***}`,
		`{a: 'plum\u003corchard\u003e\u00267', b: "plum&lt;orchard&gt;&amp;7"}`:          `{a:***,b:***}`,
		`{basic: dXNlcjpwbHVtPG9yY2hhcmQ+Jjc=, hunter2: a}`:                              `{***:a,basic:***}`,
		`{a: "--db-password=x --v=2", b: "run --token x", c: "?a=1&token=x"}`:            `{a:--db-password=*** --v=2,b:run --token ***,c:?a=1&token=***}`,
		`{a: "db:\n  password: two\n    lines\n  host: h\n", b: "secret = 'x'"}`:         `{a:db:\n  password: ***\n***\n  host: h\n,b:secret = '***'}`,
		`{a: '[{"name":"TOKEN","value":"x"}]', b: "u:pw12@tcp(db)/x"}`:                   `{a:[{\name\:\TOKEN\,\value\:\***\}],b:***@tcp(db)/x}`,
		`{a: "DB_PASSWORD=a,b c\nHOST=h", b: "db://u:a/b+c@db/x", c: "requirepass x\n"}`: `{a:DB_PASSWORD=***\nHOST=h,b:db://***@db/x,c:requirepass ***\n}`,
		`{a: "<password>x</password>", b: '{"password": 42, "tokens": ["x"]}'}`:          `{a:<password>***</password>,b:{\password\: ***, \tokens\: [\***\]}}`,
		`{a: "password:\n  x\nenv:\n- value: y\n  name: TOKEN\n"}`:                       `{a:password:\n  ***\nenv:\n- value: ***\n  name: TOKEN\n}`,
		`{a: "ghp_` + strings.Repeat("a", 36) + `"}`:                                     `{a:***}`,
	} {
		if got, _ := release(t).Document(parse(t, text)); spell(got) != want {
			t.Errorf("got  %s\nwant %s", spell(got), want)
		}
	}
}

func TestWhatIsShown(t *testing.T) {
	for _, text := range []string{
		`{image: "postgres:16", user: postgres, containerPort: 5432, name: swordfish}`,
		`{automountServiceAccountToken: true, USE_PASSWORD: "false", password: "", maxTokens: 4096}`,
		`{secretKeyRef: {name: db-login, key: password}, secret: {secretName: other, defaultMode: 420, items: [{key: password, path: p}]}}`,
		`{existingSecret: a, existingSecretKey: a, tlsSecret: web-tls, auth-secret: db-login, passwordKey: a, imagePullSecrets: [a, {name: b}]}`,
		`{passwordSecret: {name: a, key: a-very-long-key-name}, data: [{secretKey: a, remoteRef: {key: b}}]}`,
		`{serviceAccountToken: {audience: "https://vault.example.com", path: token}, sealed-secrets: {repository: example.com/sealed}}`,
		`{PASSWORD_FILE: /run/pw, CREDENTIALS: /var/run/key.json, PASSWORD: $(OTHER), url: "db://u:${PW}@h", git: "ssh://git@example.com/a"}`,
		`{conf: "proxy_pass http://a;\nproxy_pass: b\nsecret:\n  name: a\n", PWD: here, script: 'PASSWORD=$(cat f) TOKEN="$T" run'}`,
		`{env: [{name: ALLOW_EMPTY_PASSWORD, value: "yes"}, {name: USE_TOKEN, value: "Off"}]}`,
		`{chart: "oci://registry:5000/app@sha256:abc", image: "external-secrets:v1", page: "https://host/a:b@c"}`,
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {password: {type: string, description: Some long words}}}`,
	} {
		n := parse(t, text)
		m := release(t)
		m.LearnDocuments(n)
		if got, masked := m.Document(n); masked {
			t.Errorf("got %s", got)
		}
	}
}

func TestMessages(t *testing.T) {
	m := release(t)
	m.LearnTexts("48151623", "one", "a\"b<c\td")
	for message, want := range map[string]string{
		`hunter2 aHVudGVyMg== pin=4.8151623e+07`:                                  `*** *** pin=***`,
		`Invalid value: "one": one connection`:                                    `Invalid value: "***": one connection`,
		`x a\"b<c\td x a\"b\u003cc\td`:                                            `x *** x ***`,
		`pull postgres:16: Invalid value: "postgres"`:                             `pull postgres:16: Invalid value: "***"`,
		"a -----BEGIN RSA PRIVATE KEY-----\nxyz\n-----END RSA PRIVATE KEY----- b": "a *** b",
		"cut short: -----BEGIN PRIVATE KEY-----\nxyz":                             "cut short: ***",
		"got eyJhbGciOi.eyJzdWIi.c2ln, Bearer abcdefgh1":                          "got ***, Bearer ***",
		"postgres://ann:p@ss@db.example/x@y":                                      "postgres://***@db.example/x@y",
		`?token=abc&x=1 SECRET_KEY=abc password='a b' apiKey="a b"`:               `?token=***&x=1 SECRET_KEY=*** password='***' apiKey="***"`,
		"curl -s -u ann:pw12 -H 'Authorization: Basic YW5uOnB3' x":                "curl -s -u *** -H 'Authorization: Basic ***' x",
		`{"password":"a\"b","user":"ann"}`:                                        `{"password":"***","user":"ann"}`,
		`secrets "db-login" is forbidden: read the token: expired`:                `secrets "db-login" is forbidden: read the token: expired`,
	} {
		if got := m.Text(message); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if err := m.Error(fmt.Errorf("hunter2: %w", io.EOF)); err.Error() != "***: EOF" || !errors.Is(err, io.EOF) || m.Error(nil) != nil {
		t.Errorf("got %v", err)
	}
}

func TestDerivedLines(t *testing.T) {
	actual := parse(t, `{env: [{name: USER, value: pg}, {name: DB, value: pg}], conf: "a: CUT-OFF-1\nb: 2", image: "pg:16"}`)
	var m Masker
	m.LearnDerived(DerivedIn(actual, parse(t, `{env: [{name: USER, value: x}, {name: DB, value: pg}], conf: "a: y\nb: 2", image: "pg:16"}`)))
	if got, _ := m.Document(actual); spell(got) != `{conf:a: ***\nb: 2,env:[{name:USER,value:***},{name:DB,value:pg}],image:pg:16}` {
		t.Errorf("got %s", spell(got))
	}
	m.LearnDerived(DerivedIn(parse(t, `{ip: 10.9.8.7}`), parse(t, `{ip: x}`)))
	if got := m.Text("no value can set hostAliases[ip=10.9.8.7]"); got != "no value can set hostAliases[ip=***]" {
		t.Errorf("got %s", got)
	}
	keyed := parse(t, `{users: {lum-Orchard-7: {}}, only: {someLongSetting2: {}}}`)
	m.LearnDerived(StillIn(DerivedIn(keyed, parse(t, `{users: {other: {}}, only: {}}`)), keyed))
	if got, _ := m.Document(keyed); spell(got) != `{only:{someLongSetting2:{}},users:{***:{}}}` {
		t.Errorf("got %s", spell(got))
	}
	m.HideAll()
	if got, _ := m.Document(parse(t, `{kind: A, replicas: 2, on: true}`)); spell(got) != `{kind:A,on:***,replicas:***}` {
		t.Errorf("got %s", spell(got))
	}
}

// Records hold renders with these.
func TestRecordedStandInsNeverChange(t *testing.T) {
	text := Recorded.Text("a")
	decoded, err := base64.StdEncoding.DecodeString(text)
	if got := text + " " + Recorded.Number("a").Text; got != "bmxhbmltampxU3R+cmpnamtqcmhtdmpw 43825" || err != nil || !regexp.MustCompile(`^[a-zS~]+$`).Match(decoded) {
		t.Errorf("got %s, which decodes to %q, %v", got, decoded, err)
	}
}

// Wherever a secret stands in either view, neither shows it, and two views that differ never look the same.
func TestNoViewShowsASecret(t *testing.T) {
	documenttest.Check(t, func(t *rapid.T) {
		marker := rapid.StringMatching(`[a-z]{3}[0-9][A-Za-z0-9<&'"]{4,20}`).Draw(t, "secret")
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{marker, marker, "\n", " ", "a", "b: ", "=", "password", `"`, "-----"}))
		old, next := document.NewString(strings.Join(pieces.Draw(t, "old"), "")), document.NewString(strings.Join(pieces.Draw(t, "new"), ""))
		var m Masker
		m.LearnTexts(marker)
		shown, _ := m.Field(Place{}, old, next)
		if text := shown[0].Text + "\n" + shown[1].Text + "\n" + m.Text(old.Text); strings.Contains(text, marker) {
			t.Fatalf("shown: %q", text)
		}
		if document.Equal(shown[0], shown[1]) != document.Equal(old, next) {
			t.Fatalf("shown as %s and %s", shown[0], shown[1])
		}
	})
}

func BenchmarkSecrets(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		texts := make([]string, count)
		for i := range texts {
			texts[i] = "token-" + Recorded.Text(fmt.Sprint(i))
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				var m Masker
				m.LearnTexts(texts...)
				for _, text := range texts {
					m.Document(document.NewString("url: " + text))
				}
			}
		})
	}
}
