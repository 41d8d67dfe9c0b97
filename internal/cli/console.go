package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/markup"
	"hull.dev/hull/internal/ready"
)

// console is standard error. On a terminal its last line shows how a wait stands.
type console struct {
	out      io.Writer
	terminal bool

	mu sync.Mutex
	// transient says that the last line is to be overwritten.
	transient bool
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
		c.transient = true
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
	fmt.Fprintln(c.out, printableLines(text))
}

// settle makes way for a result on standard output.
func (c *console) settle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
}

func (c *console) erase() {
	if c.transient {
		fmt.Fprint(c.out, "\r\x1b[K")
		c.transient = false
	}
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
		c.download, c.nextReport = name, time.Now().Add(time.Second)
	}
	if time.Now().Before(c.nextReport) {
		return
	}
	text := fmt.Sprintf("Downloading %s: %.1f", document.Printable(name), float64(done)/1e6)
	if total > 0 {
		text += fmt.Sprintf(" of %.1f", float64(total)/1e6)
	}
	if c.terminal {
		fmt.Fprint(c.out, "\r\x1b[K"+text+" MB")
		c.transient = true
		return
	}
	c.nextReport = time.Now().Add(5 * time.Second)
	c.println(text + " MB")
}
