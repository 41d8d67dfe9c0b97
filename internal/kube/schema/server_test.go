package schema

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/sandbox"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Main(m)) }

func readObjects(t *testing.T, file string) []object.Object {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil {
		t.Fatal(err)
	}
	documents, err := document.ParseYAML(file, data, document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var objects []object.Object
	for _, n := range documents {
		objects = append(objects, object.Object{Node: n})
	}
	return objects
}

func kubectl(t *testing.T, input []byte, args ...string) []byte {
	t.Helper()
	cluster := sandbox.Shared(t)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(cluster.Bin, "kubectl"), args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = cluster.Env(), bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", args, err, &stderr)
	}
	return out
}

// create returns the server's answers, without status and the metadata that every object gets.
func create(t *testing.T, objects ...object.Object) []*document.Node {
	t.Helper()
	var input []byte
	for _, o := range objects {
		input = append(input, o.JSON()...)
	}
	out := kubectl(t, input, "create", "-f", "-", "-o", "json", "-n", sandbox.Shared(t).Namespace(t))
	answers, err := document.ParseJSON("answer", out, document.Options{})
	if err != nil || len(answers) != len(objects) {
		t.Fatalf("%d answers for %d objects: %v", len(answers), len(objects), err)
	}
	for i, answer := range answers {
		for _, key := range []string{"namespace", "uid", "resourceVersion", "generation", "creationTimestamp"} {
			answer = answer.WithAt([]string{"metadata", key}, nil)
		}
		answers[i] = answer.With("status", nil)
	}
	return answers
}

// needTableVersion skips on a Kubernetes that has other kinds and fields than the table.
func needTableVersion(t *testing.T) {
	t.Helper()
	version := mustParse(string(kubectl(t, nil, "get", "--raw", "/version")))
	if minor := version.GetText("minor"); !strings.Contains(kindTable, "Kubernetes 1."+minor+".") {
		t.Skipf("the table is not of Kubernetes 1.%s", minor)
	}
}

// chosen are the fields for which the cluster may pick any value, beside the Assigned ones.
var chosen = []string{"ipFamilies", "selector", "labels", "annotations"}

// checkAnswer demands that the schema explains each difference between what was sent and the answer.
func checkAnswer(t *testing.T, path string, typ *Type, sent, answer *document.Node) {
	t.Helper()
	for i, item := range sent.Elements() {
		checkAnswer(t, fmt.Sprint(path, ".", i), typ.Item(), item, answer.At(i))
	}
	for _, f := range sent.Entries() {
		field, kept := typ.Field(f.Key), answer.Get(f.Key)
		if f.Value.IsZero() && f.Value.Kind != document.Null && (kept == nil || !kept.IsZero() && kept.IsScalar()) && !field.DropsZero() {
			t.Errorf("%s.%s: the server dropped %s, but not DropsZero", path, f.Key, f.Value)
		}
		if kept != nil {
			checkAnswer(t, path+"."+f.Key, field, f.Value, kept)
		}
	}
	for _, f := range answer.Entries() {
		if was := sent.Get(f.Key); was != nil && (!was.IsScalar() || document.Equal(was, f.Value)) {
			continue
		}
		if !typ.IsDefault(f.Key, answer) {
			t.Errorf("%s.%s: the server filled in %s, but not IsDefault", path, f.Key, f.Value)
		}
		if typ.Field(f.Key).Assigned() || slices.Contains(chosen, f.Key) {
			continue
		}
		for _, other := range variations(f.Value) {
			if typ.IsDefault(f.Key, answer.With(f.Key, other)) && !isFree(path, f.Key) {
				t.Errorf("%s.%s: the default is %s, but %s IsDefault too", path, f.Key, f.Value, other)
			}
		}
	}
}

// isFree names the values of which the cluster picks a part.
func isFree(path, key string) bool {
	return strings.HasPrefix(path, "Job/") && key == "metadata" ||
		strings.HasPrefix(path, "Pod/") && slices.Contains([]string{"volumes", "volumeMounts", "tolerations"}, key)
}

