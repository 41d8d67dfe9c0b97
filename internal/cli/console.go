package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/sys/markup"
)

// console writes to standard error, and is the observer of the workflows. On a terminal, its last lines show
// progress and are overwritten by the next output.
type console struct {
	out      io.Writer
	terminal bool
	// masker is the last filter of every line. It knows the secrets that this run decrypted or was given.
	// The workflows have already masked those of each release.
	masker mask.Masker
	// named, if set, replaces each path into a cache with the address that the file came from.
	named func(text string) string

	mu sync.Mutex
	// progressLines is the number of lines at the bottom that the next output overwrites.
	progressLines int
	// announced holds the reasons for waiting that were printed already, so that each is printed once.
	announced map[ready.Health]bool
	// download is the name of the current download, and nextReport the earliest time to print its progress.
	download   string
	nextReport time.Time
}

func newConsole(out io.Writer) *console {
	return &console{out: out, terminal: markup.IsTerminal(out), announced: map[ready.Health]bool{}}
}

func (c *console) Warn(text string) { c.print("warning: " + text) }

func (c *console) warnOf(err error) { c.Warn(err.Error()) }

func (c *console) Note(text string) { c.print(text) }

// Advise adds the flag that would help to a workflow's message.
func (c *console) Advise(topic inspect.Topic, text string) {
	switch topic {
	case inspect.UndeployedOverrides:
		c.Warn(text + "; --reset-values drops them")
	case inspect.AbsentNamespace:
		c.Warn(text + "; --create-namespace creates it")
	case inspect.AdditionsStay:
		c.Note(text + "; --strict removes them.")
	case inspect.EphemeralStays:
		c.Note(text + "; --strict --restart replaces its pod.")
	case inspect.RewrittenField:
		c.Warn(text + "; leave it out with --ignore, or let hull record what admission does with hull adopt")
	}
}

// Waiting prints each new reason for waiting, and on a terminal a running count.
func (c *console) Waiting(progress ready.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, health := range progress.Pending {
		if !c.announced[health] {
			c.announced[health] = true
			c.println("Waiting for " + health.String())
		}
	}
	if c.terminal && progress.Total > 0 {
		fmt.Fprintf(c.out, "\r\x1b[K%d of %d done", progress.Done, progress.Total)
		c.progressLines = 1
	}
}

func (c *console) fail(message, hint string) {
	c.print("error: " + message)
	if hint != "" {
		c.print("hint: " + hint)
	}
}

func (c *console) print(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.println(text)
}

// println and erase expect the caller to hold the mutex.
func (c *console) println(text string) {
	c.erase()
	if c.named != nil {
		text = c.named(text)
	}
	fmt.Fprintln(c.out, printableLines(c.masker.Text(text)))
}

// clearProgress erases the progress lines, so that a result on standard output does not mix with them.
func (c *console) clearProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
}

func (c *console) erase() {
	if c.progressLines > 0 {
		fmt.Fprint(c.out, strings.Repeat("\r\x1b[K\x1b[A", c.progressLines-1)+"\r\x1b[K")
		c.progressLines = 0
	}
}

// showProgress replaces the progress lines, on a terminal. It turns wrapping off, because erase counts on one row for each line.
func (c *console) showProgress(lines ...string) {
	const noWrap, wrap = "\x1b[?7l", "\x1b[?7h"
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	if !c.terminal || len(lines) == 0 {
		return
	}
	for i, text := range lines {
		lines[i] = document.Printable(c.masker.Text(text))
	}
	fmt.Fprint(c.out, noWrap+strings.Join(lines, "\n")+wrap)
	c.progressLines = len(lines)
}

// printableLines keeps line breaks and tabs, and escapes every other control character.
func printableLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = document.Printable(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

// downloading reports a download's progress once it has taken a second. Without a terminal, it prints a line every five seconds.
func (c *console) downloading(name string, done, total int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.download != name {
		c.download = name
		c.nextReport = time.Now().Add(time.Second)
	}
	if time.Now().Before(c.nextReport) {
		return
	}
	text := fmt.Sprintf("Downloading %s: %.1f", document.Printable(c.masker.Text(name)), float64(done)/1e6)
	if total > 0 {
		text += fmt.Sprintf(" of %.1f", float64(total)/1e6)
	}
	if c.terminal {
		fmt.Fprint(c.out, "\r\x1b[K"+text+" MB")
		c.progressLines = 1
		return
	}
	c.nextReport = time.Now().Add(5 * time.Second)
	c.println(text + " MB")
}
