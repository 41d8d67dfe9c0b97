package outdated

import (
	"strings"
	"testing"
)

func TestNewest(t *testing.T) {
	for _, c := range []struct{ current, versions, want string }{
		{"1.0.0", "1.0.0 1.10.0 1.9.0", "1.10.0"},
		{"1.0.0", "1.0.0 2.0.0-rc.1", "1.0.0"},
		{"2.0.0-rc.1", "1.0.0 2.0.0-rc.2 2.0.0-rc.10", "2.0.0-rc.10"},
		{"2.0.0-rc.1", "2.0.0-rc.2 2.0.0", "2.0.0"},
		{"v1.0.0", "1.0.0", "v1.0.0"},
		{"1.0.0", "v1.1.0 nightly", "v1.1.0"},
		{"1.0.0+a", "1.0.0+b", "1.0.0+a"},
		{"3.0.0", "1.0.0 2.0.0", "3.0.0"},
		{"nightly", "1.0.0", ""},
		{"1.0.0", "nightly", ""},
	} {
		got, err := newest(c.current, strings.Fields(c.versions))
		if got != c.want || isNoSource(err) != (c.want == "") {
			t.Errorf("%s among %s: got %q and %v, want %q", c.current, c.versions, got, err, c.want)
		}
	}
}

func TestSpelling(t *testing.T) {
	versions := []string{"v1.0.0", "2.0.0+a", "2.0.0+b", "nightly"}
	for version, want := range map[string]string{"1.0.0": "v1.0.0", "2.0.0+b": "2.0.0+b", "nightly": "nightly", "3.0.0": "", "x": ""} {
		if got := spelling(version, versions); got != want {
			t.Errorf("%s: got %q, want %q", version, got, want)
		}
	}
}

func TestCurrentOfAPin(t *testing.T) {
	versions := []string{"1.0.0", "1.1.0", "2.0.0", "3.0.0-rc.1"}
	for pin, want := range map[Pin]string{
		{Version: "1.0.0", Deployed: "0.9.0"}:  "1.0.0",
		{Version: "0.5.0"}:                     "0.5.0",
		{Version: "^1"}:                        "1.1.0",
		{Version: "^1", Deployed: "1.0.0"}:     "1.0.0",
		{Version: "^1", Deployed: "0.9.0"}:     "1.1.0",
		{Version: "1.0"}:                       "1.0.0",
		{}:                                     "2.0.0",
		{Deployed: "1.0.0"}:                    "1.0.0",
		{Prereleases: true}:                    "3.0.0-rc.1",
		{Version: "stable", Deployed: "1.0.0"}: "1.0.0",
		{Version: "stable"}:                    "",
		{Version: "^4"}:                        "",
	} {
		got, err := pin.Current(versions)
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%+v: got %q and %v, want %q", pin, got, err, want)
		}
	}
}
