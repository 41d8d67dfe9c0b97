package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/engine/audit"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/sys/markup"
	"hull.dev/hull/internal/watch"
)

// auditFlag is --audit-log.
type auditFlag struct {
	auditFiles []string
}

func (a *auditFlag) registerAuditLog(flags *pflag.FlagSet) {
	flags.StringArrayVar(&a.auditFiles, "audit-log", nil,
		"name the people from the cluster's audit log: a `file`, or - for standard input (repeatable)")
}

// auditLogs has the open files of each context. A nil file is standard input.
type auditLogs map[string][]*os.File

// openAuditLogs opens the files before any request, so that a wrong path fails at once.
// A log is one cluster's, so with several contexts each file has to name its own, as in CONTEXT=FILE.
func (a *auditFlag) openAuditLogs(app *App) (_ auditLogs, err error) {
	logs := auditLogs{}
	readsStdin := false
	for _, path := range a.auditFiles {
		context := app.cluster.CurrentContext
		if len(app.contexts) > 1 {
			context, path, _ = strings.Cut(path, "=")
			if !slices.Contains(app.contexts, context) {
				return nil, usagef("with several contexts, --audit-log takes CONTEXT=FILE, for one of %s", strings.Join(app.contexts, ", "))
			}
		}
		if path == "-" && readsStdin {
			return nil, usagef("only one audit log can be standard input")
		}
		var file *os.File
		if path == "-" {
			readsStdin = true
		} else if file, err = os.Open(path); err != nil {
			return nil, fmt.Errorf("--audit-log: %w", err)
		}
		logs[context] = append(logs[context], file)
	}
	return logs, nil
}

func (logs auditLogs) close() {
	for _, files := range logs {
		for _, file := range files {
			_ = file.Close() // It was only read, or is nil.
		}
	}
}

// reader returns what reads the files of the app's context, or nil if that has none.
func (logs auditLogs) reader(app *App) inspect.AuditLog {
	files := logs[app.cluster.CurrentContext]
	if len(files) == 0 {
		return nil
	}
	return func(log *audit.Log) error {
		for _, file := range files {
			name, in := "stdin", app.Stdin
			if file != nil {
				name, in = file.Name(), file
			}
			if err := log.Read(name, in, app.console.warnOf); err != nil {
				return fmt.Errorf("read the audit log: %w", err)
			}
		}
		return nil
	}
}

// followers is reader for a watcher. Standard input and a named pipe are read until they end, and a file for ever.
func (logs auditLogs) followers(app *App) (followers []watch.AuditSource) {
	for _, file := range logs[app.cluster.CurrentContext] {
		followers = append(followers, func(ctx context.Context, f audit.Follower) {
			f.Warn = app.console.warnOf
			if file == nil {
				f.Stream("stdin", app.Stdin)
			} else {
				f.File(ctx, file)
			}
		})
	}
	return followers
}

// attribute names the people in a report of a cluster, if the app's context has an audit log.
func (logs auditLogs) attribute(ctx context.Context, app *App, c *cluster, found *drift.Report) (*drift.Report, error) {
	read := logs.reader(app)
	if read == nil || found == nil {
		return found, nil
	}
	named, span, err := c.Attribute(ctx, *found, read)
	if err != nil {
		return nil, err
	}
	note := span.String()
	if unnamed := named.Unattributed(); unnamed > 0 && !span.From.IsZero() {
		note += fmt.Sprintf(" It names nobody for %s.", markup.Count(unnamed, "finding"))
	}
	app.console.Note(note)
	return &named, nil
}
