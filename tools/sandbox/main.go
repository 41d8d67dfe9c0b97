// Sandbox runs a throwaway Kubernetes cluster on loopback.
//
//	sandbox                      until Ctrl-C, with its kubeconfig in .sandbox/
//	sandbox -- COMMAND...        for as long as the command runs, which is pointed at it
//	sandbox -pods -- COMMAND...  likewise, with real pods, in a network that leads nowhere. This needs Linux and root
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"hull.dev/hull/internal/sandbox"
)

var errUsage = errors.New("usage: sandbox [[-pods] -- COMMAND...]")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var err error
	flags, command := os.Args[1:], []string(nil)
	if i := slices.Index(flags, "--"); i >= 0 {
		flags, command = flags[:i], flags[i+1:]
	}
	switch {
	case len(os.Args) == 1:
		err = serve(ctx)
	case len(command) == 0:
		err = errUsage
	case len(flags) == 0:
		err = run(ctx, sandbox.Options{}, command)
	case !slices.Equal(flags, []string{"-pods"}):
		err = errUsage
	case sandbox.Isolated():
		err = run(ctx, sandbox.Options{Pods: true}, command)
	default:
		err = sandbox.Isolate(ctx)
	}
	stop()
	if exit, ok := err.(*exec.ExitError); ok { //nolint:errorlint // Only the command's own status is passed on.
		os.Exit(max(exit.ExitCode(), 1))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
}

func start(ctx context.Context, options sandbox.Options) (*sandbox.Cluster, error) {
	fmt.Fprintln(os.Stderr, "Starting a Kubernetes control plane on 127.0.0.1 ...")
	return sandbox.Start(ctx, options)
}

func serve(ctx context.Context) error {
	cluster, err := start(ctx, sandbox.Options{Dir: ".sandbox"})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	fmt.Printf("The sandbox is ready. In another terminal:\n\n  export KUBECONFIG=%s\n  export PATH=%s:\"$PATH\"\n\n"+
		"Its logs are in .sandbox/. Ctrl-C stops it and discards its data.\n", quote(cluster.Kubeconfig), quote(cluster.Bin))
	<-ctx.Done()
	return nil
}

func run(ctx context.Context, options sandbox.Options, command []string) error {
	cluster, err := start(ctx, options)
	if err != nil {
		return err
	}
	defer cluster.Stop()
	// Change this process's own environment, because exec looks the command up in that PATH, and must find the sandbox's kubectl.
	for _, variable := range cluster.Env() {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd.Run()
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
