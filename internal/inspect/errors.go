package inspect

import (
	"errors"
	"fmt"
	"strings"

	"hull.dev/hull/internal/release"
)

// NotFoundError means that there is no such release.
type NotFoundError struct {
	Target
}

func (e *NotFoundError) Error() string {
	return fmt.Sprintf("there is no release %s in namespace %s", e.Name, e.Namespace)
}

// IsNotFound reports whether the error is, or wraps, a NotFoundError.
func IsNotFound(err error) bool {
	_, notFound := errors.AsType[*NotFoundError](err)
	return notFound
}

// AmbiguousError means that a search found a release of the name in several namespaces.
type AmbiguousError struct {
	Name       string
	Namespaces []string
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("there are releases named %s in several namespaces: %s", e.Name, strings.Join(e.Namespaces, ", "))
}

// NoNamespaceError means that a release's namespace does not exist.
type NoNamespaceError struct {
	Namespace string
}

func (e *NoNamespaceError) Error() string {
	return fmt.Sprintf("namespace %s does not exist", e.Namespace)
}

// NotDeployed returns the error for a release that has no state to compare or to restore.
func NotDeployed(head *release.Release) error {
	if head.Uninstalling {
		return fmt.Errorf("release %s in namespace %s is being uninstalled", head.Name, head.Namespace)
	}
	return fmt.Errorf("release %s in namespace %s has no deployed revision", head.Name, head.Namespace)
}

// NoRevision returns the error for a number that is not in a release's history.
func NoRevision(head *release.Release, number int) error {
	return fmt.Errorf("release %s has no revision %d; its history goes from %d to %d",
		head.Name, number, head.Revisions[0].Number, head.Newest().Number)
}
