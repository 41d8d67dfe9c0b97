package sandbox

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strconv"
	"sync"
)

// initVariable passes the process id of the namespaces' init from Isolate to the program that it runs.
const initVariable = "HULL_SANDBOX_INIT"

// firstID is the machine's user and group id that is root inside the namespaces. It is not the machine's root, since
// that may write to the cgroups and to most of /proc/sys from any namespace, as the owner of those files.
const firstID = 100000

// initPID is 0 in a program that Isolate did not run. It clears the variable, so that no further program inherits it.
var initPID = sync.OnceValue(func() int {
	pid, _ := strconv.Atoi(os.Getenv(initVariable))
	_ = os.Unsetenv(initVariable) // It fails only for an invalid name.
	return pid
})

// Isolated reports whether Isolate ran this program, which may then start one cluster with Options.Pods.
func Isolated() bool { return initPID() > 0 }

// Isolate makes the namespaces for a cluster with real pods, and runs this program once more, with the same arguments,
// in their network. That network leads nowhere, so tools names the further sets of Tools to install first.
//
// The namespaces end with that run or with the caller, also if either is killed. A run that fails gives an *exec.ExitError.
func Isolate(ctx context.Context, tools ...string) error {
	if runtime.GOOS != "linux" {
		return errors.New("real pods need Linux, for its namespaces")
	}
	if os.Geteuid() != 0 {
		return errors.New("real pods need root, to give their namespaces a range of user ids")
	}
	for _, set := range append([]string{"kube", "pods"}, tools...) {
		if _, err := Tools(ctx, set); err != nil {
			return err
		}
	}
	done := make(chan error)
	go func() {
		// This thread enters the new network. It stays locked, so Go ends it and never reuses it.
		runtime.LockOSThread()
		done <- runIsolated(ctx)
	}()
	return <-done
}
