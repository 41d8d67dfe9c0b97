package web

import (
	"net/http"
	"slices"

	"hull.dev/hull/internal/watch"
)

// frame is the data that every page has.
type frame struct {
	Title string
	// Section is the item of the navigation that the page belongs to. A page with none does not update itself.
	Section string
	// File says that the page is saved to disk, and so needs its content security policy in a meta element.
	File bool
	watch.Snapshot
}

// isFresh reports whether a cluster's findings are complete and up to date.
func isFresh(c watch.Condition) bool { return c.Complete && c.Stale == "" }

func (s server) timeline(w http.ResponseWriter, _ *http.Request) {
	p := frame{Title: "Timeline", Section: "timeline", Snapshot: s.watcher.Snapshot()}
	p.Timeline = slices.Clone(p.Timeline)
	slices.Reverse(p.Timeline)
	render(w, http.StatusOK, "timeline.html", p)
}
