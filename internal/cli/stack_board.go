package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/stack/helmfile"
)

// board shows the progress of a stack. On a terminal, each release that is being changed has a live line.
type board struct {
	app *App

	mu        sync.Mutex
	lines     []*boardLine
	unchanged []string
	changed   bool
	// printed holds the messages so far. A stack plans each release and then applies it, and both give the same warnings.
	printed map[string]bool
}

// boardLine observes one release, and puts its name before its messages.
type boardLine struct {
	*board
	release *helmfile.Release
	since   time.Time
	doing   string
}

func newBoard(app *App) *board {
	return &board{app: app, printed: map[string]bool{}}
}

func (b *board) Of(r *helmfile.Release) inspect.Observer { return &boardLine{board: b, release: r} }

// Begin adds a release's line. On a terminal it redraws the board each second until that line is gone.
func (b *board) Begin(r *helmfile.Release) {
	l := &boardLine{board: b, release: r, since: time.Now(), doing: "starting"}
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
func (b *board) draw(l *boardLine) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	var texts []string
	for _, each := range b.lines {
		texts = append(texts, fmt.Sprintf("%-24s %4s  %s", each.release.Name, time.Since(each.since).Round(time.Second), each.doing))
	}
	b.app.console.showProgress(texts...)
	return slices.Contains(b.lines, l)
}

// End prints a release's outcome, and takes its line off the board.
func (b *board) End(o stack.Outcome) {
	b.mu.Lock()
	took := ""
	if i := b.indexOf(o.Release); i >= 0 {
		took = fmt.Sprintf(" (%s)", time.Since(b.lines[i].since).Round(100*time.Millisecond))
		b.lines = slices.Delete(b.lines, i, i+1)
	}
	if o.Result != nil && o.Result.Changed {
		b.changed = true
		b.printChange(o.Result, took)
	} else if o.Err == nil {
		b.unchanged = append(b.unchanged, o.Name)
	}
	if o.Err != nil {
		b.app.console.fail(o.Name+": "+withLogsText(o.Err), "")
	}
	b.mu.Unlock()
	b.draw(nil)
}

// indexOf returns the position of a release's line, or -1. The caller holds the mutex.
func (b *board) indexOf(r *helmfile.Release) int {
	return slices.IndexFunc(b.lines, func(l *boardLine) bool { return l.release == r })
}

// printChange prints a release's headline, and only the objects that may surprise: those kept, pruned or moved here.
// It ignores errors, because a closed output must not stop a stack half-way.
func (b *board) printChange(result *deploy.Result, took string) {
	_ = b.app.say("%s%s", headline(result), took)
	for _, object := range result.Objects {
		pruned := object.Action == plan.Delete && result.Action != release.Uninstall
		surprises := pruned || object.Action == plan.Keep
		if surprises || object.MovesFrom != "" {
			_ = b.app.say("  %s", objectLine(result, object))
		}
	}
}

// finish lists the unchanged releases, and returns err.
func (b *board) finish(err error) error {
	slices.Sort(b.unchanged)
	if len(b.unchanged) > 0 {
		_ = b.app.say("Unchanged: %s.", strings.Join(b.unchanged, ", "))
	}
	return err
}

func (l *boardLine) printOnce(write func(string), text string) {
	text = l.release.Name + ": " + text
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.printed[text] {
		l.printed[text] = true
		write(text)
	}
}

func (l *boardLine) Warn(text string) { l.printOnce(l.app.console.Warn, text) }

// Advise leaves out what to type, since a stack has none of those flags.
func (l *boardLine) Advise(_ inspect.Topic, text string) { l.Warn(text) }

// Note shows the text on the release's live line, or prints it if there is no terminal.
func (l *boardLine) Note(text string) {
	if !l.app.console.terminal {
		l.printOnce(l.app.console.Note, text)
		return
	}
	l.mu.Lock()
	if i := l.indexOf(l.release); i >= 0 {
		l.lines[i].doing = text
	}
	l.mu.Unlock()
	l.draw(l)
}

func (l *boardLine) Show(log release.Log) {
	l.printOnce(l.app.console.Note, strings.TrimSpace(logsText(log)))
}

func (l *boardLine) Waiting(progress ready.Progress) {
	if len(progress.Pending) > 0 {
		l.Note("Waiting for " + progress.Pending[0].String())
	}
}
