package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/chart"
	"hull.dev/hull/internal/controller"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/pack"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/registry"
	"hull.dev/hull/internal/release"
)

// usageError is a mistake in the command line itself.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// arguments accepts from least to most of them.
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

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// helmFlags says what has become of the flags that people bring from Helm.
var helmFlags = map[string]string{
	"atomic":                  "a failure is undone unless you pass --no-atomic",
	"rollback-on-failure":     "a failure is undone unless you pass --no-atomic",
	"cleanup-on-fail":         "a failure is undone unless you pass --no-atomic",
	"force":                   "--force-replace recreates what cannot be changed in place",
	"force-conflicts":         "hull always takes the fields that the manifest sets",
	"reset-then-reuse-values": "that is what --reuse-values does in hull",
}

// hint says what to type next, or nothing.
func hint(cmd *cobra.Command, err error) string {
	has := func(flag string) bool { return cmd.Flags().Lookup(flag) != nil }
	if refusal, ok := errors.AsType[*apply.Refusal](err); ok && refusal.Immutable {
		if has("force-replace") && refusal.Step.Replaceable() {
			return "that cannot be changed in place; --force-replace deletes the object and creates it anew"
		}
		return fmt.Sprintf("that cannot be changed in place; if %s can go, delete it with kubectl and run this again", refusal.Step.Ref)
	}
	if helms, ok := errors.AsType[*deploy.ManagedByHelmError](err); ok {
		return fmt.Sprintf("use helm, or take it over first with: hull adopt %s -n %s", helms.Name, helms.Namespace)
	}
	if corrupt, ok := errors.AsType[*release.CorruptError](err); ok && release.CheckName(corrupt.Name) == nil {
		label := map[object.Tool]string{object.Hull: "hull.dev/release", object.Helm: "owner=helm,name"}[corrupt.Tool]
		return fmt.Sprintf("see its Secrets with: kubectl get secrets -n %s -l %s=%s", corrupt.Namespace, label, corrupt.Name)
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && helmFlags[unknown.GetSpecifiedName()] != "" {
		return helmFlags[unknown.GetSpecifiedName()]
	}
	switch {
	case is[usageError](err):
		return "see " + cmd.CommandPath() + " --help"
	case errors.Is(err, pack.ErrNotPackage) && has("release"):
		return "name the package's directory, or a release with -r"
	case errors.Is(err, pack.ErrNotPackage):
		return "name the package's directory: " + cmd.UseLine()
	case is[*deploy.NotFoundError](err) && has("install"):
		return "--install creates it; hull list -A shows the releases"
	case is[*deploy.NotFoundError](err):
		return "hull list -A shows the releases"
	case is[*deploy.AmbiguousError](err):
		return "choose one with -n"
	case is[*deploy.ExistsError](err):
		return "change it with hull upgrade"
	case is[*deploy.NoNamespaceError](err) && has("create-namespace"):
		return "--create-namespace creates it"
	case is[*plan.ForeignError](err) && has("take-ownership"):
		return "--take-ownership makes it part of this release"
	case errors.Is(err, controller.ErrNoCRD):
		return "hull controller install-crd adds them"
	case errors.Is(err, registry.ErrNoRepository):
		return "hull repo list shows the repositories, and hull repo add sets one up"
	case is[*chart.MissingDependencyError](err):
		return "hull dependency build fetches it"
	case is[*deploy.StaleError](err):
		return "make a new one with hull plan --out"
	case is[*release.HeldError](err):
		return "wait for that run to finish, or pass a longer --lock-timeout"
	case is[*kube.OutsideError](err):
		return "if you trust the release's record, name its namespace with -n"
	case is[*kube.UnreachableError](err), apierrors.IsUnauthorized(err):
		return "check the context and its credentials with kubectl cluster-info, or choose another with --kube-context"
	}
	return ""
}
