package controller

import (
	"cmp"
	"errors"
	"strings"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/source/fetch/registry"
)

// state is how a HullRelease compares with its spec. stateOf names it, and pass.act has a case for each.
type state string

const (
	// deleting means that the object has a deletion timestamp.
	deleting state = "deleting"
	// suspended means that spec.suspend is set.
	suspended state = "suspended"
	// inputUnknown means that the cluster did not answer, or that the controller is stopping. That says nothing about the release.
	inputUnknown state = "input unknown"
	// valuesMissing means that an object or a key in valuesFrom does not exist yet.
	valuesMissing state = "values missing"
	// inputInvalid means that the values cannot be read or used.
	inputInvalid state = "input invalid"

	// upToDate means that this very input is deployed, so only changes by others are left to look for.
	upToDate state = "up to date"
	// exhausted means that this input has failed as often as spec.retries allows.
	exhausted state = "exhausted"
	// backingOff means that this input has failed, and that its next attempt is not due yet.
	backingOff state = "backing off"

	// sourceRefused means that a deploy is due, but the remote package is not allowed, lacks the version or is not signed.
	sourceRefused state = "source refused"
	// sourceNotReady means that a deploy is due, but the remote package cannot be fetched yet.
	sourceNotReady state = "source not ready"
	// outOfDate means that a deploy is due, and can begin.
	outOfDate state = "out of date"
)

// observation is all that the state of a HullRelease depends on.
type observation struct {
	object *hullv1.HullRelease
	// input and inputErr are the result of readInput. It is not called for an object that is being deleted or is suspended.
	input    input
	inputErr error
	// stopping is set if the controller is shutting down.
	stopping bool
	// deployedPackages is what input.packages was at the last deploy.
	deployedPackages uint64
	// backingOff is set if the delay after this input's last failure has not passed.
	backingOff bool
}

// stateOf names the state of a HullRelease. It makes no request, and reads no clock. The first case that fits counts.
func stateOf(seen observation) state {
	switch {
	case isDeleting(seen.object):
		return deleting
	case seen.object.Spec.Suspend:
		return suspended
	case seen.stopping || isUnreachable(seen.readErr()):
		return inputUnknown
	case isMissing(seen.inputErr):
		return valuesMissing
	case seen.inputErr != nil:
		return inputInvalid
	case isDeployedFrom(seen.object.Status, seen.input) && seen.deployedPackages == seen.input.packages:
		return upToDate
	case hasNoAttemptLeft(seen.object, seen.input):
		return exhausted
	case seen.backingOff:
		return backingOff
	}
	return deployStateOf(seen.input)
}

// deployStateOf names the state of an object that is due for a deploy, which only its source can still prevent.
func deployStateOf(in input) state {
	switch {
	case in.sourceErr == nil:
		return outOfDate
	case isRefused(in.sourceErr):
		return sourceRefused
	}
	return sourceNotReady
}

// hasInput reports whether the input has been read in this state, and so the source has been polled.
func (s state) hasInput() bool {
	switch s {
	case deleting, suspended, inputUnknown, valuesMissing, inputInvalid:
		return false
	}
	return true
}

// readErr is the error from reading the values or, failing that, the source.
func (seen observation) readErr() error { return cmp.Or(seen.inputErr, seen.input.sourceErr) }

func isDeleting(o *hullv1.HullRelease) bool { return !o.DeletionTimestamp.IsZero() }

func isDeployedFrom(status hullv1.HullReleaseStatus, in input) bool {
	return status.Phase == hullv1.Deployed && status.ObservedInput == in.digest
}

const defaultRetries = 3

// attemptsFor returns how often one input may be tried: once, and then its retries.
func attemptsFor(spec hullv1.HullReleaseSpec) int64 {
	if spec.Retries == nil {
		return 1 + defaultRetries
	}
	return 1 + int64(*spec.Retries)
}

func hasNoAttemptLeft(o *hullv1.HullRelease, in input) bool {
	if int64(o.Status.Failures) < attemptsFor(o.Spec) {
		return false
	}
	if in.sourceErr != nil { // The source's digest is not known, and an outage must not look like a new version.
		return strings.HasPrefix(o.Status.FailedInput, in.specDigest)
	}
	return o.Status.FailedInput == in.String()
}

func isUnreachable(err error) bool {
	_, unreachable := errors.AsType[*kube.UnreachableError](err)
	return unreachable
}

func isRefused(err error) bool {
	_, refused := errors.AsType[*registry.RefusedError](err)
	return refused
}
