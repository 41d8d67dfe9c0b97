package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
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

// Batch is the events of one look at a cluster.
type Batch struct {
	Events []Event
	// Start says that this was the first.
	Start bool
}

// Subject says in one line what the event is about. It has no value.
func (e Event) Subject() string {
	words := []string{strings.Trim(strings.Join([]string{e.Context, e.Namespace, e.Release}, "/"), "/")}
	if e.Kind != "" {
		words = append(words, e.Kind+"/"+e.Name)
	}
	words = append(words, cmp.Or(e.Path, "("+string(e.Class)+")"))
	return document.Printable(strings.Join(words, " "))
}

// Values says what became of the field, or nothing.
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

// By names the author, or nobody.
func (e Event) By() string {
	if e.ChangedBy == nil {
		return ""
	}
	return "by " + document.Printable(e.ChangedBy.Manager)
}

func abridge(n *document.Node) *document.Node {
	const longest = 200
	if n == nil {
		return nil
	}
	if text := cmp.Or(n.Text, n.String()); len(text) > longest {
		return document.NewString(strings.ToValidUTF8(text[:longest], "") + "…")
	}
	return n
}

// abridged bounds the memory of an event that is kept.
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

// standing returns an event for each finding of a view, but for the entries that the other view shares.
func (v view) standing(other view) map[identity]Event {
	all := map[identity]Event{}
	add := func(key Key, tool string, f drift.Finding) {
		all[identity{key, f.ID(), f.Class, f.Path}] = eventOf(key, tool, f)
	}
	for key, entry := range v.entries {
		if entry == other.entries[key] {
			continue
		}
		for _, f := range entry.Found.Flat() {
			add(key, entry.Found.ManagedBy.Name, f)
		}
		if entry.died {
			add(key, entry.Found.ManagedBy.Name, drift.Finding{Class: Unfinished, Detail: entry.Trouble})
		}
	}
	for _, u := range v.rest.Unmanaged {
		f := drift.Finding{Ref: u.Ref, Class: drift.ClassUnmanaged}
		if u.CreatedBy != "" {
			f.ChangedBy = &drift.Author{Manager: u.CreatedBy, Time: u.Created}
		}
		add(Key{Context: v.Context, Namespace: u.Namespace}, "", f)
	}
	return all
}

func eventsBetween(before, after view) []Event {
	was, is := before.standing(after), after.standing(before)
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
			continue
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

// sameAs goes by the values or, where a mask hides those, by the time of the write.
func (e Event) sameAs(other Event) bool {
	sameWrite := !e.Masked || fmt.Sprint(e.ChangedBy) == fmt.Sprint(other.ChangedBy)
	return document.Equal(e.State, other.State) && document.Equal(e.Running, other.Running) && sameWrite
}
