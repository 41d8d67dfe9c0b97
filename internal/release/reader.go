package release

import (
	"context"

	"hull.dev/hull/internal/data/object"
)

// Reader reads the releases of an installer other than hull.
type Reader interface {
	// List returns each release with its installer's traits in Tool, and with Read
	// set. One whose record cannot be read is returned too, and its Read fails.
	List(ctx context.Context, query Query) ([]*Release, error)
	// Index is List for a caller that takes one release at a time. It reads only metadata.
	Index(ctx context.Context, query Query) ([]Entry, error)
}

// Entry is a release whose record may not have been read yet.
type Entry struct {
	object.Owner
	Deployed bool
	// Fetch makes the requests. What it returns decodes the record, which takes far more memory, and gives nil if that has gone meanwhile.
	Fetch func(context.Context) (decode func() *Release, err error)
}

// Open is Fetch and decoding in one.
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
	// Cached spares the server work, and may miss what was written a moment ago.
	Cached bool
}

// Driver is a program that runs an installer by itself, and would undo what hull does to its releases.
type Driver struct {
	Name, Title string
	// Manager is the field manager under which it writes.
	Manager string
	// LetGo says how to make it give a release up, and leave it running.
	LetGo string
}
