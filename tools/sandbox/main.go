// Sandbox runs a throwaway Kubernetes cluster on loopback.
//
//	sandbox                until Ctrl-C, with its kubeconfig in .sandbox/
//	sandbox -- COMMAND...  for as long as the command runs, which is pointed at it
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"hull.dev/hull/internal/sandbox"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 0:
		err = serve(ctx)
	case len(args) > 1 && args[0] == "--":
		err = run(ctx, args[1:])
	default:
		err = errors.New("usage: sandbox [-- COMMAND...]")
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

func start(ctx context.Context, dir string) (*sandbox.Cluster, error) {
	fmt.Fprintln(os.Stderr, "Starting a Kubernetes control plane on 127.0.0.1 ...")
	return sandbox.Start(ctx, sandbox.Options{Dir: dir})
}

func serve(ctx context.Context) error {
	cluster, err := start(ctx, ".sandbox")
	if err != nil {
		return err
	}
	defer cluster.Stop()
	fmt.Printf("The sandbox is ready. In another terminal:\n\n  export KUBECONFIG=%s\n  export PATH=%s:\"$PATH\"\n\n"+
		"Its logs are in .sandbox/. Ctrl-C stops it and discards its data.\n", quote(cluster.Kubeconfig), quote(cluster.Bin))
	<-ctx.Done()
	return nil
}

func run(ctx context.Context, command []string) error {
	cluster, err := start(ctx, "")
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
