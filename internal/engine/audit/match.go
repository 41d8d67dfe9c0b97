package audit

import (
	"slices"
	"time"

	"hull.dev/hull/internal/data/object"
)

const (
	// slack is how far a log's time may be from the cluster's. An export may have only one of a request's two times.
	slack = time.Second
	// A log that has ended may lack the write behind a finding that has no time. So a name counts as certain for
	// only so long after its last event. One that the log itself bears out would take a second change to be wrong.
	freshFor, freshForProof = 10 * time.Second, 10 * time.Minute
)

// Match returns the writes that may have made a change.
func (f Finder) Match(c Clue) Match {
	writes, covered := f.Log.writesTo(f.targetOf(c.Object))
	s := searcher{Clue: c, end: covered.To, age: f.Now.Sub(covered.To)}
	edits := where(sinceCreation(writes), func(w Write) bool { return w.Verb != Delete && !w.Completed.Before(c.Since) })
	var found search
	switch {
	case c.Change == ObjectCreated:
		return Match{Writes: where(writes, func(w Write) bool { return w.Verb == Create && w.IsAt(c.Since) })}
	case c.Change == ObjectDeleted, c.Change == ObjectTerminating:
		collection := c.Object
		collection.Name = ""
		found = s.deletions(writes, f.Writes(collection))
	case c.Owner == nil:
		found = s.unowned(edits)
	case c.Owner.Subresource == Scale:
		found = s.scalings(edits)
	default:
		found = s.owned(edits)
	}
	if len(found.writes) == 0 {
		return Match{}
	}

	// relevant is the time in which another write would matter.
	relevant := Span{From: c.Since, To: covered.To}
	if found.noneEarlier {
		relevant.From = found.writes[0].Received
	}
	if c.Owner != nil && !c.Owner.Time.IsZero() {
		relevant.To = c.Owner.Time.Add(time.Second)
	}
	m := Match{Writes: found.writes}
	switch {
	case found.writes[0].Verb == DeleteCollection:
		m.Gap = UnknownSelector
	case covered.From.After(relevant.From.Add(time.Second+slack)) && !found.noneEarlier:
		m.Gap = BeforeLog
	case !found.noneLater:
		m.Gap = AfterLog
	case f.Log.hasSkipped(relevant):
		m.Gap = SkippedLines
	}
	return m
}

// search is the writes that may have made a change, and whether one outside the log may have too.
type search struct {
	writes                 []Write
	noneEarlier, noneLater bool
}

// searcher has a method for each kind of clue.
type searcher struct {
	Clue
	// end is the log's last event, and age how long before the clue that was.
	end time.Time
	age time.Duration
}

// isCurrent reports whether the log reaches up to one of the object's times, and is no older than a limit.
func (s searcher) isCurrent(written time.Time, limit time.Duration) bool {
	return !written.After(s.end.Add(slack)) && s.age <= limit
}

// owned is for a field that has one manager. The entry's time is that of the manager's last write,
// which may have been to another field, and by another person.
func (s searcher) owned(writes []Write) search {
	owner := s.Owner
	isOwners := func(w Write) bool { return w.isBy(owner.Manager) && w.Subresource == owner.Subresource }
	own := where(writes, func(w Write) bool { return isOwners(w) && w.Received.Before(owner.Time.Add(time.Second+slack)) })
	last := where(own, func(w Write) bool { return w.IsAt(owner.Time) })
	if len(last) == 0 { // The log lacks the manager's last write, and that may be the very one.
		return search{}
	}
	found := s.lastToSet(own)

	// The last write took a field. If the manager has only this one, and nobody can have taken another from it since, it is this.
	mayHaveTaken := func(w Write) bool {
		isSince := w != last[0] && !w.Completed.Before(last[0].Received)
		return isSince && mayOverlap(w.area(), last[0].area())
	}
	isUndisturbed := s.isCurrent(s.LastEdit.Add(slack), freshForProof) && !slices.ContainsFunc(writes, mayHaveTaken)
	if owner.OwnsNoOther && isUndisturbed {
		found = search{writes: last, noneEarlier: true}
	}
	// A log that ends within the manager's second may lack a later write of that second.
	hasWholeSecond := !s.end.Before(owner.Time.Add(time.Second))
	setWhatRuns := slices.ContainsFunc(found.writes, func(w Write) bool { return w.effectOn(s.Clue) == effect{sets, s.Value} })
	isOver := hasWholeSecond || setWhatRuns
	found.noneLater = isOver || s.isCurrent(s.LastEdit, freshFor)
	return found
}

