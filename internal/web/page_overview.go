package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/watch"
)

type overviewPage struct {
	frame
	Filter             filter
	Rows               []row
	Unmanaged          []drift.Unmanaged
	Drifted, Unhealthy int
	Deploying          int
	// Problems counts the releases that have drifted or are unhealthy.
	Problems int
	// Fresh says that the findings of every cluster are complete and up to date.
	Fresh bool
	// Contexts is empty for a watcher of one.
	Contexts []watch.ContextDiff
}

func (s server) overview(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	p := overviewPage{
		frame:  frame{Title: "Releases", Section: "releases", Snapshot: s.watcher.Snapshot()},
		Filter: filter{query.Get("q"), query.Get("show"), query.Get("installer")},
	}
	p.Fresh = !slices.ContainsFunc(p.Clusters, func(c watch.Condition) bool { return !isFresh(c) })
	p.Contexts = s.watcher.ContextDiffs(p.Snapshot)
	for _, e := range p.Entries {
		one := rowOf(p.Snapshot, e)
		p.Drifted += int(oneIf(one.Drifted()))
		p.Unhealthy += int(oneIf(one.Unhealthy()))
		p.Deploying += int(oneIf(one.Busy))
		p.Problems += int(oneIf(one.hasProblem()))
		if p.Filter.matchesRelease(one) {
			p.Rows = append(p.Rows, one)
		}
	}
	slices.SortStableFunc(p.Rows, func(a, b row) int { return cmp.Compare(a.rank(), b.rank()) })
	p.Unmanaged = slices.DeleteFunc(p.Report.Unmanaged, func(u drift.Unmanaged) bool { return !p.Filter.matchesUnmanaged(u) })
	if p.Problems > 0 {
		p.Title = "(" + strconv.Itoa(p.Problems) + ") " + p.Title
	}
	render(w, http.StatusOK, "overview.html", p)
}

// rank orders the overview, with the worst problems first.
func (r row) rank() int {
	switch {
	case r.Drifted() && r.Unhealthy():
		return 0
	case r.Drifted():
		return 1
	case r.Unhealthy():
		return 2
	case r.Stale:
		return 3
	case r.Busy:
		return 4
	}
	return 5
}

// filter holds the query parameters that narrow the overview.
type filter struct {
	Search, Show, Installer string
}

func (f filter) matchesRelease(r row) bool {
	if f.Installer != "" && f.Installer != r.Found.ManagedBy.Name {
		return false
	}
	texts := []string{r.Context, r.Namespace + "/" + r.Name, r.Package.Name, r.Installer()}
	for _, finding := range r.Found.Flat() {
		texts = append(texts, finding.String(), finding.Path, cmp.Or(finding.ChangedBy, &drift.Author{}).Name())
	}
	return f.matchesShow(r) && f.matchesSearch(texts...)
}

// matchesUnmanaged fails for any choice of Show or Installer, because those describe releases.
func (f filter) matchesUnmanaged(u drift.Unmanaged) bool {
	if f.Show != "" || f.Installer != "" {
		return false
	}
	return f.matchesSearch(u.Context, u.Namespace, u.String(), u.Maker().Name())
}

func (f filter) matchesShow(r row) bool {
	switch f.Show {
	case "problems":
		return r.hasProblem() || r.Stale
	case "drift":
		return r.Drifted()
	case "unhealthy":
		return r.Unhealthy()
	case "accepted":
		return r.Found.Summary.Accepted > 0
	}
	return f.Show == ""
}

// matchesSearch reports whether each word of the search is in one of the texts, ignoring case.
func (f filter) matchesSearch(texts ...string) bool {
	all := strings.ToLower(strings.Join(texts, " "))
	for word := range strings.FieldsSeq(strings.ToLower(f.Search)) {
		if !strings.Contains(all, word) {
			return false
		}
	}
	return true
}
