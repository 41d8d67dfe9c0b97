package document

import "fmt"

// Position is a place in a file. For a value from the command line, File is
// the flag as it was typed and Line is 0.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Origin says where a node comes from.
type Origin struct {
	File string
	// Inputs are the values that a template read to produce the node.
	Inputs []Input
}

// Input is a value that went into a rendered field, and the place that set it.
type Input struct {
	Key string
	At  Position
}

// Position returns where n was written, or the zero Position.
func (n *Node) Position() Position {
	if n == nil || n.Origin == nil {
		return Position{}
	}
	return Position{n.Origin.File, int(n.Line)}
}

// Error is an error at a position in a user's file.
type Error struct {
	At  Position
	Err error
}

// Errorf returns an *Error.
func Errorf(at Position, format string, args ...any) error {
	return &Error{At: at, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	if e.At.File == "" {
		return e.Err.Error()
	}
	return e.At.String() + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }
