package drift

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
)

// Window is when an installer wrote the deployed revision, by the server's clock. The zero Window is unknown.
type Window struct {
	// After is when the last failed revision before it ended, and Until when this one did, in RFC 3339.
	After, Until string
	// Overtaken says that another revision has begun since.
	Overtaken bool
	// Revision is its number, and Version the resourceVersion of its record.
	Revision int
	Version  string
}

// Always is the Window of an installer that writes an object and its state in one request.
var Always = Window{Until: "9999"}

// madeByServer stands in for an accepted form where none is on record.
//
// Whoever changes or removes a field takes it from its owner. The server and
// its admission webhooks do not, since they act after owners are noted. So a
// difference in a field that the installer still owns is theirs, unless the
// installer itself has written something other than the deployed revision.
func (e *Examination) madeByServer(c diff.Change) bool {
	if e.Accepted.Exists() || c.Order {
		return false
	}
	field := e.fieldInState(c.Path)
	absent := c.New == nil && len(field) == len(c.Path)
	wanted := fieldpath.NewSet(field)
	if absent { // Even the installer's own write gives up a field that it removes.
		managed.Insert(wanted, field, c.Old, manifest.TypeAt(e.Type, c.Path))
	}
	return slices.ContainsFunc(e.entries(), func(entry managed.Entry) bool {
		owns := entry.APIVersion == e.state.APIVersion() && wanted.Leaves().Difference(entry.Fields).Empty()
		return owns && entry.IsBy(e.options.Tool) && (absent || !e.Assumed && e.wroteDeployed(entry))
	})
}

// fieldInState returns the server's name for a field of the state, or for the atomic value that holds it.
func (e *Examination) fieldInState(path diff.Path) fieldpath.Path {
	inState := slices.Clone(path)
	for i := range inState {
		inState[i].New = inState[i].Old
	}
	return managed.Field(inState, e.state.Node, e.Type)
}

// wroteDeployed reports whether an entry's last write was the deployed revision, or an earlier one that succeeded.
func (e *Examination) wroteDeployed(entry managed.Entry) bool {
	w := e.options.Deployed
	switch {
	case entry.Time <= w.After || entry.Time > w.Until:
		return false
	case entry.Manager == object.Kubectl.Name: // Before 1.19, kubectl had this one name for applies and edits.
		return false
	case entry.Time < w.Until:
		return true
	case w.Overtaken:
		return false
	}
	// Times are whole seconds. Within the last one, a write that nobody else accounts for was a further one of the installer's.
	generation := e.Running.Number("metadata", "generation")
	order, _ := resourceversion.CompareResourceVersion(e.Running.ResourceVersion(), w.Version)
	writtenAgain := generation > int64(w.Revision) || generation == 0 && order > 0
	return !writtenAgain || slices.ContainsFunc(e.entries(), func(other managed.Entry) bool {
		return !other.SameWriter(entry) && (generation == 0 || other.Subresource != "status")
	})
}

// aksTerms are what AKS adds to the namespaceSelector of every webhook, and puts back when they are removed.
// See https://github.com/Azure/AKS/issues/1771.
var aksTerms = []*document.Node{notIn("kubernetes.azure.com/managedby", "aks"), notIn("control-plane", "true")}

func notIn(key, value string) *document.Node {
	return document.NewMap().With("key", document.NewString(key)).With("operator", document.NewString("NotIn")).
		With("values", document.NewList(document.NewString(value)))
}

// withoutPlatformTerms returns the running object without the aksTerms that its state lacks.
func (e *Examination) withoutPlatformTerms() object.Object {
	webhooks := e.running.Get("webhooks").Elements()
	if len(webhooks) == 0 || e.running.ID().Group != "admissionregistration.k8s.io" {
		return e.running
	}
	has := func(terms []*document.Node, term *document.Node) bool {
		return slices.ContainsFunc(terms, func(other *document.Node) bool { return document.Equal(other, term) })
	}
	at := []string{"namespaceSelector", "matchExpressions"}
	own := map[string][]*document.Node{}
	for _, webhook := range e.state.Get("webhooks").Elements() {
		own[webhook.GetText("name")] = webhook.Get(at...).Elements()
	}
	webhooks = slices.Clone(webhooks)
	for i, webhook := range webhooks {
		terms := webhook.Get(at...).Elements()
		if !has(terms, aksTerms[0]) && !slices.Contains(managed.Managers(e.running), "admissionsenforcer") {
			continue
		}
		terms = slices.DeleteFunc(slices.Clone(terms), func(term *document.Node) bool {
			return has(aksTerms, term) && !has(own[webhook.GetText("name")], term)
		})
		if webhooks[i] = webhook.WithAt(at, nil); len(terms) > 0 {
			webhooks[i] = webhook.WithAt(at, document.NewList(terms...))
		}
	}
	return e.running.Set(document.NewList(webhooks...), "webhooks")
}
