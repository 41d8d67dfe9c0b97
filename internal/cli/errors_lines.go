package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/controller"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
)

// hintWithLine is for the hints that offer a command to paste, which has to reach the error's cluster.
func hintWithLine(cmd *cobra.Command, err error, target offer.Target) string {
	if refusal, ok := errors.AsType[*apply.Refusal](err); ok && refusal.ServerError.Cause == plan.Immutable {
		return "that cannot be changed in place; " + immutableHint(refusal.Step, cmd, target)
	}
	if helms, ok := errors.AsType[*deploy.ForeignReleaseError](err); ok && helms.Tool == object.Helm {
		return "use helm, or take it over first with: " + target.In(helms.Namespace).Line("hull", "adopt", helms.Name)
	}
	if driven, ok := errors.AsType[*deploy.DrivenError](err); ok {
		return "once that is done: " + target.In(driven.Namespace).Line("hull", "adopt", driven.Name, "--released")
	}
	if outdated, ok := errors.AsType[*inspect.OutdatedError](err); ok {
		return outdatedHint(outdated, cmd, target)
	}
	if corrupt, ok := errors.AsType[*release.CorruptError](err); ok && release.CheckName(corrupt.Name) == nil {
		return "see its Secrets with: " +
			target.In(corrupt.Namespace).Line("kubectl", "get", "secrets", "-l", corrupt.Tool.RecordLabel+"="+corrupt.Name)
	}
	switch {
	case is[*inspect.NotFoundError](err) && cmd.Flags().Lookup("install") != nil:
		return "--install creates it; " + target.Line("hull", "list", "-A") + " shows the releases"
	case is[*inspect.NotFoundError](err):
		return target.Line("hull", "list", "-A") + " shows the releases"
	case errors.Is(err, controller.ErrNoCRD):
		return target.Line("hull", "controller", "install-crd") + " adds them"
	case is[*kube.UnreachableError](err), apierrors.IsUnauthorized(err):
		return "check the context and its credentials with " + target.Line("kubectl", "cluster-info") +
			", or choose another with --kube-context"
	}
	return ""
}

// immutableHint says how to change an immutable field. It never suggests deleting an object that may hold data.
func immutableHint(step *plan.Step, cmd *cobra.Command, target offer.Target) string {
	remove := []string{"delete", strings.ToLower(strings.TrimSuffix(step.Ref.Kind+"."+step.Ref.ID().Group, ".")), step.Ref.Name}
	target = target.In(step.Ref.Namespace)
	keep := fmt.Sprintf("keep the value that %s has, or give the new object another name", step.Ref)
	// Under another selector a new StatefulSet cannot adopt the old pods, and their names would block its own.
	sameSelector := document.Equal(step.Running.Get("spec", "selector"), step.Package.Get("spec", "selector"))
	// A custom resource may stand for a database.
	mayHoldData := plan.StageOf(step.Ref) == plan.CustomResources || object.PersistentVolume.Is(step.Running)
	switch {
	case mayHoldData || !step.Replaceable():
		return keep
	case cmd.Flags().Lookup("force-replace") != nil:
		return "--force-replace deletes the object and creates it anew"
	case object.StatefulSet.Is(step.Running) && sameSelector:
		return fmt.Sprintf("delete %s but leave its pods and PVCs, and run this again: %s", step.Ref,
			target.Line("kubectl", append(remove, "--cascade=orphan")...))
	case step.Running.GetText("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete":
		return keep
	}
	return fmt.Sprintf("if %s can go, delete it and run this again: %s", step.Ref, target.Line("kubectl", remove...))
}

// outdatedHint is for a release that Argo CD or Flux has taken over. It offers no command that writes,
// since only the user can decide which of the two tools is to go on.
func outdatedHint(outdated *inspect.OutdatedError, cmd *cobra.Command, target offer.Target) string {
	tool := outdated.Takeover.Tool.Title
	const effect = "takes back the objects that the package still has"
	switch {
	case isStackCommand(cmd):
		return "take the release out of the file; or set takeOwnership: true, which " + effect
	case cmd.Name() == "adopt":
		return fmt.Sprintf("leave the release to %s; or, once that has let go of it, pass --take-ownership", tool)
	case outdated.Tool == object.Helm && cmd.Flags().Lookup("adopt") != nil:
		return fmt.Sprintf("make the change through %s; or pass --adopt --take-ownership, which %s", tool, effect)
	case cmd.Flags().Lookup("take-ownership") != nil:
		return fmt.Sprintf("make the change through %s; or pass --take-ownership, which %s", tool, effect)
	}
	line := target.In(outdated.Namespace).Line("hull", "drift", "--all", "--everything")
	return fmt.Sprintf("this compares the objects as %s's: %s", tool, line)
}
