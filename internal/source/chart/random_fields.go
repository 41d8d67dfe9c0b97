package chart

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// versions holds one field as it is in the render, the two samples, the record and the two probes.
// Any but now may be nil.
type versions struct {
	now, a, b, recorded *document.Node
	probeNow, probeThen *document.Node
}

// choose returns the rendered value, with the recorded one wherever the two
// differ only by a random value, or by the version of Helm that rendered them.
func (v versions) choose() *document.Node {
	switch {
	case v.recorded == nil || document.Equal(v.now, v.recorded):
		return v.now
	case v.now.Kind == document.Map:
		return v.chooseFields()
	case v.now.Kind == document.List:
		return v.chooseItems()
	case sameButForTrailingSpace(v.now.Text, v.recorded.Text):
		return v.recorded
	case !v.inputChanged() && v.differsOnlyByRandom():
		return v.recorded
	}
	return v.now
}

func (v versions) chooseFields() *document.Node {
	fields := slices.Clone(v.now.Fields)
	for i, f := range fields {
		fields[i].Value = v.child(f.Value, func(n *document.Node) *document.Node { return n.Get(f.Key) }).choose()
	}
	// Helm 3 renders a null among a chart's default values, and Helm 4 leaves it out.
	// See cleanNilValues in https://github.com/helm/helm/blob/v4.3.2/pkg/chart/common/util/coalesce.go.
	for _, f := range v.recorded.Fields {
		if f.Value.Is(document.Null) && v.now.Get(f.Key) == nil {
			fields = append(fields, f)
		}
	}
	return v.now.WithFields(fields)
}

func (v versions) chooseItems() *document.Node {
	items := slices.Clone(v.now.Items)
	for i, item := range items {
		items[i] = v.child(item, func(n *document.Node) *document.Node { return v.matchingItem(n, i) }).choose()
	}
	return v.now.WithItems(items)
}

// child returns the versions of a field or an item. step finds it in each of the other versions.
func (v versions) child(now *document.Node, step func(*document.Node) *document.Node) versions {
	return versions{now, step(v.a), step(v.b), step(v.recorded), step(v.probeNow), step(v.probeThen)}
}

// matchingItem finds the render's item i in another version of the list:
// by its name or, if the two lists are equally long, by its position.
func (v versions) matchingItem(list *document.Node, i int) *document.Node {
	if name := v.now.Items[i].GetText("name"); name != "" {
		for _, item := range list.Elements() {
			if item.GetText("name") == name {
				return item
			}
		}
	}
	if len(list.Elements()) == len(v.now.Items) {
		return list.Items[i]
	}
	return nil
}

// inputChanged reports whether the probes differ. They have no random values, so only a changed input can cause that.
func (v versions) inputChanged() bool {
	if v.probeNow == nil || v.probeThen == nil {
		return false
	}
	return !document.Equal(v.probeNow, v.probeThen) && !sameButForTrailingSpace(v.probeNow.Text, v.probeThen.Text)
}

// differsOnlyByRandom reports whether a scalar has a random part, and agrees with the record in all the rest.
func (v versions) differsOnlyByRandom() bool {
	if !v.recorded.IsScalar() || document.Equal(v.a, v.b) {
		return false
	}
	return sameButForRandom(decodedText(v.now), decodedText(v.a), decodedText(v.b), decodedText(v.recorded))
}

// sameButForTrailingSpace is for a block scalar at the end of a document. Helm 3.19, 4.2 and 4.3 each trim that differently.
// See https://github.com/helm/helm/pull/31952 and https://github.com/helm/helm/pull/32327.
func sameButForTrailingSpace(a, b string) bool {
	if !strings.HasSuffix(a, "\n") || !strings.HasSuffix(b, "\n") {
		return false
	}
	return strings.TrimRight(a, " \t\n") == strings.TrimRight(b, " \t\n")
}
