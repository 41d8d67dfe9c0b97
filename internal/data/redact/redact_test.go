package redact

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

func TestKnownSecrets(t *testing.T) {
	documents, err := document.ParseYAML("test.yaml", []byte(`
{apiVersion: v1, kind: Secret, metadata: {name: postgres-login}, data: {a: aHVudGVyMg==},
 stringData: {user: postgres, pin: 123456, short: "on", line: "ab\n", longer: hunter2-and-more, odd: "a\"b<c\td"}}
---
{apiVersion: v1, kind: ConfigMap, data: {a: public}}
---
{db: {adminPassword: open sesame, host: db.example}, env: [{name: API_TOKEN, value: t0k3n}, {name: MODE, value: fast}]}
`), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var r Redactor
	r.Objects([]object.Object{{Node: documents[0]}, {Node: documents[1]}})
	r.Values(documents[2])
	for message, want := range map[string]string{
		`hunter2 aHVudGVyMg== hunter2-and-more`:            `*** *** ***`,
		`got {Value:123456}, MTIzNDU2`:                     `got {Value:***}, ***`,
		`Invalid value: "on": one connection`:              `Invalid value: "***": one connection`,
		`Invalid value: "ab\n"`:                            `Invalid value: "***"`,
		`x a\"b<c\td x a\"b\u003cc\td`:                     `x *** x ***`,
		`Secret/postgres-login: Invalid value: "postgres"`: `Secret/postgres-login: Invalid value: "***"`,
		`open sesame t0k3n db.example fast public`:         `*** *** db.example fast public`,
		`PASSWORD=$(kubectl get secret)`:                   `PASSWORD=$(kubectl get secret)`,
	} {
		if got := r.Known(message); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestShapes(t *testing.T) {
	for message, want := range map[string]string{
		"a -----BEGIN RSA PRIVATE KEY-----\nxyz\n-----END RSA PRIVATE KEY----- b": "a *** b",
		"cut short: -----BEGIN PRIVATE KEY-----\nxyz":                             "cut short: ***",
		"got eyJhbGciOi.eyJzdWIi.c2ln, Bearer abcdefgh1":                          "got ***, Bearer ***",
		"postgres://ann:p@ss@db.example/x@y":                                      "postgres://***@db.example/x@y",
		`?token=abc&x=1 SECRET_KEY=abc password='a b' apiKey="a b"`:               `?token=***&x=1 SECRET_KEY=*** password=*** apiKey=***`,
		`{"password":"a\"b","user":"ann"}`:                                        `{"password":"***","user":"ann"}`,
		`secrets "db" is forbidden: token expired`:                                `secrets "db" is forbidden: token expired`,
	} {
		if got := new(Redactor).String(message); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestErrorKeepsItsCause(t *testing.T) {
	var r Redactor
	r.Add("hunter2")
	if err := r.Error(fmt.Errorf("hunter2: %w", io.EOF)); err.Error() != "***: EOF" || !errors.Is(err, io.EOF) || r.Error(nil) != nil {
		t.Errorf("got %v", err)
	}
}
