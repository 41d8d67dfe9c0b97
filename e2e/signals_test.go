package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"hull.dev/hull/internal/sandbox"
)

// A user who keeps pressing Ctrl-C gets out, even while the server does not answer the write that frees the lock.
func TestLaterSignalEndsARunAtOnce(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	term.check(os.CopyFS(term.dir+"/web", os.DirFS("../examples/web")))
	term.run("hull", "install", "./web")
	proxy := term.proxy()

	var output strings.Builder
	upgrade := term.command("hull", "upgrade", "./web", "--set", "image.tag=broken")
	upgrade.Stderr = &output
	term.check(upgrade.Start())
	term.run("kubectl", "wait", "deployment/web", "--for=jsonpath={.metadata.generation}=2", "--timeout=1m")
	proxy.Before(func(sandbox.Request) sandbox.Fault { return sandbox.Fault{Delay: time.Hour} })
	go func() {
		for upgrade.Process.Signal(os.Interrupt) == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}()
	err := upgrade.Wait()
	if upgrade.ProcessState.ExitCode() != 1 || strings.Contains(output.String(), "error:") {
		t.Errorf("the upgrade must exit with 1 before its last write gives up, and gave %v:\n%s", err, &output)
	}

	proxy.Before(nil)
	term.run("hull", "upgrade", "./web")
	if history := term.run("hull", "history", "web"); !strings.Contains(history, "interrupted") {
		t.Errorf("the next upgrade must mark the dead run's revision:\n%s", history)
	}
}
