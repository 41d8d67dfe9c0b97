package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/watch"
)

// eventPrinter observes a watcher. It prints from a goroutine of its own, so that a slow reader cannot delay the watcher.
type eventPrinter struct {
	app      *App
	format   report.Format
	notifier *watch.Notifier
	batches  chan watch.Batch
}

func newEventPrinter(app *App, format report.Format) *eventPrinter {
	const bufferedBatches = 10_000
	return &eventPrinter{app: app, format: format, batches: make(chan watch.Batch, bufferedBatches)}
}

// Events queues a batch for printing. If the queue is full, it drops the batch with a warning, and does not block.
func (p *eventPrinter) Events(batch watch.Batch) {
	if p.notifier != nil {
		p.notifier.Events(batch)
	}
	select {
	case p.batches <- batch:
	default:
		p.app.console.Warn(fmt.Sprintf("%d events are not printed, since nobody reads standard output", len(batch.Events)))
	}
}

func (p *eventPrinter) Condition(c watch.Condition) {
	if p.notifier != nil {
		p.notifier.Condition(c)
	}
	p.app.console.Warn(c.String())
}

// run prints and notifies until ctx ends, or the output is closed.
func (p *eventPrinter) run(ctx context.Context) error {
	if p.notifier != nil {
		go p.notifier.Run(ctx)
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case batch := <-p.batches:
			for _, event := range batch.Events {
				if err := p.print(event); err != nil {
					return err
				}
			}
		}
	}
}

func (p *eventPrinter) print(e watch.Event) error {
	line := fmt.Sprintf("%s  %-8s  %s  %s  %s", e.Time.Format(time.RFC3339), e.Event, e.Subject(), e.Values(), e.By())
	if p.format == report.JSON {
		tree, err := document.FromNative(e)
		if err != nil {
			return err
		}
		line = string(tree.JSON())
	}
	_, err := fmt.Fprintln(p.app.Stdout, strings.TrimSpace(line))
	return err
}
