package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/watch"
)

// frame is what every page has.
type frame struct {
	Title string
	// Section is the item of the navigation that the page belongs to. A page with none is not live.
	Section string
	// File says that the page stands alone, and so brings its own content security policy.
	File bool
	watch.Snapshot
}

// row is a release as a page shows it.
type row struct {
	*watch.Entry
	Stale  bool
	Ailing []ready.Health
	Counts []count
}

type count struct {
	Class drift.Class
	N     int
}

func rowOf(s watch.Snapshot, e *watch.Entry) row {
	return row{e, s.IsStale(e.Context), ailing(e.Health), countsOf(e.Found.Summary)}
}

func ailing(all []ready.Health) []ready.Health {
	return slices.DeleteFunc(slices.Clone(all), func(h ready.Health) bool { return h.State == ready.Ready })
}

// countsOf leaves out the classes that have no finding.
func countsOf(s drift.Summary) (counts []count) {
	byClass := s.ByClass()
	for _, class := range []drift.Class{
		drift.ClassDrift, drift.ClassMissing, drift.ClassAdded, drift.ClassUnknown,
		drift.ClassPending, drift.ClassOrphan, drift.ClassToCreate, drift.ClassAccepted,
	} {
		if byClass[class] > 0 {
			counts = append(counts, count{class, byClass[class]})
		}
	}
	return counts
}

func (r row) Drifted() bool { return r.Found.Summary.Any() || r.Found.Summary.Unknown > 0 }

func (r row) Unhealthy() bool { return r.Trouble != "" || len(r.Ailing) > 0 && !r.Busy }

func (r row) ReadyCount() int { return len(r.Health) - len(r.Ailing) }

func (r row) Installer() string {
	return strings.TrimSuffix(r.Found.ManagedBy.Name+" · "+r.Found.DrivenBy, " · ")
}

// rank puts problems first.
func (r row) rank() int {
	return slices.Index([]bool{r.Drifted() && r.Unhealthy(), r.Drifted(), r.Unhealthy(), r.Stale, r.Busy, true}, true)
}

// filter is the part of the overview's address that narrows it.
type filter struct {
	Search, Show, Installer string
}

func (f filter) finds(texts ...string) bool {
	all := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(f.Search)), func(word string) bool { return !strings.Contains(all, word) })
}

func (f filter) takes(r row) bool {
	shown := map[string]bool{
		"": true, "problems": r.Drifted() || r.Unhealthy() || r.Stale, "drift": r.Drifted(), "unhealthy": r.Unhealthy(),
		"accepted": r.Found.Summary.Accepted > 0,
	}
	texts := []string{r.Context, r.Namespace + "/" + r.Name, r.Package.Name, r.Installer()}
	for _, finding := range r.Found.Flat() {
		texts = append(texts, finding.String(), finding.Path, cmp.Or(finding.ChangedBy, &drift.Author{}).Manager)
	}
	return shown[f.Show] && (f.Installer == "" || f.Installer == r.Found.ManagedBy.Name) && f.finds(texts...)
}

type overviewPage struct {
	frame
	Filter             filter
	Rows               []row
	Unmanaged          []drift.Unmanaged
	Drifted, Unhealthy int
	Deploying          int
	// Problems counts the releases that have drifted or are unhealthy.
	Problems int
	// Fresh says that every cluster's findings are whole, and kept up.
	Fresh bool
}

func (s server) overview(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	p := overviewPage{
		frame:  frame{Title: "Releases", Section: "releases", Snapshot: s.watcher.Snapshot()},
		Filter: filter{query.Get("q"), query.Get("show"), query.Get("installer")},
	}
	p.Fresh = !slices.ContainsFunc(p.Clusters, func(c watch.Condition) bool { return !c.Whole || c.Stale != "" })
	for _, e := range p.Entries {
		one := rowOf(p.Snapshot, e)
		p.Drifted += int(oneIf(one.Drifted()))
		p.Unhealthy += int(oneIf(one.Unhealthy()))
		p.Deploying += int(oneIf(one.Busy))
		p.Problems += int(oneIf(one.Drifted() || one.Unhealthy()))
		if p.Filter.takes(one) {
			p.Rows = append(p.Rows, one)
		}
	}
	slices.SortStableFunc(p.Rows, func(a, b row) int { return cmp.Compare(a.rank(), b.rank()) })
	p.Unmanaged = slices.DeleteFunc(p.Report.Unmanaged, func(u drift.Unmanaged) bool {
		return p.Filter.Show != "" || p.Filter.Installer != "" || !p.Filter.finds(u.Context, u.Namespace, u.String(), u.CreatedBy)
	})
	if p.Problems > 0 {
		p.Title = "(" + strconv.Itoa(p.Problems) + ") " + p.Title
	}
	render(w, http.StatusOK, "overview.html", p)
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

type releasePage struct {
	frame
	Key watch.Key
	// Row is nil for a release that is not there.
	Row       *row
	Revisions []release.Revision
	From, To  int
	Changes   []card
	// HistoryFault is why the history or the changes are lacking.
	HistoryFault error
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
		p.HistoryFault = errors.New("the cluster is stale")
	} else {
		p.Revisions, p.HistoryFault = s.watcher.History(r.Context(), p.Row.Entry)
	}
	p.From, _ = strconv.Atoi(query.Get("from")) // Anything but a number asks for no comparison.
	p.To, _ = strconv.Atoi(query.Get("to"))
	if p.From > 0 && p.To > 0 && len(p.Revisions) > 0 {
		var changes []drift.Finding
		changes, p.HistoryFault = s.watcher.Between(r.Context(), p.Row.Entry, p.From, p.To)
		p.Changes = changeCards(changes)
	}
	render(w, http.StatusOK, "release.html", p)
}

func (s server) timeline(w http.ResponseWriter, _ *http.Request) {
	p := frame{Title: "Timeline", Section: "timeline", Snapshot: s.watcher.Snapshot()}
	p.Timeline = slices.Clone(p.Timeline)
	slices.Reverse(p.Timeline)
	render(w, http.StatusOK, "timeline.html", p)
}
