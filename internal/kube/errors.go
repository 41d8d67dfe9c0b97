package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/kube/message"
)

// UnreachableError means that the API server gave no answer.
type UnreachableError struct {
	Host string
	Err  error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("cannot reach the cluster at %s: %v", e.Host, e.Err)
}

func (e *UnreachableError) Unwrap() error { return e.Err }

// NotServedError means that the cluster has no such kind in that version.
type NotServedError struct {
	APIVersion, Kind string
	// Instead is a version in which the kind is served, if there is one.
	Instead *Resource
}

func (e *NotServedError) Error() string {
	text := fmt.Sprintf("the cluster does not serve %s in %s", e.Kind, e.APIVersion)
	if e.Instead != nil {
		text += ", but in " + e.Instead.APIVersion
	}
	return document.Printable(text)
}

// Fatal reports whether an error is about the connection or the caller, so that no other
// request would fare better. The server's refusal of one object or one kind is not fatal.
func Fatal(err error) bool {
	if _, notServed := errors.AsType[*NotServedError](err); err == nil || notServed {
		return false
	}
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return !answered || apierrors.IsUnauthorized(err)
}

// OverQuota reports whether a ResourceQuota refused a write.
func OverQuota(err error) bool {
	return apierrors.IsForbidden(err) && message.QuotaExceeded(err.Error())
}

// Transient reports whether an error may be a temporary outage, so that the same request could succeed later.
func Transient(err error) bool {
	if status, answered := errors.AsType[*apierrors.StatusError](err); answered {
		code := status.Status().Code
		return code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
	}
	_, unreachable := errors.AsType[*UnreachableError](err)
	return unreachable || errors.Is(err, context.DeadlineExceeded)
}
