package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/watch"
)

type releasePage struct {
	frame
	Key watch.Key
	// Row is nil if the watcher knows no such release.
	Row       *row
	Revisions []release.Revision
	From, To  int
	Changes   []card
	// HistoryError says why the history or the changes are missing.
	HistoryError error
}

// Found returns the release's findings with its context, which their anchors need.
func (p releasePage) Found() drift.Release {
	found := p.Row.Found
	found.Context = p.Key.Context
	return found
}

func (s server) release(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	p := releasePage{
		Key: watch.Key{Context: query.Get("context"), Namespace: query.Get("namespace"), Name: query.Get("name"), Tool: query.Get("by")},
	}
	p.frame = frame{Title: p.Key.Name, Section: "releases", Snapshot: s.watcher.Snapshot()}
	i := slices.IndexFunc(p.Entries, func(e *watch.Entry) bool { return e.Key == p.Key })
	if i < 0 {
		render(w, http.StatusNotFound, "release.html", p)
		return
	}
	p.Row = new(rowOf(p.Snapshot, p.Entries[i]))
	if p.Row.Stale {
		p.HistoryError = errors.New("the cluster is stale")
	} else {
		p.Revisions, p.HistoryError = s.watcher.History(r.Context(), p.Row.Entry)
	}
	p.From, _ = strconv.Atoi(query.Get("from")) // Anything but a number asks for no comparison.
	p.To, _ = strconv.Atoi(query.Get("to"))
	wantsComparison := p.From > 0 && p.To > 0
	if wantsComparison && len(p.Revisions) > 0 {
		var changes []drift.Finding
		changes, p.HistoryError = s.watcher.Between(r.Context(), p.Row.Entry, p.From, p.To)
		p.Changes = changeCards(changes)
	}
	render(w, http.StatusOK, "release.html", p)
}

// linkTo returns the address of a release's page.
func linkTo(key watch.Key) string {
	query := url.Values{}
	for name, value := range map[string]string{"context": key.Context, "namespace": key.Namespace, "name": key.Name, "by": key.Tool} {
		if value != "" {
			query.Set(name, value)
		}
	}
	return "/release?" + query.Encode()
}
