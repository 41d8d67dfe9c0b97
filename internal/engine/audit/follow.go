package audit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"hull.dev/hull/internal/kube"
)

// PollInterval is how often a file is checked for new lines.
const PollInterval = 100 * time.Millisecond

// Follower adds to a log from a file that grows, or from a pipe.
type Follower struct {
	Log *Log
	// CaughtUp is called, from any goroutine, when all that there is has been read, and there was something new.
	CaughtUp func()
	Warn     func(error)
}

// File reads a file until ctx ends. When it is renamed away, the one that then has its name is read too.
func (f Follower) File(ctx context.Context, file *os.File) {
	if info, err := file.Stat(); err == nil && !info.Mode().IsRegular() {
		f.Stream(file.Name(), file) // A pipe ends for good.
		return
	}
	defer file.Close()
	rotated := sync.OnceFunc(func() {
		go func() {
			if next := reopen(ctx, file.Name()); next != nil {
				f.File(ctx, next)
			}
		}()
	})
	in := &growing{ctx: ctx, file: file, rotated: rotated}
	for {
		f.Stream(file.Name(), in)
		if !in.truncated {
			rotated()
			return
		}
		f.Log.skip() // What was written since the last read has gone.
		in.truncated = false
	}
}

// reopen waits until a file can be opened. It returns nil if ctx ends first.
func reopen(ctx context.Context, path string) *os.File {
	for kube.Sleep(ctx, PollInterval) == nil {
		if file, err := os.Open(path); err == nil {
			return file
		}
	}
	return nil
}

// Stream reads until the end of its input.
func (f Follower) Stream(name string, in io.Reader) {
	told := make(chan int, 1) // It holds how many writes there were when CaughtUp was last called.
	told <- -1
	idle := func() {
		f.Log.mu.Lock()
		added := f.Log.added
		f.Log.mu.Unlock()
		if <-told != added {
			f.CaughtUp()
		}
		told <- added
	}
	if err := f.Log.readSkipping(name, idleReader{in, idle}, f.Warn); err != nil {
		f.Warn(err)
	}
	idle()
}

// idleReader calls idle when a read has to wait.
type idleReader struct {
	io.Reader
	idle func()
}

func (r idleReader) Read(p []byte) (int, error) {
	timer := time.AfterFunc(PollInterval/4, r.idle)
	defer timer.Stop()
	return r.Reader.Read(p)
}

// growing is a file that ends only when it is truncated, or some time after another has taken its name.
type growing struct {
	ctx  context.Context
	file *os.File
	// rotated is called, maybe often, once another file has the name.
	rotated   func()
	truncated bool
}

func (g *growing) Read(p []byte) (int, error) {
	// A writer goes on with the old file until it is told to open the new one.
	const grace = 5 * time.Second
	var sinceRotation time.Duration
	for sinceRotation < grace && !g.truncated {
		n, err := g.file.Read(p)
		if n > 0 || !errors.Is(err, io.EOF) {
			return n, err
		}
		open, err := g.file.Stat()
		if err != nil {
			return 0, err
		}
		if named, err := os.Stat(g.file.Name()); err == nil && !os.SameFile(open, named) {
			g.rotated()
			sinceRotation += PollInterval
		}
		if offset, _ := g.file.Seek(0, io.SeekCurrent); open.Size() < offset {
			_, err = g.file.Seek(0, io.SeekStart)
			g.truncated = true
			return 0, cmp.Or(err, io.EOF)
		}
		if kube.Sleep(g.ctx, PollInterval) != nil {
			break
		}
	}
	return 0, io.EOF
}
