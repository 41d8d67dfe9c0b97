// Package cli is hull's command line, with one file for each command.
//
// A command parses, calls and prints. Its flags fill a struct, it calls one
// workflow of deploy, inspect or stack, and it prints the value that comes back.
// Results go to standard output, and progress and warnings to standard error.
// Nothing reads a kubeconfig until a command asks for the cluster.
//
// The workflows know nothing of flags, so advice on what to type next is added
// here. To add a command, write its file and list it in newRoot.
package cli

import (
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
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/source/bounded"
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
	// spec holds the flags that choose a PACKAGE, such as --version. packageAt adds the address.
	spec    load.Spec
	trust   trustFlags
	console *console
	// localFiles is shared, since standard input can be read only once.
	localFiles values.Opener
	decrypt    sops.Decrypter
	// health has the rules of the policy, once a command has read that.
	health ready.Rules
	// acceptedRisks are the policy's entries for risks, likewise.
	acceptedRisks drift.Policy
}

// errFindings makes hull exit with 2. A command returns it if it worked, found something, and a flag such as
// --detailed-exitcode asks to report that in the exit status.
var errFindings = errors.New("there are findings")

// Main runs the command line, and returns the exit status.
func Main() int {
	chart.RenderInChildren()
	delayFirstCollection()
	klog.SetLogger(logr.Discard()) // client-go's log only repeats the errors that hull prints.
	app := newApp()
	bounded.OnRunaway(app.abort)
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
		return 128 + int(syscall.SIGPIPE) // A shell gives this status to any program that writes to a closed pipe.
	}
	app.console.fail(withLogsText(err), app.hint(cmd, err))
	return 1
}

// abort ends the process with an error. It is for a template that is over a limit, and that nothing else can stop.
func (app *App) abort(err error) {
	app.console.fail(err.Error(), "")
	os.Exit(1)
}

// isClosedOutput reports whether the reader of standard output has gone, as head does.
func isClosedOutput(err error) bool {
	write, ok := errors.AsType[*fs.PathError](err)
	if !ok || write.Path != os.Stdout.Name() {
		return false
	}
	return errors.Is(err, syscall.EPIPE)
}

func newApp() *App {
	c := newConsole(os.Stderr)
	return &App{
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, console: c, finder: newFinder(c),
		localFiles: values.LocalFiles(os.Stdin), decrypt: newDecrypter(&c.masker),
	}
}

// newDecrypter returns a decrypter that adds each secret to the masker, so that no later message can print it.
func newDecrypter(m *mask.Masker) sops.Decrypter {
	decrypt := sops.WithKeys()
	return func(ctx context.Context, f *sops.File) (sops.Plain, error) {
		plain, err := decrypt(ctx, f)
		m.LearnTexts(plain.Secrets...)
		return plain, err
	}
}

// Commands returns the command tree, from which the manual and the man pages are generated.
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
			if err := app.checkContexts(cmd); err != nil {
				return err
			}
			if err := readVariables(cmd); err != nil {
				return err
			}
			return app.readTrust(cmd)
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
	group("Drift", newDrift(app), newLog(app), newCompare(app), newWatch(app), newReconcile(app))
	group("Change a release", newInstall(app), newUpgrade(app), newPlan(app), newApply(app), newRollback(app),
		newUninstall(app), newAdopt(app))
	group("Many releases", app.withSkipFlags(newStack(app)))
	group("Look at releases", newList(app), newOutdated(app), newStatus(app), newHistory(app), newGet(app), newTest(app))
	group("Work on a package", newCreate(app), newLint(app), newTemplate(app), newValues(app), newDiff(app), newDependency(app))
	group("Share packages", newPackage(app), newPush(app), newPull(app), newVerify(app), newShow(app), newSearch(app), newRepo(app),
		newLogin(app), newLogout(app), newRegistry(app))
	group("Run in a cluster", newController(app))
	root.AddCommand(newVersion(app), newEnv(app))
	app.addCompletions(root)
	return root
}

// newGroup returns a command that only holds others. It fails on an unknown subcommand, where cobra would print
// the help and succeed. See https://github.com/spf13/cobra/issues/1703.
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
