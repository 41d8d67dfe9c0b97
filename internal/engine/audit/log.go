package audit

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"hull.dev/hull/internal/data/object"
)

// limits bound the memory of a Log. Past either, it forgets the older half of the writes.
type limits struct {
	writesOfObject int
	bytes          int
}

var defaultLimits = limits{writesOfObject: 2000, bytes: 16 << 20}

// Log has the writes of one cluster's audit log. It is safe for concurrent use.
type Log struct {
	// wanted is nil to keep the writes to all objects. Its keys have no resource.
	wanted map[target]bool
	// people, unless it is nil, also keeps some writes to other objects.
	people *People
	limits limits

	mu      sync.Mutex
	objects map[target]history
	bytes   int
	// span is from the first event to the last, be they writes or not.
	span Span
	// forgotten is the time up to which the writes to all objects were dropped, or zero.
	forgotten time.Time
	// skipped is from the first place where events may have been lost to the last, or zero.
	skipped Span
	// added counts the writes that were ever kept.
	added int
}

// history is the writes to one object, oldest first.
type history struct {
	writes []Write
	// forgotten is the time up to which its writes were dropped, or zero.
	forgotten time.Time
}

// Span is the time that a log covers. It is zero for a log with no event.
type Span struct {
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Abridged says that the log had more writes than are kept in memory, and that the oldest were dropped.
	Abridged bool `json:"abridged,omitzero"`
}

func (s Span) String() string {
	if s.From.IsZero() {
		return "The audit log has no events, so it names nobody."
	}
	text := "The audit log runs from " + s.From.Format(time.RFC3339) + " to " + s.To.Format(time.RFC3339) + "."
	if s.Abridged {
		text += " It has too many writes to keep, so the oldest are left out."
	}
	return text
}

// NewLog returns an empty log that keeps the writes to any object.
func NewLog() *Log { return &Log{limits: defaultLimits, objects: map[target]history{}} }

// People selects what people, or the tools that they drive, have written since a time, in a namespace or, for "", anywhere.
type People struct {
	Namespace string
	Since     time.Time
}

func (p *People) selects(e *event) bool {
	if p == nil || e.time().Before(p.Since) {
		return false
	}
	inScope := p.Namespace == "" || p.Namespace == e.Object.Namespace
	return inScope && e.user().IsPerson(e.client())
}

// NewLogOf returns an empty log that keeps only the writes to some objects, and those of people, which may be nil.
func NewLogOf(objects []object.ID, people *People) *Log {
	l := NewLog()
	l.people = people
	l.wanted = map[target]bool{}
	for _, id := range objects {
		l.wanted[target{group: id.Group, namespace: id.Namespace, name: id.Name}] = true
		l.wanted[target{group: id.Group, namespace: id.Namespace}] = true // For a DeleteCollection.
	}
	return l
}

// Span returns the time that the log covers.
func (l *Log) Span() Span {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.span
}

// skip notes that events may have been lost after the last that was added.
func (l *Log) skip() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.skipped = Span{From: cmp.Or(l.skipped.From, l.span.To), To: l.span.To}
}

func (l *Log) hasSkipped(during Span) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.skipped.To.IsZero() {
		return false
	}
	return !l.skipped.To.Before(during.From) && l.skipped.From.Before(during.To)
}

func (l *Log) wants(e *event) bool {
	t := e.target()
	t.resource = ""
	isWanted := l.wanted == nil || l.wanted[t]
	return isWanted || l.people.selects(e)
}

func (l *Log) add(e *event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := e.time().UTC()
	if l.span.From.IsZero() || at.Before(l.span.From) {
		l.span.From = at
	}
	l.span.To = later(l.span.To, at)

	if !e.succeededInWriting() || e.isRoutine() {
		return
	}
	t := e.target()
	isForgotten := !at.After(later(l.forgotten, l.objects[t].forgotten))
	if isForgotten || !l.wants(e) {
		return
	}
	if w, changed := e.write(); changed {
		l.insert(t, w)
	}
}

// insert keeps the writes in order. An export may have the newest first, and each API server has a log of its own.
func (l *Log) insert(t target, w Write) {
	h := l.objects[t]
	i, _ := slices.BinarySearchFunc(h.writes, w.Completed, func(other Write, at time.Time) int { return other.Completed.Compare(at) })
	for ; i < len(h.writes) && h.writes[i].Completed.Equal(w.Completed); i++ {
		if h.writes[i] == w { // Two exports overlap, or a file was read again.
			return
		}
	}
	h.writes = slices.Insert(h.writes, i, w)
	l.objects[t] = h
	l.bytes += w.size()
	l.added++
	if len(h.writes) > l.limits.writesOfObject {
		l.forget(t, h.writes[len(h.writes)/2].Completed)
	}
	if l.bytes > l.limits.bytes {
		l.forgetOlderHalf()
	}
}

// size is about how many bytes a write takes, with a key and a history of its own.
func (w Write) size() int { return 450 + len(w.patch) }

func (l *Log) forget(t target, until time.Time) {
	h := history{forgotten: later(until, l.objects[t].forgotten)}
	for _, w := range l.objects[t].writes {
		if w.Completed.After(until) {
			h.writes = append(h.writes, w)
		} else {
			l.bytes -= w.size()
		}
	}
	l.objects[t] = h
	l.span.Abridged = true
}

func (l *Log) forgetOlderHalf() {
	var times []time.Time
	for _, h := range l.objects {
		for _, w := range h.writes {
			times = append(times, w.Completed)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	l.forgotten = times[len(times)/2]
	for t := range l.objects {
		l.forget(t, l.forgotten)
		if len(l.objects[t].writes) == 0 {
			delete(l.objects, t)
		}
	}
}

// writesTo returns the writes to an object, oldest first, and the time in which the log has them all.
func (l *Log) writesTo(t target) ([]Write, Span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.objects[t]
	return slices.Clone(h.writes), Span{From: later(l.span.From, later(l.forgotten, h.forgotten)), To: l.span.To}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
