// Package cli is hull's command line. A command parses, calls and prints:
// results go to standard output, progress and warnings to standard error.
// Nothing reads a kubeconfig until a command asks for the cluster.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"hull.dev/hull/internal/heap"

	"hull.dev/hull/internal/source"
)

// App is what the commands share.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	debug                              bool
	kubeconfig, kubeContext, namespace string
	finder                             source.Finder
	version                            string
	console                            *console
}

// errFindings ends a command that worked, and was asked to tell what it found by exit status 2.
var errFindings = errors.New("there are findings")

// Main runs the command line, and returns the exit status.
func Main() int {
	heap.DelayFirstCollection(64 << 20)
	klog.SetLogger(logr.Discard()) // What matters of it reaches the user as an error.
	app := newApp()
	root := newRoot(app)
	root.SetArgs(joinDryRun(os.Args[1:]))
	cmd, err := root.ExecuteContextC(untilSignal())
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 2
	}
	app.console.fail(err.Error(), hint(cmd, err))
	return 1
}

func newApp() *App {
	c := newConsole(os.Stderr)
	return &App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, console: c, finder: newFinder(c)}
}

// Commands returns the command tree, for the manual and the man pages to be made from.
func Commands() *cobra.Command { return newRoot(newApp()) }

// untilSignal returns a context that the first signal ends. The second ends the process.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		cancel(fmt.Errorf("stopped by a signal (%s)", <-signals))
		<-signals
		os.Exit(1)
	}()
	return ctx
}

func newRoot(app *App) *cobra.Command {
	root := &cobra.Command{
		Use:   "hull",
		Short: "A Kubernetes package manager that sees drift",
		Long:  "hull installs packages, and knows how the package on disk, the recorded state and the cluster differ.",
		Example: `  hull install ./web
  hull drift ./web
  hull reconcile web`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.BoolVar(&app.debug, "debug", false, "print each request to the cluster")
	flags.StringVar(&app.kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default $KUBECONFIG, then ~/.kube/config)")
	flags.StringVar(&app.kubeContext, "kube-context", "", "the kubeconfig `context`")
	flags.StringVarP(&app.namespace, "namespace", "n", "", "the release's `namespace` (default $HULL_NAMESPACE, then the context's)")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Drift", newDrift(app), newReconcile(app))
	group("Change a release", newInstall(app), newUpgrade(app), newPlan(app), newApply(app), newRollback(app), newUninstall(app), newAdopt(app))
	group("Look at releases", newList(app), newStatus(app), newHistory(app), newGet(app), newTest(app))
	group("Work on a package", newCreate(app), newLint(app), newTemplate(app), newValues(app), newDiff(app), newDependency(app))
	group("Share packages", newPackage(app), newPush(app), newPull(app), newShow(app), newSearch(app), newRepo(app), newLogin(app), newLogout(app))
	group("Run in a cluster", newController(app))
	root.AddCommand(newVersion(app))
	app.addCompletions(root)
	return root
}

// newGroup returns a command that only holds others. Unlike cobra's own, it fails on an unknown one.
func newGroup(name, short, example string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Example: example,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("unknown command %q for %q", args[0], cmd.CommandPath())
			}
			return cmd.Help()
		},
	}
}
