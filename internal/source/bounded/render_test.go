package bounded

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"text/template"
	"time"

	"hull.dev/hull/internal/source"
)

func TestOnlyATemplatesOwnTimeCounts(t *testing.T) {
	for text, want := range map[string]error{
		`{{ work 59 }}`:                         nil,
		`{{ work 61 }}`:                         ErrTooSlow,
		`{{ wait 200 }}{{ work 59 }}`:           nil,
		`{{ work 31 }}{{ wait 1 }}{{ work 31}}`: ErrTooSlow,
	} {
		synctest.Test(t, func(t *testing.T) {
			sleep := func(seconds time.Duration) string {
				time.Sleep(seconds * time.Second)
				return ""
			}
			_, err := Render(t.Context(), "t", func(_ context.Context, r *Run) (string, error) {
				functions := template.FuncMap{"work": sleep, "wait": r.Unmetered(sleep)}
				return "", template.Must(template.New("").Funcs(functions).Parse(text)).Execute(&strings.Builder{}, nil)
			})
			if !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", text, err, want)
			}
			time.Sleep(source.MaxDuration) // The template that was left behind ends.
		})
	}
}

// impatient fails its thousandth write.
type impatient struct{ writes int }

var errEnough = errors.New("enough")

func (w *impatient) Write(p []byte) (int, error) {
	w.writes++
	if w.writes == 1000 {
		return 0, errEnough
	}
	return len(p), nil
}

func TestAWriterCanStopWhatPrintsNothing(t *testing.T) {
	const loop = `{{ range 1000000000000 }}{{ end }}`
	for _, text := range []string{
		loop,
		`{{ range 1000000000000 }}{{ continue }}{{ end }}`,
		`{{ if false }}{{ else if true }}` + loop + `{{ end }}`,
		`{{ with 1 }}{{ range 0 }}{{ else }}` + loop + `{{ end }}{{ end }}`,
		`{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`,
		strings.Repeat(`{{ $a := 1 }}`, 1000),
	} {
		parsed := template.Must(template.New("").Parse(text))
		AddCheckpoints(parsed)
		if err := parsed.Execute(&impatient{}, nil); !errors.Is(err, errEnough) {
			t.Errorf("%.80s: got %v", text, err)
		}
	}
}

func TestMemoryCountsFromTheStartOfTheRender(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		before, now memory
		want        error
	}{
		{memory{}, memory{heap: 512 * mb}, nil},
		{memory{}, memory{heap: 513 * mb}, ErrTooMuchMemory},
		{memory{heap: 900 * mb}, memory{heap: 1800 * mb}, nil},
		{memory{heap: 900 * mb}, memory{heap: 2400 * mb}, ErrTooMuchMemory},
		{memory{heap: 900 * mb}, memory{heap: mb}, nil},
		{memory{}, memory{stacks: 257 * mb}, ErrTooDeep},
	} {
		if got := c.now.check(c.before, 1); !errors.Is(got, c.want) {
			t.Errorf("from %v to %v: got %v, want %v", c.before, c.now, got, c.want)
		}
	}
}
