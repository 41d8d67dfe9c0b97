package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

var realPods = flag.Bool("pods", false, "run the tests with real pods, which need Linux and root")

// asProgram makes the test binary act as the program.
const asProgram = "HULL_TEST_AS_SANDBOX"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

// withAPod starts a pod, prints its user namespace, the command's network namespace and the kubeconfig.
// It then waits for a status to exit with.
const withAPod = `
kubectl run box --image localhost/box:1 >&2
kubectl wait --for=condition=Ready pod/box --timeout=2m >&2
echo $(kubectl exec box -- readlink /proc/self/ns/user) $(readlink /proc/self/ns/net) $KUBECONFIG
read status
exit $status
`

func TestPodsEndWithTheCommand(t *testing.T) {
	if !*realPods {
		t.Skip("needs real pods, which make test-pods has")
	}
	for _, end := range []string{"exit", "kill"} {
		t.Run(end, func(t *testing.T) {
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			// Not StdinPipe, which Wait closes. The command would then end of itself.
			stdin, input, err := os.Pipe()
			check(err)
			defer stdin.Close()
			defer input.Close()
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-pods", "--", "sh", "-ec", withAPod)
			cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), asProgram+"=1"), stdin, os.Stderr
			output, err := cmd.StdoutPipe()
			check(err)
			check(cmd.Start())
			var user, network, kubeconfig string
			_, err = fmt.Fscanln(output, &user, &network, &kubeconfig)
			check(err)
			running := remains(user, network, kubeconfig)
			if len(running) < 10 {
				t.Fatal("the test does not see the cluster's processes")
			}
			holdNamespaces(t, running)

			want := 7
			if end == "kill" {
				want = -1
				err = cmd.Process.Kill()
			} else {
				_, err = fmt.Fprintln(input, want)
			}
			check(err)
			_ = cmd.Wait() // The status says it all.
			if got := cmd.ProcessState.ExitCode(); got != want {
				t.Errorf("the exit status is %d, not %d", got, want)
			}
			deadline := time.Now().Add(time.Minute)
			for left := remains(user, network, kubeconfig); len(left) > 0; left = remains(user, network, kubeconfig) {
				if time.Now().After(deadline) {
					t.Fatalf("after a minute these are left: %v", left)
				}
				time.Sleep(100 * time.Millisecond)
			}
		})
	}
}

// holdNamespaces keeps the namespaces of some processes until the test ends. Linux gives
// the number of one that has ended to the next, which may be a pod of another test.
func holdNamespaces(t *testing.T, processes []string) {
	for _, process := range processes {
		for _, kind := range []string{"user", "net"} {
			if file, err := os.Open(process + "/ns/" + kind); err == nil {
				t.Cleanup(func() { _ = file.Close() })
			}
		}
	}
}

// remains returns the cluster's folder if it exists, and the processes in either namespace.
func remains(user, network, kubeconfig string) []string {
	left, _ := filepath.Glob(filepath.Dir(kubeconfig))
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		itsUser, _ := os.Readlink(process + "/ns/user")
		itsNetwork, _ := os.Readlink(process + "/ns/net")
		if itsUser == user || itsNetwork == network {
			left = append(left, process)
		}
	}
	return left
}
