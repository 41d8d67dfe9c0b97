package values

import (
	"fmt"
	"strings"
	"testing"
)

func TestValidateNamesEachKey(t *testing.T) {
	const schema = `{
	  "$defs": {"port": {"type": "integer", "maximum": 8.5}},
	  "required": ["image"], "additionalProperties": false,
	  "properties": {
	    "ports": {"items": {"$ref": "#/$defs/port"}},
	    "password": {"pattern": "^x", "minLength": 12},
	    "size": {"anyOf": [{"enum": ["s", "m"]}, {"type": "number", "minimum": 1}]}}}`
	merged, err := Own.Apply(parse(t, "ports:\n- 1\n- 40\nsize: .inf\ntypo: 1"), []Override{{Flag: Set, Arg: "password=hunter2"}})
	if err != nil {
		t.Fatal(err)
	}
	want := `the values do not fit s.json:
  --set password: password must have a length of at least 12
  --set password: password must match ^x
  image is required
  values.yaml:3: ports.1 must be at most 8.5
  values.yaml:4: size must be of type number, not string (or another alternative must hold)
  values.yaml:4: size must be one of ["s","m"] (or another alternative must hold)
  values.yaml:5: typo is not a known key`
	if err := Validate(t.Context(), merged, "s.json", []byte(schema)); err == nil || err.Error() != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
}

func TestValidateRefusesBadSchemas(t *testing.T) {
	doubling := `"d50": {}`
	for i := range 50 {
		doubling += fmt.Sprintf(`, "d%d": {"allOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for schema, want := range map[string]string{
		`{"$ref": "other.json"}`:                  "only point within the file",
		`{"$ref": "file:///absent/x.json"}`:       "only point within the file",
		"{\n\"type\": \"strin\"}":                 "s.json:2: type must be one of",
		`{"properties": {"a": {"minimum": "1"}}}`: "properties.a.minimum must be of type number",
		`{"$ref": "#"}`:                           "leads back to itself",
		`{"type": `:                               "s.json:1: invalid JSON",
		`{"$schema": "http://json-schema.org/draft-07/schema#", "required": ["b"]}`: "b is required",
		`{"$ref": "#/$defs/d0", "$defs": {` + doubling + `}}`:                       "more than the limit",
	} {
		if err := Validate(t.Context(), parse(t, "a: 1"), "s.json", []byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", schema, err, want)
		}
	}
}
