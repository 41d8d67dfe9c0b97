package release

import (
	"slices"
	"time"
)

// Find returns the revision with that number, or nil.
func (r *Release) Find(number int) *Revision {
	return r.last(func(rev Revision) bool { return rev.Number == number })
}

// Deployed returns the revision that is the release's state, or nil.
func (r *Release) Deployed() *Revision {
	return r.last(func(rev Revision) bool { return rev.Status == Deployed })
}

// Newest returns the last revision, whatever became of it, or nil.
func (r *Release) Newest() *Revision { return r.last(func(Revision) bool { return true }) }

// Current returns the revision that best describes the cluster: the newest,
// unless that was undone. It is nil if there is none.
func (r *Release) Current() *Revision {
	if deployed := r.Deployed(); deployed != nil && r.Newest().Undone {
		return deployed
	}
	return r.Newest()
}

// Previous returns the revision that was deployed before the present one, or nil.
func (r *Release) Previous() *Revision {
	return r.last(func(rev Revision) bool { return rev.Status == Superseded })
}

func (r *Release) last(matches func(Revision) bool) *Revision {
	for i, rev := range slices.Backward(r.Revisions) {
		if matches(rev) {
			return &r.Revisions[i]
		}
	}
	return nil
}

// Unfinished reports whether the last run may have left its work half done.
func (r *Release) Unfinished() bool {
	if r.Uninstalling {
		return true
	}
	newest := r.Newest()
	return newest != nil && newest.mayBeHalfApplied()
}

// Attempts returns the revisions after the deployed one whose writes may still be there.
func (r *Release) Attempts() []Revision {
	deployed := r.Deployed()
	if deployed == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Revisions), func(rev Revision) bool {
		return rev.Number <= deployed.Number || !rev.mayBeHalfApplied()
	})
}

// LastUpgradeChangedNothing reports whether the last attempt was an upgrade that was undone, or refused before it wrote anything.
func (r *Release) LastUpgradeChangedNothing() bool {
	if r.Deployed() == nil || r.Unfinished() {
		return false
	}
	undone := r.Newest().Undone && r.Newest().Action == Upgrade
	return undone || r.Refused != nil
}

// LastRun returns when the last run began, be it one that was refused. It is zero if there was none.
func (r *Release) LastRun() time.Time {
	switch {
	case r.Refused != nil:
		return r.Refused.Time
	case r.Newest() != nil:
		return r.Newest().Time
	}
	return time.Time{}
}

// NextNumber returns the number for a new revision.
func (r *Release) NextNumber() int {
	if newest := r.Newest(); newest != nil {
		return newest.Number + 1
	}
	return 1
}

// MaxHistory keeps the head far below the size limit of a Secret.
const MaxHistory = 250

// Append adds a revision, and drops the oldest beyond limit.
func (r *Release) Append(rev Revision, limit int) {
	r.Uninstalling = false
	r.Refused = nil
	r.Revisions = append(r.Revisions, rev)
	r.Trim(HistoryLimit(limit))
}

// HistoryLimit returns how many revisions stay for a limit that the user has given. As in Helm, 0 means no limit.
func HistoryLimit(limit int) int {
	if limit <= 0 {
		return MaxHistory
	}
	return min(limit, MaxHistory)
}

// Trim drops the oldest revisions until count are left. The deployed one and the newest always stay.
func (r *Release) Trim(count int) {
	surplus := len(r.Revisions) - count
	newest := r.NextNumber() - 1
	r.Revisions = slices.DeleteFunc(r.Revisions, func(old Revision) bool {
		if old.Status == Deployed || old.Number == newest {
			return false
		}
		surplus--
		return surplus >= 0
	})
}
