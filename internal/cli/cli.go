// Package cli is hull's command line. A command parses, calls and prints:
// results go to standard output, progress and warnings to standard error.
// Nothing reads a kubeconfig until a command asks for the cluster.
package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/source/chart"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// App is what the commands share.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	globalFlags
	finder load.Finder
	// spec has what the flags say of a PACKAGE, and no address.
	spec    load.Spec
	trust   trustFlags
	console *console
	// localFiles is shared, since standard input can be read only once.
	localFiles values.Opener
	decrypt    sops.Decrypter
}

// errFindings ends a command that worked, and was asked to tell what it found by exit status 2.
var errFindings = errors.New("there are findings")

// Main runs the command line, and returns the exit status.
func Main() int {
	chart.RenderInChildren()
	delayFirstCollection()
	klog.SetLogger(logr.Discard()) // What matters of it reaches the user as an error.
	app := newApp()
	root := newRoot(app)
	root.SetArgs(joinOptionalValues(os.Args[1:]))
	if instead := insteadOfCommand(root, os.Args[1:]); instead != "" {
		app.console.fail("that is a command of Helm's, and not of hull's", instead)
		return 1
	}
	cmd, err := root.ExecuteContextC(untilSignal())
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 2
	case isClosedOutput(err):
		return 128 + int(syscall.SIGPIPE) // As a shell reports any program whose reader has left.
	}
	app.console.fail(err.Error(), app.hint(cmd, err))
	return 1
}

// isClosedOutput reports whether the reader of standard output has gone, as head does.
func isClosedOutput(err error) bool {
	write, ok := errors.AsType[*fs.PathError](err)
	return ok && write.Path == os.Stdout.Name() && errors.Is(err, syscall.EPIPE)
}

func newApp() *App {
	c := newConsole(os.Stderr)
	return &App{
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, console: c, finder: newFinder(c),
		localFiles: values.LocalFiles(os.Stdin), decrypt: newDecrypter(&c.masker),
	}
}

// newDecrypter tells a masker of each secret as it is decrypted.
func newDecrypter(m *mask.Masker) sops.Decrypter {
	decrypt := sops.WithKeys()
	return func(ctx context.Context, f *sops.File) (sops.Plain, error) {
		plain, err := decrypt(ctx, f)
		m.LearnTexts(plain.Secrets...)
		return plain, err
	}
}

// Commands returns the command tree, for the manual and the man pages to be made from.
func Commands() *cobra.Command { return newRoot(newApp()) }

func newRoot(app *App) *cobra.Command {
	root := &cobra.Command{
		Use:   "hull",
		Short: "A Kubernetes package manager that sees drift",
		Long: `hull installs Helm charts and packages of its own, and shows how the package on disk, the recorded
state and the cluster differ. It reads Helm's releases as they are, and takes most of Helm's flags.`,
		Example: `  # See what was edited in the releases that Helm or hull installed. This only reads.
  hull drift -A
  # See what an upgrade would change, field by field.
  hull plan web ./web -f prod.yaml`,
		Annotations: commonFlags("namespace kube-context"),
		Version:     versionLine(),
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return cmp.Or(app.checkContexts(cmd), readVariables(cmd), app.readTrust(cmd))
		},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	app.registerGlobal(root)
	root.SetVersionTemplate("{{.Version}}\n")
	setHelp(root)
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Drift", newDrift(app), newWatch(app), newReconcile(app))
	group("Change a release", newInstall(app), newUpgrade(app), newPlan(app), newApply(app), newRollback(app),
		newUninstall(app), newAdopt(app))
	group("Many releases", newStack(app))
	group("Look at releases", newList(app), newStatus(app), newHistory(app), newGet(app), newTest(app))
	group("Work on a package", newCreate(app), newLint(app), newTemplate(app), newValues(app), newDiff(app), newDependency(app))
	group("Share packages", newPackage(app), newPush(app), newPull(app), newVerify(app), newShow(app), newSearch(app), newRepo(app),
		newLogin(app), newLogout(app), newRegistry(app))
	group("Run in a cluster", newController(app))
	root.AddCommand(newVersion(app), newEnv(app))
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
