package risk

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
)

func crdVersion(name string, storage bool, spec string) string {
	return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}}", name, storage, spec)
}

func crdOf(group string, versions ...string) string {
	return manifestOf("apiextensions.k8s.io/v1 CustomResourceDefinition widgets."+group,
		"spec: {group: "+group+", scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: ["+strings.Join(versions, ", ")+"]}")
}

func with(properties string) string { return "{type: object, properties: {" + properties + "}}" }

const (
	freeForm = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
	widgets  = "CustomResourceDefinition/widgets.example.com "
)

func TestCRDWithoutACluster(t *testing.T) {
	crd := func(spec string) list { return list{crdOf("example.com", crdVersion("v1", true, spec))} }
	drops := func(what string) list {
		return list{"? " + widgets + "drops " + what + ", and only a cluster can tell which objects that affects."}
	}
	a := with("a: {type: string}")
	checkUpgrades(t, CRDData, map[string]upgrade{
		"a field goes":       {crd(a), crd(with("")), drops("the field spec.a")},
		"from a list":        {crd("{type: array, items: " + a + "}"), crd("{type: array, items: " + with("") + "}"), drops("the field spec[].a")},
		"no longer any key":  {crd(freeForm), crd(a), drops("the field spec.*")},
		"a version goes":     {crd(a), list{crdOf("example.com", crdVersion("v2", true, a))}, drops("the version v1")},
		"a field comes":      {crd(with("")), crd(a), nil},
		"now any key":        {crd(a), crd(freeForm), nil},
		"reworded, stricter": {crd(a), crd(with("a: {type: string, description: A, maxLength: 1}")), nil},
		"new":                {nil, crd(a), nil},
	})
}

func TestCRDVersions(t *testing.T) {
	a, none := with("a: {type: string}"), with("")
	plain := func(versions ...string) object.Object { return objectsIn(t, crdOf("example.com", versions...))[0] }
	converted := func(versions ...string) object.Object {
		return plain(versions...).SetText("Webhook", "spec", "conversion", "strategy")
	}
	for name, c := range map[string]struct {
		old, new object.Object
		objects  int
		err      error
		want     list
	}{
		"many objects": {plain(crdVersion("v1", true, a)), plain(crdVersion("v1", true, none)), 8, nil,
			list{widgets + "would prune spec.a from the Widgets w0, w1, w2, w3, w4 and 3 more."}},
		"the storage moves": {plain(crdVersion("v1", true, a)), plain(crdVersion("v1", false, a), crdVersion("v2", true, none)), 1, nil,
			list{widgets + "would prune spec.a from the Widget w0."}},
		"a webhook moves it": {plain(crdVersion("v1", true, a)), converted(crdVersion("v1", false, a), crdVersion("v2", true, none)), 1, nil, nil},
		"behind a webhook": {
			converted(crdVersion("v1", true, a), crdVersion("v2", false, a)), converted(crdVersion("v1", true, a), crdVersion("v2", false, none)), 1, nil,
			list{"? " + widgets + "has a narrower schema for v2, and its objects were not checked: a webhook converts them from v1."}},
		"behind a webhook, with no object": {
			converted(crdVersion("v1", true, a), crdVersion("v2", false, a)), converted(crdVersion("v1", true, a), crdVersion("v2", false, none)), 0, nil, nil},
		"no list": {plain(crdVersion("v1", true, a)), plain(crdVersion("v1", true, none)), 0, errors.New("forbidden"),
			list{"? " + widgets + "has a narrower schema for v1, and its objects were not checked: forbidden."}},
		"no list is needed":  {plain(crdVersion("v1", true, none)), plain(crdVersion("v1", true, a)), 0, errors.New("forbidden"), nil},
		"it was the default": {plain(crdVersion("v1", true, with("a: {type: string, default: x}"))), plain(crdVersion("v1", true, none)), 1, nil, nil},
		"invalid before": {
			plain(crdVersion("v1", true, with("a: {type: string, minLength: 2}"))), plain(crdVersion("v1", true, with("a: {type: string, minLength: 3}"))), 1, nil, nil},
	} {
		lister := func(_ object.Object, version string, see func(object.Object)) error {
			for i := range c.objects {
				see(objectsIn(t, manifestOf(fmt.Sprintf("example.com/%s Widget w%d", version, i), "spec: {a: x}"))[0])
			}
			return c.err
		}
		report := Situation{Changes: []Change{{Old: c.old, New: c.new}}}.CRDData(lister)
		if got := messagesOf(report, CRDData); !slices.Equal(got, c.want) {
			t.Errorf("%s:\ngot  %q\nwant %q", name, got, c.want)
		}
	}
}
