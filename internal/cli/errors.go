package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/message"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/chart"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/load"
)

// usageError is a mistake in the command line itself.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// anyNumber is the upper limit for a command that takes a list of arguments.
const anyNumber = math.MaxInt

// arguments checks that a command has from least to most arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usagef("an argument is missing: %s", cmd.UseLine())
		case len(args) > most:
			return usagef("too many arguments: %s", cmd.UseLine())
		}
		return nil
	}
}

// is reports whether the error is, or wraps, one of type E. Unlike errors.AsType, it fits into a case of a switch.
func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// hint says what to type next, or nothing.
func (app *App) hint(cmd *cobra.Command, err error) string {
	foreign, isForeign := errors.AsType[*deploy.ForeignReleaseError](err)
	isHelms := isForeign && foreign.Tool == object.Helm
	if isHelms && isStackCommand(cmd) {
		return "--adopt takes Helm's releases over, with no restart"
	}
	// A stack's errors may come from several clusters. A command to paste must name the cluster of the error that it is for.
	located, _ := errors.AsType[*offer.Error](app.offerFor(source.Environment{}).Wrap(err))
	return cmp.Or(hintWithLine(cmd, located.Err, located.Target), hintInWords(cmd, err))
}

// hintInWords is for the hints that name no command to run against a cluster.
func hintInWords(cmd *cobra.Command, err error) string {
	has := func(flag string) bool { return cmd.Flags().Lookup(flag) != nil }
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && InsteadOfFlag(cmd, unknown.GetSpecifiedName()) != "" {
		return InsteadOfFlag(cmd, unknown.GetSpecifiedName())
	}
	crdForbidden := apierrors.IsForbidden(err) && message.AboutCRDs(err.Error())
	switch {
	case is[usageError](err):
		return "see " + cmd.CommandPath() + " --help"
	case errors.Is(err, load.ErrNotPackage) && has("release"):
		return "name the package's directory, or a release with -r"
	case errors.Is(err, load.ErrNotPackage):
		return "name the package's directory: " + cmd.UseLine()
	case is[*deploy.PostRendererError](err):
		return "pass --post-renderer again, or --post-renderer= to do without it"
	case errors.Is(err, deploy.ErrToManifests):
		return "if that is meant, run hull upgrade with --to-manifests"
	case is[*inspect.AmbiguousError](err):
		return "choose one with -n"
	case is[*deploy.ExistsError](err):
		return "change it with hull upgrade"
	case is[*inspect.NoNamespaceError](err) && has("create-namespace"):
		return "--create-namespace creates it"
	case is[*plan.ForeignError](err) && has("take-ownership"):
		return "--take-ownership makes it part of this release"
	case errors.Is(err, registry.ErrNoRepository):
		return "hull repo list shows the repositories, and hull repo add sets one up"
	case crdForbidden && has("skip-crds"):
		return "if the CRDs are installed already, pass --skip-crds"
	case is[*chart.MissingDependencyError](err):
		return "hull dependency build fetches it"
	case is[*deploy.HookError](err) && cmd.Name() == "rollback":
		return "--no-hooks rolls back without them"
	case is[*inspect.LostValuesError](err):
		return "give all the values again, or pass --reset-values for the package's own"
	case is[store.QuotaError](err) && has("history-max"):
		return "a smaller --history-max makes room by dropping old revisions first"
	case errors.Is(err, inspect.ErrSecretPatch):
		return "--show-secrets prints the whole file; or keep the edit with -o values"
	case is[*deploy.StaleError](err) && isStackCommand(cmd):
		return "make a new one with hull stack plan --out"
	case is[*deploy.StaleError](err):
		return "make a new one with hull plan --out"
	case is[*store.HeldError](err):
		return "wait for that run to finish, or pass a longer --lock-timeout"
	case is[*kube.OutsideError](err):
		return "if you trust the release's record, name its namespace with -n"
	}
	return ""
}
