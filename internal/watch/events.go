package watch

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/sys/markup"
)

// The kinds of event.
const (
	Drifted  = "drift"
	Resolved = "resolved"
)

// Unfinished is the class of an event about a run that died.
const Unfinished drift.Class = "unfinished"

// Event is a finding that has appeared, changed or gone. Its JSON is a public format.
type Event struct {
	Event     string      `json:"event"`
	Time      time.Time   `json:"time"`
	Context   string      `json:"context"`
	Namespace string      `json:"namespace"`
	Release   string      `json:"release"`
	ManagedBy string      `json:"managedBy,omitempty"`
	Class     drift.Class `json:"class"`

	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name,omitempty"`
	// ObjectNamespace is there only where it is not the release's.
	ObjectNamespace string `json:"objectNamespace,omitempty"`

	Path      string         `json:"path,omitempty"`
	State     *document.Node `json:"state,omitzero"`
	Running   *document.Node `json:"running,omitzero"`
	ChangedBy *drift.Author  `json:"changedBy,omitzero"`
	Detail    string         `json:"detail,omitempty"`
	// Masked says that a secret in State or Running is masked.
	Masked bool `json:"masked,omitzero"`

	Key Key `json:"-"`
}

// Batch is the events of one round in a cluster.
type Batch struct {
	Events []Event
	// Start says that they are what the first comparison found, and so may be old.
	Start bool
}

// Subject says in one line what the event is about. It shows no value of a field.
func (e Event) Subject() string {
	words := []string{strings.Trim(strings.Join([]string{e.Context, e.Namespace, e.Release}, "/"), "/")}
	if e.Kind != "" {
		words = append(words, e.Kind+"/"+e.Name)
	}
	words = append(words, cmp.Or(e.Path, "("+string(e.Class)+")"))
	return document.Printable(strings.Join(words, " "))
}

// Values returns the field's old and new values or, for an event that is about no field, its detail.
func (e Event) Values() string {
	if e.Path == "" || e.Event == Resolved {
		return document.Printable(e.Detail)
	}
	spell := func(n *document.Node) string {
		if n == nil {
			return "(absent)"
		}
		return abridge(n).String()
	}
	if e.Class == drift.ClassAdded {
		return "added: " + spell(e.Running)
	}
	return spell(e.State) + " → " + spell(e.Running)
}

// By names the person and the field manager that made the change. It is empty if neither is known.
func (e Event) By() string {
	if e.ChangedBy == nil {
		return ""
	}
	return "by " + document.Printable(e.ChangedBy.Name())
}

// abridge cuts a long value short.
func abridge(n *document.Node) *document.Node {
	const longest = 200
	if n == nil {
		return nil
	}
	if text := cmp.Or(n.Text, n.String()); len(text) > longest {
		return document.NewString(markup.Clip(text, longest))
	}
	return n
}

// abridged returns the event with its values cut short, which bounds the memory that it takes in a queue or the timeline.
func (e Event) abridged() Event {
	e.State, e.Running = abridge(e.State), abridge(e.Running)
	return e
}

// identity tells one finding from another.
type identity struct {
	Key
	object object.ID
	class  drift.Class
	path   string
}

func eventOf(key Key, tool string, f drift.Finding) Event {
	e := Event{
		Key: key, Context: key.Context, Namespace: key.Namespace, Release: key.Name, ManagedBy: tool, Class: f.Class,
		APIVersion: f.APIVersion, Kind: f.Kind, Name: f.Name,
		Path: f.Path, State: f.State, Running: f.Running, ChangedBy: f.ChangedBy, Detail: f.Detail, Masked: f.Masked,
	}
	if f.Namespace != key.Namespace {
		e.ObjectNamespace = f.Namespace
	}
	return e
}

// findings returns an event for each finding of a view. It skips the entries that the other view shares, since those have not changed.
func (v view) findings(other view) map[identity]Event {
	all := map[identity]Event{}
	add := func(key Key, tool string, f drift.Finding) {
		all[identity{key, f.ID(), f.Class, f.Path}] = eventOf(key, tool, f)
	}
	for key, entry := range v.entries {
		if entry == other.entries[key] {
			continue
		}
		for _, f := range entry.Found.Flat() {
			if !f.Pending { // Otherwise each commit that Argo CD deploys would raise an alarm.
				add(key, entry.Found.ManagedBy.Name, f)
			}
		}
		if entry.died {
			add(key, entry.Found.ManagedBy.Name, drift.Finding{Class: Unfinished, Detail: entry.Trouble})
		}
	}
	for _, u := range v.rest.Unmanaged {
		f := drift.Finding{Ref: u.Ref, Class: drift.ClassUnmanaged, Detail: u.Origin()}
		if maker := u.Maker(); maker.Name() != "" {
			f.ChangedBy = &maker
		}
		add(Key{Context: v.Context, Namespace: u.Namespace}, "", f)
	}
	return all
}

// eventsBetween returns an event for each finding that has appeared, changed or gone, in order of subject.
func eventsBetween(before, after view) []Event {
	was, is := before.findings(after), after.findings(before)
	var events []Event
	for id, event := range is {
		if old, known := was[id]; !known || !event.sameAs(old) {
			event.Event = Drifted
			events = append(events, event)
		}
		delete(was, id)
	}
	for id, event := range was {
		if _, unreadable := is[identity{id.Key, id.object, drift.ClassUnknown, ""}]; unreadable {
			continue // The finding may well be there still.
		}
		event.Event = Resolved
		event.State, event.Running, event.ChangedBy, event.Detail, event.Masked = nil, nil, nil, "", false
		events = append(events, event)
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	for i := range events {
		events[i].Time = now
	}
	slices.SortFunc(events, func(a, b Event) int { return cmp.Compare(a.Subject(), b.Subject()) })
	return events
}

// sameAs reports whether a finding is unchanged. Two masked values look alike, so there a new write counts as a change.
// So does a person whom the audit log has named since, but not one that it has forgotten.
func (e Event) sameAs(old Event) bool {
	by, oldBy := e.author(), old.author()
	if by.Who() != "" && by.Who() != oldBy.Who() {
		return false
	}
	isNewWrite := by.Manager != oldBy.Manager || by.Time > oldBy.Time
	if e.Masked && isNewWrite {
		return false
	}
	if e.Class == drift.ClassRestart { // It has no values, and its detail names the keys.
		return e.Detail == old.Detail
	}
	return document.Equal(e.State, old.State) && document.Equal(e.Running, old.Running)
}

func (e Event) author() drift.Author { return *cmp.Or(e.ChangedBy, &drift.Author{}) }
