package outdated

import "errors"

// noSourceError means that hull knows of no place to look for a release's versions. Unlike
// other errors it is an answer, and would be the same on the next run.
type noSourceError struct{ why string }

func (e *noSourceError) Error() string { return e.why }

var (
	errGit     = &noSourceError{"it comes from git, where hull looks for no versions"}
	errArchive = &noSourceError{"the address is that of one archive, and lists no versions"}
)

func isNoSource(err error) bool {
	_, ok := errors.AsType[*noSourceError](err)
	return ok
}

// unansweredError is a request to a source that has failed, as against a package that cannot be read.
type unansweredError struct{ error }

func (e unansweredError) Unwrap() error { return e.error }

func isUnanswered(err error) bool {
	_, ok := errors.AsType[unansweredError](err)
	return ok
}
