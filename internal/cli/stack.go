package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/stack"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// stackFlags say which helmfile to read, and how.
type stackFlags struct {
	helmfile.Options
	set, setString  []string
	needs, allNeeds bool
	untrusted       bool
	name            string
	concurrency     int
	options         deploy.Options
	policyFlag
}

func newStack(app *App) *cobra.Command {
	s := &stackFlags{concurrency: defaultConcurrency}
	cmd := newGroup("stack", "Plan, apply and check all the releases of a helmfile", `  hull stack drift -e production
  hull stack plan -o markdown
  hull stack apply -l tier=web`)
	cmd.Annotations = commonFlags("file environment selector")
	flags := cmd.PersistentFlags()
	flags.StringVarP(&s.Path, "file", "f", "", "the helmfile's `path` (default $HELMFILE_FILE_PATH, then helmfile.yaml, helmfile.yaml.gotmpl or helmfile.d)")
	flags.StringVarP(&s.Environment, "environment", "e", "", "the environment's `name` (default $HELMFILE_ENVIRONMENT, then default)")
	flags.StringArrayVarP(&s.Selectors, "selector", "l", nil, "select releases by `labels`, as in k=v,k!=v; repeat it to select more")
	flags.StringArrayVar(&s.set, "state-values-set", nil, "set state values: `key=value`,key2=value2 (repeatable)")
	flags.StringArrayVar(&s.setString, "state-values-set-string", nil, "set a state value to a string: `key=text` (repeatable)")
	flags.StringArrayVar(&s.ValueFiles, "state-values-file", nil, "a `file` of state values, relative to the helmfile (repeatable)")
	flags.BoolVar(&s.untrusted, "untrusted", false, "refuse the helmfile's commands, variables and files outside the checkout, and use stand-ins for secrets")
	cmd.AddCommand(s.newList(app), s.newTemplate(app), s.newPlan(app), s.newApply(app), s.newDrift(app), s.newDestroy(app))
	return cmd
}

const defaultConcurrency = 16

// command returns a subcommand that loads the stack.
func (s *stackFlags) command(app *App, cmd *cobra.Command, run func(context.Context, *stack.Runner) error) *cobra.Command {
	name := cmd.Name()
	cmd.Args = arguments(0, 0)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		runner, err := s.load(cmd.Context(), app, s.access(name))
		if err != nil {
			return err
		}
		runner.Command = cmd.CalledAs()
		return run(cmd.Context(), runner)
	}
	if name != "list" {
		cmd.Flags().BoolVar(&s.needs, "include-needs", false, "also select the releases that the selected ones need")
		cmd.Flags().BoolVar(&s.allNeeds, "include-transitive-needs", false, "like --include-needs, but follow needs to any depth")
	}
	if name != "list" && name != "destroy" {
		app.registerTransport(cmd.Flags())
		app.trust.register(cmd.Flags())
	}
	return cmd
}

// access gives an untrusted checkout stand-ins where it is only compared. Those must never be applied, or printed as manifests.
func (s *stackFlags) access(command string) inspect.SecretAccess {
	switch {
	case !s.untrusted:
		return inspect.ReadSecrets
	case command == "plan" || command == "drift" || command == "list":
		return inspect.StandInSecrets
	}
	return inspect.RefuseSecrets
}

func (s *stackFlags) load(ctx context.Context, app *App, access inspect.SecretAccess) (_ *stack.Runner, err error) {
	decrypters := map[inspect.SecretAccess]sops.Decrypter{
		inspect.ReadSecrets:    app.decrypt,
		inspect.StandInSecrets: sops.StandingIn(mask.Keyless),
		inspect.RefuseSecrets:  sops.Refusing("a checkout that is not trusted may not decrypt it; only plan and drift work with stand-ins"),
	}
	s.Machine = &helmfile.Machine{Warn: app.console.Warn, Log: app.console.Note, Decrypt: decrypters[access]}
	if problems := validation.IsValidLabelValue(s.name); len(problems) > 0 || s.concurrency < 0 {
		return nil, usagef("--name takes at most 63 letters, digits and dashes, and --concurrency is not negative")
	}
	variables, err := helmfile.ReadVariables(os.Getenv)
	if err := cmp.Or(err, s.readState(app)); err != nil {
		return nil, err
	}
	s.Namespace, s.KubeContext = app.namespace, app.cluster.CurrentContext
	s.Follow(variables)
	if variables.NoColor {
		app.color = "never"
	}
	checkout, err := checkoutOf(cmp.Or(s.Path, "."))
	if err == nil && s.untrusted {
		s.Checkout, err = os.OpenRoot(checkout) // It stays open for as long as the program runs.
	}
	if err != nil {
		return nil, err
	}
	loaded, err := helmfile.Load(ctx, s.Options)
	if err != nil {
		return nil, err
	}
	if app.trust.keyring != "" && !app.trust.verify && !loaded.Verifies() {
		return nil, usagef("--keyring needs --verify, or a release with verify: true")
	}
	runner := &stack.Runner{
		Stack: loaded, Machine: s.Machine, Finder: app.finder, Keyring: app.trust.keyringFile(),
		Progress: newBoard(app), Options: s.options, Secrets: access,
		Selective: len(s.Selectors) > 0, Context: s.KubeContext, Concurrency: cmp.Or(s.concurrency, defaultConcurrency),
		Connect: func(context string) (stack.Cluster, error) {
			c, err := app.connectTo(source.Environment{Cluster: context})
			if err != nil {
				return stack.Cluster{}, err
			}
			return stack.Cluster{Deployer: c.Deployer, Namespace: c.namespace}, nil
		},
	}
	runner.Options.Timeout, runner.Options.LockTimeout, runner.Options.HistoryMax = 5*time.Minute, store.DefaultLockTimeout, defaultHistory
	if s.allNeeds {
		runner.Needs = stack.AllNeeds
	} else if s.needs {
		runner.Needs = stack.DirectNeeds
	}
	root, _ := filepath.Abs(loaded.Root)
	root, _ = filepath.Rel(checkout, root)
	runner.Identity = stack.Identity{Name: s.name, Root: filepath.ToSlash(root), Environment: s.Environment}
	if s.Namespace != "" { // One file may be installed in several namespaces, and each is a stack of its own.
		runner.Identity.Environment += " in " + s.Namespace
	}
	return runner, s.readPolicy(app, &runner.Options.Drift)
}

func (s *stackFlags) readState(app *App) error {
	overrides, err := values.Own.Read(values.Flags{Set: s.set, SetString: s.setString}, app.localFiles)
	if err == nil {
		s.Values, err = values.Own.Apply(nil, overrides)
	}
	return err
}

// checkoutOf returns the top of the git checkout that holds a path. With none, that is
// the working directory if the path lies below it, and otherwise the path's own folder.
func checkoutOf(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	for dir := absolute; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir, nil
		}
	}
	if err == nil && filepath.IsLocal(path) {
		return os.Getwd()
	}
	return filepath.Dir(absolute), err
}
