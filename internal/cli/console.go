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

// console is standard error. On a terminal its last line shows how a wait stands.
type console struct {
	out      io.Writer
	terminal bool
	// masker sees each line last. It knows what this run has decrypted or was given, and the workflows' own maskers know the rest.
	masker mask.Masker

	mu sync.Mutex
	// transient is how many of the last lines are to be overwritten.
	transient int
	// told holds the reasons for waiting that were printed already.
	told map[ready.Health]bool
	// download is the one under way, and nextReport when to tell of it.
	download   string
	nextReport time.Time
}

func newConsole(out io.Writer) *console {
	return &console{out: out, terminal: markup.IsTerminal(out), told: map[ready.Health]bool{}}
}

func (c *console) Warn(text string) { c.print("warning: " + text) }

func (c *console) Note(text string) { c.print(text) }

func (c *console) Advise(topic inspect.Topic, text string) {
	switch topic {
	case inspect.UndeployedOverrides:
		c.Warn(text + "; --reset-values drops them")
	case inspect.AbsentNamespace:
		c.Warn(text + "; --create-namespace creates it")
	case inspect.AdditionsStay:
		c.Note(text + "; --strict removes them.")
	case inspect.RewrittenField:
		c.Warn(text + "; leave it out with --ignore, or let hull record what admission does with hull adopt")
	}
}

func (c *console) Waiting(progress ready.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, health := range progress.Pending {
		if !c.told[health] {
			c.told[health] = true
			c.println("Waiting for " + health.String())
		}
	}
	if c.terminal && progress.Total > 0 {
		fmt.Fprintf(c.out, "\r\x1b[K%d of %d done", progress.Done, progress.Total)
		c.transient = 1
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

func (c *console) println(text string) {
	c.erase()
	fmt.Fprintln(c.out, printableLines(c.masker.Text(text)))
}

// settle makes way for a result on standard output.
func (c *console) settle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
}

func (c *console) erase() {
	if c.transient > 0 {
		fmt.Fprint(c.out, strings.Repeat("\r\x1b[K\x1b[A", c.transient-1)+"\r\x1b[K")
		c.transient = 0
	}
}

// show puts lines in the place of the last ones that it was given, on a terminal. Each is cut at the edge.
func (c *console) show(lines ...string) {
	const noWrap, wrap = "\x1b[?7l", "\x1b[?7h"
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.erase(); !c.terminal || len(lines) == 0 {
		return
	}
	for i, text := range lines {
		lines[i] = document.Printable(c.masker.Text(text))
	}
	fmt.Fprint(c.out, noWrap+strings.Join(lines, "\n")+wrap)
	c.transient = len(lines)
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

// downloading stays silent for the first second, and off a terminal prints a line every few.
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
		c.transient = 1
		return
	}
	c.nextReport = time.Now().Add(5 * time.Second)
	c.println(text + " MB")
}
