package inspect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift/pods"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/sys/parallel"
)

// PodLists caches the pods of each namespace for one command in one cluster, so
// that none is listed twice. It keeps only a [pods.Pod] of each. Its zero value is ready.
type PodLists struct {
	// first is the first request for pods, which alone may list the whole cluster.
	first sync.Once
	// cluster has the result of that list, by namespace, or is nil.
	cluster     map[string]podList
	byNamespace parallel.Memo[string, podList]
}

// podList is the pods of one namespace, by their workloads.
type podList struct {
	byWorkload map[object.ID][]pods.Pod
	// unlisted says why they are not known, or is empty.
	unlisted string
}

// load lists the namespaces that have a workload among some objects, unless they are cached.
func (l *PodLists) load(ctx context.Context, client *kube.Client, objects []object.Ref, mayListCluster bool) error {
	namespaces := map[string]bool{}
	for _, ref := range objects {
		if pods.IsWorkload(ref.ID()) && ref.Namespace != "" {
			namespaces[ref.Namespace] = true
		}
	}
	if len(namespaces) == 0 {
		return nil
	}
	l.first.Do(func() {
		if mayListCluster && len(namespaces) > kube.FewNamespaces {
			l.cluster, _ = listPods(ctx, client, "") // The user may still have the right in each namespace.
		}
	})
	return parallel.Each(slices.Collect(maps.Keys(namespaces)), func(_ int, namespace string) error {
		_, err := l.in(ctx, client, namespace)
		return err
	})
}

// in returns a namespace's pods. Its error is one that fails every request alike.
func (l *PodLists) in(ctx context.Context, client *kube.Client, namespace string) (podList, error) {
	l.first.Do(func() {})
	if l.cluster != nil {
		return l.cluster[namespace], nil
	}
	list, err := l.byNamespace.Get(namespace, func() (podList, error) {
		lists, err := listPods(ctx, client, namespace)
		_, confined := errors.AsType[*kube.OutsideError](err)
		switch {
		case err == nil:
			return lists[namespace], nil
		case confined, kube.Fatal(err): // These say nothing of the namespace, and so are not cached.
			return podList{}, err
		case apierrors.IsForbidden(err):
			return podList{unlisted: "you may not list them"}, nil
		}
		return podList{unlisted: err.Error()}, nil
	})
	if outside, confined := errors.AsType[*kube.OutsideError](err); confined {
		return podList{unlisted: "they are outside namespace " + outside.Namespace}, nil
	}
	return list, err
}

// Pods returns all of a namespace's pods that have a workload. Known is false if they cannot be listed.
func (l *PodLists) Pods(ctx context.Context, client *kube.Client, namespace string) (all []pods.Pod, known bool) {
	list, err := l.in(ctx, client, namespace)
	return slices.Concat(slices.Collect(maps.Values(list.byWorkload))...), err == nil && list.unlisted == ""
}

// listPods lists a namespace, or the cluster for "".
func listPods(ctx context.Context, client *kube.Client, namespace string) (map[string]podList, error) {
	found := map[object.Ref]pods.Pod{}
	query := kube.Query{Namespace: namespace, Fields: "status.phase!=Succeeded,status.phase!=Failed"}
	err := client.Each(ctx, kube.Pods, query, func(o object.Object) {
		if p, counts := pods.Of(o); counts {
			found[p.Ref()] = p
		}
	})
	if err != nil {
		return nil, err
	}
	lists := map[string]podList{}
	for _, p := range slices.SortedFunc(maps.Values(found), func(a, b pods.Pod) int { return cmp.Compare(a.Name, b.Name) }) {
		namespace := p.Workload.Namespace
		if lists[namespace].byWorkload == nil {
			lists[namespace] = podList{byWorkload: map[object.ID][]pods.Pod{}}
		}
		lists[namespace].byWorkload[p.Workload] = append(lists[namespace].byWorkload[p.Workload], p)
	}
	return lists, nil
}
