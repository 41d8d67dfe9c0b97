package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"hull.dev/hull/internal/sandbox"
)

// mishaps spoils the attempts at each request by turns, so that none is unlucky for ever.
type mishaps struct {
	mu       sync.Mutex
	attempts map[string]int
}

func (m *mishaps) hook(turns ...sandbox.Fault) sandbox.Hook {
	return func(r sandbox.Request) sandbox.Fault {
		m.mu.Lock()
		defer m.mu.Unlock()
		key := r.Method + r.Path + r.Query.Encode()
		turn := m.attempts[key] % len(turns)
		m.attempts[key]++
		return turns[turn]
	}
}

func TestRetries(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	term.check(os.CopyFS(filepath.Join(term.dir, "web"), os.DirFS("testdata/packages/web")))
	proxy := term.proxy()
	before, after := mishaps{attempts: map[string]int{}}, mishaps{attempts: map[string]int{}}
	cut, pass := sandbox.Fault{Cut: true}, sandbox.Fault{}
	proxy.Before(before.hook(sandbox.Fault{Status: http.StatusTooManyRequests}, cut, pass, pass, pass))
	proxy.After(after.hook(cut, pass, pass))
	term.run("hull", "install", "./web", "--set", "extra=true")
	term.run("hull", "upgrade", "./web", "--set", "image=web:2")

	proxy.Before(nil)
	proxy.After(nil)
	term.run("hull", "drift", "./web", "--set", "image=web:2", "--strict", "--detailed-exitcode")
	if history := term.run("hull", "history", "web"); !regexp.MustCompile(`\n1 +superseded .*\n2 +deployed .*\n$`).MatchString(history) {
		t.Errorf("the history is:\n%s", history)
	}
	if left := term.run("kubectl", "get", "configmaps", "-o", "name"); strings.Contains(left, "web-extra") {
		t.Errorf("the upgrade did not prune:\n%s", left)
	}

	// This rollout is stuck until the test mends it, which it does once hull has opened a third watch.
	var watches atomic.Int32
	resumed := make(chan struct{})
	proxy.After(func(r sandbox.Request) sandbox.Fault {
		if !r.Query.Has("watch") {
			return pass
		}
		n := watches.Add(1)
		if n == 3 {
			close(resumed)
		}
		return sandbox.Fault{Cut: n < 3}
	})
	var output strings.Builder
	upgrade := term.command("hull", "upgrade", "./web", "--set", "image=broken", "--timeout", "2m")
	upgrade.Stdout, upgrade.Stderr = &output, &output
	term.check(upgrade.Start())
	ended := make(chan error, 1)
	go func() { ended <- upgrade.Wait() }()
	select {
	case err := <-ended:
		t.Fatalf("the upgrade ended with %v after %d watches:\n%s", err, watches.Load(), &output)
	case <-resumed:
	}
	term.run("kubectl", "set", "image", "deployment/web", "app=web:3")
	if err := <-ended; err != nil {
		t.Fatalf("the wait did not survive: %v\n%s", err, &output)
	}
}
