package release

import (
	"slices"
	"testing"
)

func history(statuses ...Status) *Release {
	r := &Release{}
	for i, status := range statuses {
		r.Revisions = append(r.Revisions, Revision{Number: i + 1, Status: status})
	}
	return r
}

func TestAppendTrims(t *testing.T) {
	for _, c := range []struct {
		before *Release
		limit  int
		want   []int
	}{
		{history(), 1, []int{1}},
		{history(Superseded, Deployed), 3, []int{1, 2, 3}},
		{history(Superseded, Superseded, Superseded, Deployed), 3, []int{3, 4, 5}},
		{history(Deployed, Failed, Failed), 2, []int{1, 4}},
		{history(Deployed, Failed, Failed), 1, []int{1, 4}},
		{history(Failed, Failed), 0, []int{1, 2, 3}},
	} {
		r := c.before
		r.Append(Revision{Number: r.NextNumber(), Status: Pending}, c.limit)
		var got []int
		for _, revision := range r.Revisions {
			got = append(got, revision.Number)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("limit %d leaves %v, want %v", c.limit, got, c.want)
		}
	}

	r := history(make([]Status, MaxHistory)...)
	if r.Append(Revision{}, 2*MaxHistory); len(r.Revisions) != MaxHistory {
		t.Errorf("%d revisions, want %d", len(r.Revisions), MaxHistory)
	}
}

func TestUndoneRevisionIsNotCurrent(t *testing.T) {
	r := history(Superseded, Deployed, Failed)
	if r.Current().Number != 3 || !r.Unfinished() || r.Previous().Number != 1 {
		t.Errorf("failed: current %v, unsettled %v, previous %v", r.Current(), r.Unfinished(), r.Previous())
	}
	if r.Newest().Undone = true; r.Current().Number != 2 || r.Unfinished() {
		t.Errorf("undone: current %v, unsettled %v", r.Current(), r.Unfinished())
	}
}