// unowned is for a field that was removed, or to whose value several may have added. Anyone but the installer may have written it.
func (s searcher) unowned(writes []Write) search {
	writes = where(writes, func(w Write) bool { return !w.IsInstallers(s.Installer) })
	var found search
	if s.Change == FieldRemoved {
		found = s.lastToSet(writes)
	} else {
		found.writes = where(writes, func(w Write) bool { return w.effectOn(s.Clue).kind != leavesAlone })
	}
	found.noneLater = s.isCurrent(s.LastWrite, freshFor)
	if hasRemoval := found.noneEarlier; hasRemoval {
		found.noneLater = s.isCurrent(s.LastEdit, freshForProof)
	}
	return found
}

// scalings is for replicas that were scaled. The server notes no time for that, but each such write
// sets them, and a workload's controller then writes its status.
func (s searcher) scalings(writes []Write) search {
	writes = where(writes, func(w Write) bool { return w.Subresource == Scale })
	if len(writes) == 0 {
		return search{}
	}
	last := writes[len(writes)-1]
	var fits []Write
	for _, w := range slices.Backward(writes) {
		// Of several writes of one number, only the first changed anything. With no numbers, only the time tells.
		isRunning := w.replicas != "" && w.replicas == s.Value
		mayBeLast := w.Completed.After(last.Received.Add(-slack))
		repeats := isRunning && len(fits) > 0
		if !repeats && !mayBeLast {
			break
		}
		if isRunning || w.replicas == "" {
			fits = append(fits, w)
		}
	}
	slices.Reverse(fits)
	fits = where(fits, func(w Write) bool { return s.Owner.Manager == "" || w.isBy(s.Owner.Manager) })
	found := search{writes: fits, noneEarlier: true, noneLater: s.isCurrent(s.LastWrite, freshFor)}
	if last.replicas != "" {
		found.noneLater = s.age <= freshForProof
	}
	return found
}

// lastToSet goes back through the writes until one is known to have set the field, and returns those that may have on the way.
func (s searcher) lastToSet(writes []Write) (found search) {
	var setter *Write
	var value string
	for _, w := range slices.Backward(writes) {
		did := w.effectOn(s.Clue)
		if did.kind == leavesAlone {
			continue
		}
		// If two writes ran at once, either may have been last. Otherwise the earlier counts only if the setter may have repeated it.
		if setter != nil && w.Completed.Before(setter.Received) {
			setsAnother := did.value != "" && did.value != value
			if setter.sendsOnlyChanges() || setsAnother {
				break
			}
		}
		if did.kind == sets && setter == nil {
			setter, value = &w, did.value
		}
		found.writes = append(found.writes, w)
	}
	slices.Reverse(found.writes)
	found.noneEarlier = setter != nil
	return found
}

// deletions returns those since the object was last created.
func (s searcher) deletions(writes, ofCollection []Write) search {
	since := s.Since
	writes = sinceCreation(writes)
	if len(writes) > 0 && writes[0].Verb == Create {
		since = later(since, writes[0].Completed)
	}
	deletions := where(writes, func(w Write) bool { return w.Verb == Delete && !w.Completed.Before(since) })
	if len(deletions) > 0 {
		// A log with no bodies does not show that a deletion was a dry run. But one that follows a real deletion is
		// refused, so the last is the real one. That fails if the object lingered: for a finalizer, which an update then removed.
		last := writes[len(writes)-1]
		lingered := s.Change == ObjectTerminating || s.Object.GroupKind == object.Pod
		if last.Verb == Delete && !lingered {
			deletions = where(deletions, func(w Write) bool { return !w.Completed.Before(last.Received) })
		}
		since = deletions[0].Received
	}
	// Nor does it hold where all of a kind were deleted afterwards, since that is never refused.
	deletions = append(deletions, where(ofCollection, func(w Write) bool { return !w.Completed.Before(since) })...)
	return search{writes: deletions, noneEarlier: true, noneLater: s.age <= freshForProof}
}

// sinceCreation drops the writes to earlier objects of the same name.
func sinceCreation(writes []Write) []Write {
	for i, w := range slices.Backward(writes) {
		if w.Verb == Create {
			return writes[i:]
		}
	}
	return writes
}

func where(writes []Write, keep func(Write) bool) []Write {
	return slices.DeleteFunc(slices.Clone(writes), func(w Write) bool { return !keep(w) })
}

// IsAt reports whether the write may have been made in a second.
func (w Write) IsAt(second time.Time) bool {
	return w.Received.Before(second.Add(time.Second+slack)) && w.Completed.After(second.Add(-slack))
}

// IsInstallers reports whether the write is known to be a tool's own.
func (w Write) IsInstallers(tool object.Tool) bool {
	if w.Subresource != "" || w.Manager == object.Kubectl.Name { // kubectl has that one name for applies, deletions and more.
		return false
	}
	return tool.Manages(w.Manager)
}

func (w Write) effectOn(c Clue) effect {
	if !mayOverlap(w.area(), areaOf(c.Field)) {
		return effect{kind: leavesAlone}
	}
	return w.patch.effectOn(c)
}
