package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/stack/helmfile"
)

// board tells how the releases of a stack stand. A terminal has a live line for each that is being written to.
type board struct {
	app *App

	mu        sync.Mutex
	lines     []*line
	unchanged []string
	// said keeps a warning of the plan from being repeated by the run.
	said map[string]bool
}

// line is one release's observer.
type line struct {
	*board
	release *helmfile.Release
	since   time.Time
	doing   string
}

func newBoard(app *App) *board {
	return &board{app: app, said: map[string]bool{}}
}

func (b *board) Of(r *helmfile.Release) inspect.Observer { return &line{board: b, release: r} }

func (b *board) Begin(r *helmfile.Release) {
	l := &line{board: b, release: r, since: time.Now(), doing: "starting"}
	b.mu.Lock()
	b.lines = append(b.lines, l)
	b.mu.Unlock()
	if b.app.console.terminal {
		go func() {
			for b.draw(l) {
				time.Sleep(time.Second)
			}
		}()
	}
}

// draw shows every line, and reports whether l is still one of them.
func (b *board) draw(l *line) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	var texts []string
	for _, each := range b.lines {
		texts = append(texts, fmt.Sprintf("%-24s %4s  %s", each.release.Name, time.Since(each.since).Round(time.Second), each.doing))
	}
	b.app.console.show(texts...)
	return slices.Contains(b.lines, l)
}

func (b *board) End(o stack.Outcome) {
	b.mu.Lock()
	took := ""
	if i := slices.IndexFunc(b.lines, func(l *line) bool { return l.release == o.Release }); i >= 0 {
		took = fmt.Sprintf(" (%s)", time.Since(b.lines[i].since).Round(100*time.Millisecond))
		b.lines = slices.Delete(b.lines, i, i+1)
	}
	if o.Err == nil && (o.Result == nil || !o.Result.Changed) {
		b.unchanged = append(b.unchanged, o.Name)
	}
	if o.Result != nil && o.Result.Changed {
		_ = b.app.say("%s%s", headline(o.Result), took) // A closed output stops no release half-way.
		for _, object := range o.Result.Objects {
			if object.Action == plan.Keep || object.Action == plan.Delete && o.Result.Action != release.Uninstall {
				_ = b.app.say("  %s", objectLine(o.Result, object))
			}
		}
	}
	if o.Err != nil {
		b.app.console.fail(o.Name+": "+o.Err.Error(), "")
	}
	b.mu.Unlock()
	b.draw(nil)
}

// finish ends the run's output, and passes its error on.
func (b *board) finish(err error) error {
	if slices.Sort(b.unchanged); len(b.unchanged) > 0 {
		_ = b.app.say("Unchanged: %s.", strings.Join(b.unchanged, ", "))
	}
	return err
}

func (l *line) once(tell func(string), text string) {
	text = l.release.Name + ": " + text
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.said[text] {
		l.said[text] = true
		tell(text)
	}
}

func (l *line) Warn(text string) { l.once(l.app.console.Warn, text) }

// Advise leaves out what to type, since a stack has none of those flags.
func (l *line) Advise(_ inspect.Topic, text string) { l.Warn(text) }

func (l *line) Note(text string) {
	if !l.app.console.terminal {
		l.once(l.app.console.Note, text)
		return
	}
	l.mu.Lock()
	if i := slices.IndexFunc(l.lines, func(shown *line) bool { return shown.release == l.release }); i >= 0 {
		l.lines[i].doing = text
	}
	l.mu.Unlock()
	l.draw(l)
}

func (l *line) Waiting(progress ready.Progress) {
	if len(progress.Pending) > 0 {
		l.Note("Waiting for " + progress.Pending[0].String())
	}
}
