package audit

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

var (
	image = fieldpath.MakePathOrDie("spec", "containers", fieldpath.KeyByFields("name", "main"), "image")
	key   = fieldpath.MakePathOrDie("data", "key")
)

func logOf(t *testing.T, requests ...request) *Log {
	t.Helper()
	var text strings.Builder
	for _, r := range requests {
		text.WriteString(r.String())
	}
	l := NewLog()
	if err := l.Read("audit.log", strings.NewReader(text.String()), nil); err != nil {
		t.Fatal(err)
	}
	return l
}

func setting(container, image string) string {
	return `{"spec":{"$setElementOrder/containers":[],"containers":[{"name":"` + container + `","image":"` + image + `"}]}}`
}

func TestMatch(t *testing.T) {
	const set, edit = "kubectl-set", "kubectl-edit"
	begins := request{verb: "get"}
	owned := func(field fieldpath.Path, manager string, second float64, only bool) Clue {
		return Clue{Field: field, Owner: &Owner{Manager: manager, Time: at(second), OwnsNoOther: only}}
	}
	scaled := Clue{Owner: &Owner{Manager: "kubectl", Subresource: Scale}, Value: Digest(document.NewString("5"))}
	scale := func(second float64, user, replicas string) request {
		r := request{at: second, user: user, sub: Scale}
		if replicas != "" {
			r.body = `{"spec":{"replicas":` + replicas + `}}`
		}
		return r
	}
	removed, deleted := Clue{Change: FieldRemoved, Field: key, Installer: object.Helm}, Clue{Change: ObjectDeleted}

	for name, c := range map[string]struct {
		clue Clue
		log  []request
		want string
	}{
		"another manager at the same time": {
			owned(image, set, 10, true), []request{begins, {at: 10.2, user: "a", manager: set}, {at: 10.4, user: "b", manager: edit}}, "a",
		},
		"two within a second": {
			owned(image, set, 10, true), []request{{at: 10.2, user: "a", manager: set}, {at: 10.7, user: "b", manager: set}, begins}, "a or b",
		},
		"the later of two, of the manager's only field": {
			owned(image, set, 20, true), []request{{at: 10, user: "a", manager: set}, {at: 20, user: "b", manager: set}}, "b",
		},
		"the later one may have set a field that a third took": {
			owned(key, edit, 20, true),
			[]request{begins, {at: 10, user: "a", manager: edit}, {at: 20, user: "b", manager: edit}, {at: 30, user: "c", manager: "k9s"}},
			"a or b",
		},
		"one manager, two fields": {
			owned(image, set, 20, false), []request{begins, {at: 10, user: "a", manager: set}, {at: 20, user: "b", manager: set}}, "a or b",
		},
		"bodies tell two containers apart": {owned(image, set, 20, false), []request{
			{at: 10, user: "a", manager: set, body: setting("main", "1")}, {at: 20, user: "b", manager: set, body: setting("side", "1")},
		}, "a"},
		"a repeat changed nothing": {owned(image, "k9s", 20, false), []request{
			{at: 5, user: "c", manager: "k9s", body: setting("main", "0")},
			{at: 10, user: "a", manager: "k9s", body: `[{"op":"replace","path":"/spec/containers/0/image","value":"1"}]`},
			{at: 20, user: "b", manager: "k9s", body: setting("main", "1")},
		}, "a or b"},
		"stringData sets data": {owned(key, edit, 20, false), []request{
			{at: 10, user: "a", manager: edit, body: `{"data":{"key":"1"}}`},
			{at: 20, user: "b", manager: edit, body: `{"stringData":{"key":"2"}}`},
		}, "b"},
		"the edit is older than the log": {
			owned(image, set, 20, false), []request{{at: 20, user: "b", manager: set}}, "b or someone before the audit log begins",
		},
		"and the body shows it": {
			owned(image, set, 20, false), []request{{at: 20, user: "b", manager: set, body: setting("side", "1")}}, "",
		},
		"the edit is newer than the log": {owned(image, set, 20, true), []request{begins, {at: 10, user: "a", manager: set}}, ""},
		"a write after the manager's time changed nothing": {
			owned(image, set, 10, false), []request{begins, {at: 10, user: "a", manager: set}, {at: 20, user: "b", manager: set}}, "a",
		},

		"the last to scale":             {scaled, []request{scale(10, "a", ""), scale(20, "b", "")}, "b"},
		"two scale at once":             {scaled, []request{scale(10, "a", ""), scale(10.5, "b", "")}, "a or b"},
		"and their numbers tell":        {scaled, []request{scale(10, "a", "5"), scale(10.5, "b", "7")}, "a"},
		"scaling to the same number":    {scaled, []request{scale(5, "c", "1"), scale(10, "a", "5"), scale(20, "b", "5")}, "a or b"},
		"the last number does not run":  {scaled, []request{scale(10, "a", "5"), scale(20, "b", "7")}, ""},
		"the object was written later":  {withLastWrite(scaled, 60), []request{scale(10, "a", "")}, "a or someone after the audit log ends"},
		"the number makes up for that":  {withLastWrite(scaled, 60), []request{scale(10, "a", "5")}, "a"},
		"a label does not remove a key": {removed, []request{begins, {at: 5, user: "a"}, {at: 9, user: "b", manager: "kubectl-label"}}, "a"},
		"nor does the installer":        {removed, []request{begins, {at: 5, user: "a"}, {at: 9, user: "b", manager: "helm"}}, "a"},
		"a null removes": {
			removed, []request{
				{at: 5, user: "c"}, {at: 7, user: "a", manager: edit, body: `{"data":{"key":null}}`}, {at: 9, user: "b", body: `{"data":{"x":"1"}}`},
			}, "a",
		},
		"a merge patch replaces a list": {
			Clue{Change: FieldRemoved, Field: image[:3]},
			[]request{begins, {at: 5, user: "a", body: `{"spec":{"containers":[{"name":"side"}]}}`}}, "a",
		},

		"the deletion after the last creation": {
			deleted, []request{{at: 1, user: "a", verb: "delete"}, {at: 2, code: 201}, {at: 3, user: "b", verb: "delete"}}, "b",
		},
		"a dry run that the log does not show": {deleted, []request{{at: 1, user: "a", verb: "delete"}, {at: 3, user: "b", verb: "delete"}}, "b"},
		"two deletions while a finalizer held it": {
			deleted, []request{{at: 1, user: "a", verb: "delete"}, {at: 3, user: "b", verb: "delete"}, {at: 4, user: "operator"}}, "a or b",
		},
		"a deletion before the last deploy": {Clue{Change: ObjectDeleted, Since: at(5)}, []request{{at: 1, user: "a", verb: "delete"}}, ""},
		"a deletion of many after what may be a dry run": {
			deleted, []request{{at: 1, user: "a", verb: "delete"}, {at: 3, user: "b", verb: "deletecollection"}}, "a or b",
		},
		"a deletion of many": {deleted, []request{{at: 1, user: "a", verb: "deletecollection"}}, "a or someone else"},
		"a creation": {
			Clue{Change: ObjectCreated, Since: at(9)}, []request{{at: 1, user: "a", verb: "create"}, {at: 9.5, user: "b", verb: "create"}}, "b",
		},
	} {
		c.clue.Object = web
		if c.clue.Since.IsZero() {
			c.clue.Since = start
		}
		if got := finderOf(logOf(t, c.log...)).Match(c.clue).Attribution().Who(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// An object may have been created and deleted again, or scaled and scaled back, since an export was made.
func TestAnOldLogIsCertainOfNothingThatHasNoTime(t *testing.T) {
	finder := finderOf(logOf(t,
		request{user: "a", sub: Scale, body: `{"spec":{"replicas":5}}`}, request{at: 1, user: "a", body: `{"data":{"key":null}}`},
		request{at: 2, user: "a", verb: "delete"}))
	for _, clue := range []Clue{
		{Owner: &Owner{Subresource: Scale}, Value: Digest(document.NewString("5"))}, {Change: FieldRemoved, Field: key}, {Change: ObjectDeleted},
	} {
		clue.Object = web
		for age, want := range map[float64]string{60: "a", 3600: "a or someone after the audit log ends"} {
			finder.Now = at(age)
			if got := finder.Match(clue).Attribution().Who(); got != want {
				t.Errorf("%+v after %v seconds: got %q, want %q", clue, age, got, want)
			}
		}
	}
}

func withLastWrite(c Clue, second float64) Clue {
	c.LastWrite = at(second)
	return c
}

func TestFieldsHaveNoValues(t *testing.T) {
	for body, want := range map[string][]string{
		setting("main", "plum"):                               {"spec.containers.image"},
		`{"data":{"a":null,"b":"plum"}}`:                      {"data.a", "data.b"},
		`{"spec":{"args":["plum"]}}`:                          {"spec.args"},
		`[{"op":"add","path":"/labels/a~1b","value":"plum"}]`: {"labels.a/b"},
		`{"kind":"Deployment","spec":{"paused":true}}`:        nil,
	} {
		if got := finderOf(logOf(t, request{body: body})).Writes(web)[0].Fields(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}
