package drift

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// story is what happened to one object, named x, and what must be found.
type story struct {
	About string
	// Kind is "apiVersion Kind". At is the dotted place of the four fragments below, and of the paths in Want.
	Kind, At string
	// Schema is the OpenAPI schema of a custom kind's spec.
	Schema object.Object
	State  object.Object
	// Server is what the apply made of State, Edit what happened to that later,
	// and Package how the render differs from State. Each is a JSON merge patch.
	Server, Edit, Package object.Object
	// By is the field manager that owns what Edit wrote.
	By string

	Gone, Removed, New, Autoscaled, Strict, ShowSecrets bool
	Unreadable, Ignore, FailOn                          string
	Tool                                                string
	HumanManagers                                       []string

	Want []string
	// Inferred replaces Want where the lack of an accepted form changes the findings.
	Inferred []string
}

// TestStories tries each story with an accepted form, and without one as on a Helm release.
func TestStories(t *testing.T) {
	for _, file := range must(filepath.Glob("testdata/*.yaml")) {
		var stories []story
		tree := must(document.ParseYAML(file, must(os.ReadFile(file)), document.Options{}))[0]
		decoder := jsonv1.NewDecoder(bytes.NewReader(tree.JSON()))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&stories); err != nil {
			t.Fatal(file, err)
		}
		for _, s := range stories {
			t.Run(filepath.Base(file)+"/"+s.About, func(t *testing.T) {
				views, options := s.views(), s.options()
				s.check(t, "accepted", Compare([]Views{views}, options), s.Want)
				if s.Inferred == nil {
					s.Inferred = s.Want
				}
				views.Accepted = object.Object{}
				s.check(t, "inferred", Compare([]Views{views}, options), s.Inferred)
			})
		}
	}
}

func (s story) options() Options {
	return Options{
		Owner:    object.Owner{Tool: map[string]object.Tool{"": object.Hull, "helm": object.Helm}[s.Tool]},
		ThreeWay: s.Package.Exists() || s.Removed || s.New,
		Strict:   s.Strict, Masker: &mask.Masker{ShowSecrets: s.ShowSecrets}, HumanManagers: s.HumanManagers,
		Ignore: must(ParseSelectors(s.Ignore)), FailOn: must(ParseSelectors(s.FailOn)),
	}
}

func (s story) views() Views {
	apiVersion, kind, _ := strings.Cut(s.Kind, " ")
	at := strings.FieldsFunc(s.At, func(r rune) bool { return r == '.' })
	patched := func(o, patch object.Object) object.Object {
		if !patch.Exists() {
			return o
		}
		return o.Set(mergePatch(o.Get(at...), patch.Node), at...)
	}

	v := Views{Type: schema.Builtin(apiVersion, kind)}
	if s.Autoscaled {
		v.Autoscaler = parse("{kind: HorizontalPodAutoscaler}")
	}
	if s.Schema.Exists() {
		v.Type = schema.FromCRD(parse(fmt.Sprintf(
			`{spec: {versions: [{name: v1, schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}}]}}`, s.Schema)), "v1")
	}
	v.State = object.Object{}.Set(s.State.Node, at...).SetText(apiVersion, "apiVersion").SetText(kind, "kind").SetText("x", "metadata", "name")
	answer := patched(v.State, s.Server).SetText("uid-1", "metadata", "uid")
	v.Accepted = Examine(v, s.options()).Accept(answer)
	v.Running = patched(answer, s.Edit)
	if s.By != "" {
		v.Running = v.Running.Set(ownership(s.By, answer, v.Running, v.Type), "metadata", "managedFields")
	}
	switch {
	case s.New:
		return Views{Package: v.State, Type: v.Type}
	case s.Gone:
		v.Running = object.Object{}
	case s.Unreadable != "":
		v.Running, v.Unreadable = object.Object{}, errors.New(s.Unreadable)
	}
	if !s.Removed {
		v.Package = patched(v.State, s.Package)
	}
	return v
}

func mergePatch(target, patch *document.Node) *document.Node {
	if patch.Is(document.Null) {
		return nil
	}
	if !patch.Is(document.Map) {
		return patch
	}
	if !target.Is(document.Map) {
		target = document.NewMap()
	}
	for _, f := range patch.Fields {
		target = target.With(f.Key, mergePatch(target.Get(f.Key), f.Value))
	}
	return target
}

// ownership returns the managedFields that the server keeps for an update.
func ownership(manager string, before, after object.Object, t *schema.Type) *document.Node {
	fields := fieldpath.NewSet()
	for _, c := range manifest.Compare(before.Node, after.Node, t) {
		if field := managed.Field(c.Path, after.Node, t); len(field) < len(c.Path) {
			fields.Insert(field)
		} else if c.New != nil && !c.Order {
			managed.Insert(fields, field, c.New, manifest.TypeAt(t, c.Path))
		}
	}
	return must(managed.Encode([]managed.Entry{{Manager: manager, Operation: managed.Update, Fields: fields}}))
}

func (s story) check(t *testing.T, mode string, found Findings, want []string) {
	t.Helper()
	got, counted := s.retell(found)
	if !slices.Equal(got, want) {
		t.Errorf("%s: found\n\t%s\nwant\n\t%s", mode, strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
	if found.Summary != counted {
		t.Errorf("%s: the summary is %+v, but the findings come to %+v", mode, found.Summary, counted)
	}
}

// retell gives a line to each finding: "CLASS PATH: [PACKAGE | ]STATE | RUNNING[ by MANAGER]", with - for absent.
func (s story) retell(found Findings) (lines []string, sum Summary) {
	tell := func(class, path string, author *Author, values ...*document.Node) {
		texts := make([]string, len(values))
		for i, value := range values {
			if texts[i] = "-"; value != nil {
				texts[i] = strings.ReplaceAll(value.String(), `"`, "")
			}
		}
		line := class + " " + strings.TrimPrefix(path, s.At+".") + ": " + strings.Join(texts, " | ")
		if author != nil {
			line += " by " + author.Manager
		}
		lines = append(lines, line)
	}
	counts := map[Status]*int{Orphan: &sum.Orphan, Missing: &sum.Missing, ToCreate: &sum.ToCreate, Unknown: &sum.Unknown}
	for _, r := range found.Resources {
		if r.Status != Differs {
			lines = append(lines, strings.TrimSpace(string(r.Status)+" "+r.Reason))
			*counts[r.Status]++
		}
		for _, f := range r.Fields {
			var classes []string
			if f.ClusterDrift {
				classes, sum.ClusterDrift = append(classes, "drift"), sum.ClusterDrift+1
			}
			if f.PendingApply {
				classes, sum.PendingApply = append(classes, "pending"), sum.PendingApply+1
			}
			values := []*document.Node{f.Package, f.State, f.Running}
			if !s.Package.Exists() {
				values = values[1:]
			}
			tell(strings.Join(classes, "+"), f.Path, f.ChangedBy, values...)
		}
	}
	for _, a := range found.Additions {
		tell("added", a.Path, a.ChangedBy, a.Running)
		if sum.AddedByHand++; s.Strict {
			sum.ClusterDrift++
		}
	}
	if found.MatchesFailOn {
		lines = append(lines, "gated")
	}
	return lines, sum
}

func parse(text string) object.Object {
	return object.Object{Node: must(document.ParseYAML("test.yaml", []byte(text), document.Options{}))[0]}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
