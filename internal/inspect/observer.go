package inspect

import (
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/release"
)

// Observer is told what a workflow is doing, from any goroutine.
type Observer interface {
	Warn(text string)
	Note(text string)
	// Advise reports something that the user can change. The Observer adds what to type, by the topic.
	Advise(topic Topic, text string)
	// Waiting is called about once a second while objects become ready or are
	// deleted, and with no progress when the workflow begins to wait for a lock.
	Waiting(progress ready.Progress)
	// Show gets the masked log of a container that has crashed during a wait. It is for a terminal alone.
	Show(log release.Log)
}

// Silent is an Observer that drops everything.
type Silent struct{}

// Warn does nothing.
func (Silent) Warn(string) {}

// Note does nothing.
func (Silent) Note(string) {}

// Advise does nothing.
func (Silent) Advise(Topic, string) {}

// Waiting does nothing.
func (Silent) Waiting(ready.Progress) {}

// Show does nothing.
func (Silent) Show(release.Log) {}

// Topic is what a piece of advice is about.
type Topic int

// The topics.
const (
	// UndeployedOverrides: the overrides in use are those of a revision that failed.
	UndeployedOverrides Topic = iota
	// AbsentNamespace: a dry run is for a namespace that does not exist.
	AbsentNamespace
	// AdditionsStay: a reconcile leaves fields that were added by hand.
	AdditionsStay
	// EphemeralStays: a reconcile leaves an ephemeral container.
	EphemeralStays
	// RewrittenField: admission changes a field that the record knows nothing of.
	RewrittenField
)
