package release

import (
	"context"
	"time"

	"hull.dev/hull/internal/data/object"
)

// Installer describes a program that keeps records of its releases in the cluster.
// Each has one package that provides this value, and package installers lists them all.
type Installer struct {
	// Tool has its name, its traits, and the field managers that are its own.
	Tool object.Tool
	// Storage says which objects to watch, to learn when one of its releases changes.
	Storage []Storage
	// IsRecord reports whether an object is a part of one of its records. It gets only the object's metadata.
	IsRecord func(object.Object) bool
	// DriverOf returns the program that runs the installer for a release, or the zero Driver. It gets the release's objects,
	// running or as recorded, and can list a kind in the whole cluster. It is nil if the installer has no drivers.
	DriverOf func(head *Release, objects []object.Object, list func(object.GroupKind) []object.Object) Driver
}

// Storage is one kind of object in which an installer keeps records.
type Storage struct {
	APIVersion, Kind string
	// Selector is a label selector for the objects that change with each step of a run.
	Selector string
	// NameLabel is their label that has the name of the release.
	NameLabel string
	// Optional says that few clusters keep records there, so that a user who may not read the kind can do without.
	Optional bool
}

// Reader reads the releases of an installer other than hull.
type Reader interface {
	// List returns each release with Tool and Read set.
	// A release whose record cannot be read is returned too, and its Read fails.
	List(ctx context.Context, query Query) ([]*Release, error)
	// Index is List for a caller that takes one release at a time. It reads only metadata.
	Index(ctx context.Context, query Query) ([]Entry, error)
}

// Entry is a release whose record may not have been read yet.
type Entry struct {
	object.Owner
	Deployed bool
	// Changed is no earlier than the start of its last run.
	Changed time.Time
	// Fetch downloads the record. Decoding takes far more memory, so the caller decides when to call decode,
	// which returns nil if the release has gone since it was listed.
	Fetch func(context.Context) (decode func() *Release, err error)
}

// Open downloads and decodes the record. It returns nil if the release has gone since it was listed.
func (e Entry) Open(ctx context.Context) (*Release, error) {
	decode, err := e.Fetch(ctx)
	if err != nil {
		return nil, err
	}
	return decode(), nil
}

// Query narrows a list of releases. An empty namespace or name means all.
type Query struct {
	Namespace, Name string
	// History includes the superseded revisions, which may be most of the data.
	History bool
	// Cached reads from the API server's cache. That spares it work, and may miss what was written a moment ago.
	Cached bool
}

// Driver is a program, such as Flux, that runs an installer by itself. It would undo what hull does to its releases.
type Driver struct {
	Name, Title string
	// Manager is the field manager under which it writes.
	Manager string
	// HowToRelease tells the user how to make it give a release up, and leave it running.
	HowToRelease string
	// Settings is its object for the release, if that can list fields to ignore.
	Settings object.ID
}
