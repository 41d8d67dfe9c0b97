package inspect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// count returns how many requests since the last reset have a path with that ending, and a label selector with that start.
func (s *site) count(path, selector string) (n int) {
	for _, r := range s.proxy.Requests() {
		if strings.HasSuffix(r.Path, path) && strings.HasPrefix(r.Query.Get("labelSelector"), selector) {
			n++
		}
	}
	return n
}

// It reads the whole cluster, so no test of this package is parallel.
func TestSeveralBatchesFindWhatOneDoes(t *testing.T) {
	s := newSite(t)
	var namespaces []string
	for range kube.FewNamespaces + 1 {
		namespace := s.cluster.Namespace(t)
		namespaces = append(namespaces, namespace)
		for i, tool := range []object.Tool{object.Hull, object.Helm, object.Hull} {
			s.install(object.Owner{Tool: tool, Namespace: namespace, Name: fmt.Sprint("app-", i)}, "")
		}
		s.edit(object.Owner{Namespace: namespace, Name: "app-0"})
		s.edit(object.Owner{Namespace: namespace, Name: "app-1"})
	}
	// One release has lost its ConfigMap, and another the content of its record.
	_, err := s.client.Delete(t.Context(), kube.ConfigMaps.Ref(namespaces[0], "app-2").Object(), nil)
	s.must(err)
	blobs, err := s.client.Names(t.Context(), kube.Secrets, kube.Query{Namespace: namespaces[1], Labels: "hull.dev/record=blob,hull.dev/release=app-2"})
	s.must(err)
	_, err = s.client.Delete(t.Context(), blobs[0], nil)
	s.must(err)

	compare := func(limits batchLimits) string {
		s.proxy.Reset()
		s.inspector.batch = limits
		report, err := s.inspector.DriftAll(t.Context(), Scope{}, drift.Options{})
		if corrupt, ok := errors.AsType[*release.CorruptError](err); !ok || corrupt.Namespace != namespaces[1] {
			t.Fatalf("%+v: got error %v, want one about the lost content", limits, err)
		}
		ours := slices.DeleteFunc(slices.Clone(report.Releases), func(r drift.Release) bool { return !slices.Contains(namespaces, r.Namespace) })
		if summary := drift.NewReport(ours...).Summary; len(ours) != 11 || summary.ClusterDrift != 8 || summary.Missing != 1 {
			t.Errorf("%+v: found %+v in %d releases", limits, summary, len(ours))
		}
		text, err := json.Marshal(report)
		s.must(err)
		return string(text)
	}
	listsOfObjects := func() int { return s.count("/v1/configmaps", object.Hull.Selector()) }
	listsOfBlobs := func() int { return s.count("/secrets", "hull.dev/blob in") }

	whole := compare(batchLimits{})
	inOneBatch := listsOfBlobs()
	if listsOfObjects() == 0 || s.count("/configmaps/app-0", "") > 0 {
		t.Errorf("one batch must list the ConfigMaps of the whole cluster, and sent %v", s.proxy.Requests())
	}
	for _, limits := range []batchLimits{{records: 1, memory: 1}, {records: 5, memory: 4 << 10}} {
		if got := compare(limits); got != whole {
			t.Errorf("%+v: the report is\n%s\nand that of one batch\n%s", limits, got, whole)
		}
		if listsOfObjects() > 0 || listsOfBlobs() <= inOneBatch {
			t.Errorf("%+v: several batches must read namespace by namespace, and sent %v", limits, s.proxy.Requests())
		}
	}
}

func TestDriftAmongReadsOnlyWhatIsWantedAndFits(t *testing.T) {
	s := newSite(t)
	namespace := s.cluster.Namespace(t)
	for name, notes := range map[string]string{"edited": "", "ignored": "", "unwanted": "", "huge": strings.Repeat("x", 9<<20)} {
		owner := object.Owner{Tool: object.Hull, Namespace: namespace, Name: name}
		s.install(owner, notes)
		s.edit(owner)
	}
	s.install(object.Owner{Tool: object.Helm, Namespace: namespace, Name: "helms"}, "")
	ignore, err := drift.ParseSelectors("data.level")
	s.must(err)

	wanted := map[string]drift.Options{"edited": {}, "ignored": {Ignore: ignore}, "huge": {}, "helms": {}, "absent": {}}
	found, err := s.inspector.DriftAmong(t.Context(), namespace, wanted)
	s.must(err)
	var got []string
	for _, r := range found {
		got = append(got, fmt.Sprint(r.Name, " ", r.Summary.ClusterDrift))
	}
	if want := []string{"edited 1", "ignored 0"}; !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
	if lists := s.count("/secrets", ""); lists != 2 {
		t.Errorf("it listed Secrets %d times, want once for the heads and once for the blobs", lists)
	}
}
