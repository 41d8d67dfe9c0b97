package expr

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // A minimal container image has no zones of its own.

	"github.com/lestrrat-go/strftime"

	"hull.dev/hull/internal/data/document"
)

// A time is RFC 3339 text. Where Sprig would use the machine's zone, these use
// UTC, so that a package renders the same everywhere.
func timeFunctions() []function {
	return []function{
		{names: "now", run: generated(func(call) (*document.Node, error) {
			return timeNode(time.Now().UTC().Truncate(time.Second))
		})},
		{names: "date", takes: "text text", run: onTime(func(t time.Time, c call) (*document.Node, error) {
			return formatTime(t, c.text(1), "UTC")
		})},
		{names: "dateInZone", takes: "text text text", run: onTime(func(t time.Time, c call) (*document.Node, error) {
			return formatTime(t, c.text(1), c.text(2))
		})},
		{names: "htmlDate", takes: "text", run: onTime(func(t time.Time, _ call) (*document.Node, error) {
			return formatTime(t, time.DateOnly, "UTC")
		})},
		{names: "htmlDateInZone", takes: "text text", run: onTime(func(t time.Time, c call) (*document.Node, error) {
			return formatTime(t, time.DateOnly, c.text(1))
		})},
		{names: "toDate", takes: "text text", run: toDate},
		{names: "dateModify", takes: "text text", run: explained(onTime(func(t time.Time, c call) (*document.Node, error) {
			return callSprig("mustDateModify", c.text(1), t)
		}), "the duration must look like 90m or -1.5h, with hours as the largest unit")},
		{names: "ago", takes: "text", run: onTime(func(t time.Time, _ call) (*document.Node, error) {
			return callSprig("ago", t)
		})},
	}
}

var errBadTimeFormat = errors.New("the format has an unknown or unfinished % directive")

func timeNode(t time.Time) (*document.Node, error) {
	return document.NewString(t.Format(time.RFC3339Nano)), nil
}

func onTime(run func(subject time.Time, c call) (*document.Node, error)) body {
	return func(c call) (*document.Node, error) {
		for _, layout := range []string{time.RFC3339, time.DateOnly} {
			if t, err := time.Parse(layout, c.text(0)); err == nil {
				return run(t, c)
			}
		}
		return nil, errors.New("the subject must be a time, RFC 3339 text or YYYY-MM-DD")
	}
}

func formatTime(t time.Time, format, zone string) (*document.Node, error) {
	location, err := time.LoadLocation(zone)
	if err != nil {
		return nil, errors.New("the time zone is unknown; use a name such as Europe/Oslo")
	}
	if !strings.Contains(format, "%") {
		return document.NewString(t.In(location).Format(format)), nil
	}
	text, err := strftime.Format(format, t.In(location), strftime.WithUnixSeconds('s'))
	if err != nil {
		return nil, errBadTimeFormat
	}
	return document.NewString(text), nil
}

func toDate(c call) (*document.Node, error) {
	layout := c.text(1)
	if strings.Contains(layout, "%") {
		// A Go layout is this moment, written in the format that is meant.
		reference := time.Date(2006, time.January, 2, 15, 4, 5, 0, time.FixedZone("MST", -7*60*60))
		var err error
		if layout, err = strftime.Format(layout, reference); err != nil {
			return nil, errBadTimeFormat
		}
	}
	t, err := time.ParseInLocation(layout, c.text(0), time.UTC)
	if err != nil {
		return nil, errors.New("the subject does not fit the format")
	}
	return timeNode(t)
}
