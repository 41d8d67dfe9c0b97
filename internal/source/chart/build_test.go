package chart

import "testing"

func TestWhichCopyMakesARequestNeedless(t *testing.T) {
	const here, elsewhere = "https://charts.test", "https://other.test"
	old := vendored{entry: "db-1.0.0.tgz", version: "1.0.0"}
	newer := vendored{entry: "db-1.1.0.tgz", version: "1.1.0"}
	short := vendored{entry: "db-1.2.tgz", version: "1.2"}
	folder := vendored{entry: "db", version: "1.0.0"}
	for name, c := range map[string]struct {
		d      subchart
		copies []vendored
		want   vendored
		pinned bool
	}{
		"locked":                 {subchart{Version: "^1", Locked: "1.0.0", LockedFrom: here + "/"}, []vendored{old, newer}, old, true},
		"locked, and absent":     {subchart{Version: "^1", Locked: "1.1.0", LockedFrom: here}, []vendored{old, folder}, vendored{}, true},
		"locked to two numbers":  {subchart{Version: "^1", Locked: "1.2", LockedFrom: here}, []vendored{short}, short, true},
		"locked elsewhere":       {subchart{Version: "^1", Locked: "1.0.0", LockedFrom: elsewhere}, []vendored{old}, vendored{}, false},
		"a range with no lock":   {subchart{Version: "^1"}, []vendored{old}, vendored{}, false},
		"exact with no lock":     {subchart{Version: "1.0.0"}, []vendored{old, newer}, old, true},
		"exact with an old lock": {subchart{Version: "1.1.0", Locked: "1.0.0", LockedFrom: here}, []vendored{old, newer}, newer, true},
		"a folder that fits":     {subchart{Version: "^1"}, []vendored{folder, newer}, folder, false},
		"a folder and its twin":  {subchart{Version: "1.0.0"}, []vendored{folder, old}, folder, true},
	} {
		c.d.Repository = here
		if got, _ := c.d.current(c.copies); got != c.want || c.d.isPinned() != c.pinned {
			t.Errorf("%s: got %+v, and pinned is %v", name, got, c.d.isPinned())
		}
	}
}
