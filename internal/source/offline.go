package source

import "context"

// Printer is a source that prints a render itself, as a chart does to match helm template.
type Printer interface {
	Print(ctx context.Context, in Input) ([]Document, error)
}

// Document is a part of a render, as text.
type Document struct {
	// File is its template's path, with or without a first step that is the package's name.
	File, Text string
	Role       Role
}

// Role is what a document is for.
type Role int

// The roles.
const (
	Manifest Role = iota
	CRD
	Hook
	Test
)

// Linter is a source with lint rules of its own. Only those decide whether hull lint fails.
type Linter interface {
	Lint(ctx context.Context, in Input) ([]LintFinding, error)
}

// LintFinding is a finding of a Linter.
type LintFinding struct {
	// Severity is error, warning or info.
	Severity, File, Message string
}
