// Package pods finds what is wrong with a workload's pods while the workload itself looks right. It makes no requests.
//
//   - A pod was edited: someone set its image, or added an ephemeral container (edits.go).
//   - A container holds an older value of a ConfigMap or a Secret, since it read that when it started (uses.go).
//     No API shows a process's values, so they are inferred from when it started (stale.go), from the revisions
//     (revisions.go), and from the notes that hull makes when it writes over an edit (overwrites.go).
//
// Where the evidence does not decide, nothing is reported.
package pods

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

var replicaSet = object.GroupKind{Group: "apps", Kind: "ReplicaSet"}

// Pod is the little that a comparison needs of a pod. It shares no memory with the list that it was read from.
type Pod struct {
	Name string
	// Workload is what keeps the pod running.
	Workload object.ID
	// Version is the resourceVersion.
	Version string
	// Edits is nil unless someone has written to the pod's containers.
	Edits *Edits

	// replicaSet is the name of the ReplicaSet between a Deployment and the pod.
	replicaSet string
	// template is the hash of the template that the pod was made from.
	template         string
	created, written time.Time
	containers       []container
}

// container is one that keeps running: an ordinary one, or a sidecar.
type container struct {
	// started is zero unless it is running.
	started time.Time
	uses    []use
	// variables are those that env sets, and that envFrom therefore does not.
	variables []string
}

// IsWorkload reports whether an object is of a kind whose pods are checked.
func IsWorkload(id object.ID) bool {
	kinds := []object.GroupKind{object.Deployment, object.StatefulSet, object.DaemonSet, replicaSet, object.Job}
	return slices.Contains(kinds, id.GroupKind)
}

// WorkloadOf returns the workload of a pod, by its owner references. It needs only the metadata.
func WorkloadOf(pod object.Object) (id object.ID, found bool) {
	owner := controllerOf(pod)
	ref := object.Ref{
		APIVersion: strings.Clone(owner.GetText("apiVersion")), Kind: strings.Clone(owner.GetText("kind")),
		Namespace: strings.Clone(pod.Namespace()), Name: strings.Clone(owner.GetText("name")),
	}
	id = ref.ID()
	// A Deployment names each of its ReplicaSets after itself and the hash of the template.
	if name, hashed := strings.CutSuffix(id.Name, "-"+pod.Label("pod-template-hash")); hashed && id.GroupKind == replicaSet {
		id.GroupKind, id.Name = object.Deployment, name
	}
	return id, IsWorkload(id)
}

func controllerOf(pod object.Object) *document.Node {
	for _, owner := range pod.Get("metadata", "ownerReferences").Elements() {
		if owner.Get("controller").IsTrue() {
			return owner
		}
	}
	return nil
}

// Of reads a pod. One that has no workload, is terminating or has finished does not count.
func Of(o object.Object) (p Pod, counts bool) {
	workload, found := WorkloadOf(o)
	finished := slices.Contains([]string{"Succeeded", "Failed"}, o.GetText("status", "phase"))
	over := finished || o.Terminating()
	if !found || over {
		return Pod{}, false
	}
	p = Pod{
		Name: strings.Clone(o.Name()), Workload: workload, Version: strings.Clone(o.ResourceVersion()), Edits: editsOf(o),
		template: strings.Clone(o.Label("pod-template-hash") + o.Label("controller-revision-hash")),
		created:  parseTime(o.Created()), written: lastWrite(o),
	}
	if workload.GroupKind == object.Deployment {
		p.replicaSet = strings.Clone(controllerOf(o).GetText("name"))
	}
	for _, spec := range o.Get("spec", "initContainers").Elements() {
		if isSidecar := spec.GetText("restartPolicy") == "Always"; isSidecar {
			p.addContainer(o, spec, o.Get("status", "initContainerStatuses"))
		}
	}
	for _, spec := range o.Get("spec", "containers").Elements() {
		p.addContainer(o, spec, o.Get("status", "containerStatuses"))
	}
	return p, true
}

// addContainer leaves out a container that reads no ConfigMap or Secret when it starts.
func (p *Pod) addContainer(pod object.Object, spec, statuses *document.Node) {
	var c container
	c.uses, c.variables = usesOf(pod, spec)
	if len(c.uses) == 0 {
		return
	}
	c.started = parseTime(named(statuses, spec.GetText("name")).GetText("state", "running", "startedAt"))
	// That time is by the node's clock, which may be behind the server's.
	if c.running() && c.started.Before(p.created) {
		c.started = p.created
	}
	p.containers = append(p.containers, c)
}

func (c container) running() bool { return !c.started.IsZero() }

// Ref names the pod.
func (p Pod) Ref() object.Ref {
	return object.Ref{APIVersion: "v1", Kind: object.Pod.Kind, Namespace: p.Workload.Namespace, Name: p.Name}
}

// startedBefore reports whether a running container of the pod is known to have started before a moment.
func (p Pod) startedBefore(c container, m release.Moment) bool {
	if c.started.Equal(m.Time) {
		return isOlder(p.Version, m.Version) // The pod's status already had the start.
	}
	return c.started.Before(m.Time)
}

// startedAfter reports whether a running container of the pod is known to have started after a moment.
// Within the same second, that takes a pod which is new, and was written after it.
func (p Pod) startedAfter(c container, m release.Moment) bool {
	if c.started.Equal(m.Time) {
		return p.created.Equal(m.Time) && isOlder(m.Version, p.Version)
	}
	return c.started.After(m.Time)
}

// isOlder compares two resourceVersions. Those of different kinds are comparable as long as one etcd
// stores both, which is so for pods, ConfigMaps and Secrets unless an administrator has split them.
func isOlder(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

// lastWrite returns the latest time in an object's managedFields, or zero.
func lastWrite(o object.Object) time.Time { return parseTime(o.LastWrite()) }

// parseTime returns zero for a time that is absent.
func parseTime(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339, text)
	return parsed
}

// named returns the item of a list that has a name, or nil.
func named(list *document.Node, name string) *document.Node {
	for _, item := range list.Elements() {
		if item.GetText("name") == name {
			return item
		}
	}
	return nil
}