// variations returns n with one thing changed, in every way.
func variations(n *document.Node) []*document.Node {
	switch n.Kind {
	case document.Bool:
		return []*document.Node{document.NewBool(!n.IsTrue())}
	case document.Number:
		return []*document.Node{document.NewInt(77)}
	case document.List:
		all := []*document.Node{document.NewList(append(slices.Clone(n.Items), document.NewString("more"))...)}
		for i, item := range n.Items {
			for _, other := range variations(item) {
				all = append(all, document.NewList(slices.Replace(slices.Clone(n.Items), i, i+1, other)...))
			}
		}
		return all
	case document.Map:
		all := []*document.Node{n.With("more", document.NewString("more"))}
		for _, f := range n.Fields {
			for _, other := range variations(f.Value) {
				all = append(all, n.With(f.Key, other))
			}
		}
		return all
	}
	return []*document.Node{document.NewString("other")}
}

func TestDefaultsAreTheServers(t *testing.T) {
	needTableVersion(t)
	objects := readObjects(t, "minimal.yaml")
	for i, answer := range create(t, objects...) {
		o := objects[i]
		checkAnswer(t, o.ID().String(), Builtin(o.APIVersion(), o.Kind()), o.Node, answer)
	}
}

func TestCustomKindFromTheServer(t *testing.T) {
	objects := readObjects(t, "gear.yaml")
	crd, gear := objects[0], objects[1]
	checkAnswer(t, "CRD", Builtin(crd.APIVersion(), crd.Kind()), crd.Node, create(t, crd)[0])
	for !bytes.Contains(kubectl(t, nil, "get", "--raw", "/openapi/v3"), []byte("apis/example.org/v1")) {
		t.Log("waiting for the CRD to be published")
	}
	published := served(t, "example.org/v1").Type("example.org/v1", "Gear")
	checkSame(t, "Gear", FromCRD(crd, "v1"), published, 0)
	checkAnswer(t, "Gear", published, gear.Node, create(t, gear)[0])
}

func TestTableIsTheServers(t *testing.T) {
	needTableVersion(t)
	documents := map[string]*Document{}
	for _, api := range BuiltinAPIs() {
		slash := strings.LastIndex(api, "/")
		apiVersion, kind := api[:max(slash, 0)], api[slash+1:]
		if typ := Builtin(apiVersion, kind); typ != nil {
			checkSame(t, api, typ, documents[apiVersion].Type(apiVersion, kind), 0)
		} else {
			documents[api] = served(t, api)
		}
	}
}

func served(t *testing.T, apiVersion string) *Document {
	t.Helper()
	path := "/openapi/v3/apis/" + apiVersion
	if apiVersion == "v1" {
		path = "/openapi/v3/api/v1"
	}
	d, err := FromOpenAPI(kubectl(t, nil, "get", "--raw", path))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// checkSame compares two types, and follows a recursive one for two turns.
func checkSame(t *testing.T, path string, a, b *Type, turns int) {
	t.Helper()
	if describe(a) != describe(b) {
		t.Errorf("%s: %q here, %q on the server", path, describe(a), describe(b))
		return
	}
	if a == nil || a == untyped || turns == 2 {
		return
	}
	if a.source.definition == propsDefinition {
		turns++
	}
	a.expanded.Do(a.expand)
	b.expanded.Do(b.expand)
	checkSame(t, path+".*", a.element, b.element, turns)
	for _, fields := range []map[string]*Type{a.fields, b.fields} {
		for key := range fields {
			if a.fields[key] == nil || b.fields[key] == nil {
				t.Errorf("%s.%s is on one side only", path, key)
			}
		}
	}
	for key, field := range a.fields {
		checkSame(t, path+"."+key, field, b.fields[key], turns)
		if !reflect.DeepEqual(a.Rivals(key), b.Rivals(key)) {
			t.Errorf("%s.%s: rivals %v here, %v on the server", path, key, a.Rivals(key), b.Rivals(key))
		}
	}
}
