package ready

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

// Gone returns once none of the objects exists. A new object of the same name does not count.
func Gone(ctx context.Context, client *kube.Client, objects []object.Object, options Options) error {
	total := len(objects)
	start := time.Now()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, pollEvery) {
		readings, err := readThroughOutage(ctx, client, object.Refs(objects), options.Selector)
		if err != nil {
			return err
		}
		objects = slices.DeleteFunc(slices.Clone(objects), func(o object.Object) bool {
			now := readings[o.Ref()]
			return now.Err == nil && now.Object.UID() != o.UID()
		})
		if len(objects) == 0 {
			return nil
		}

		progress := Progress{Done: total - len(objects), Total: total}
		var lingering []error
		for _, o := range objects[:min(len(objects), maxExplained)] {
			health := Health{Ref: o.Ref(), State: Progressing, Message: readings[o.Ref()].Object.Deletion()}
			if err := readings[o.Ref()].Err; err != nil {
				health.State = Unknown
				health.Message = err.Error()
			}
			progress.Pending = append(progress.Pending, health)
			lingering = append(lingering, errors.New(health.String()))
		}
		if time.Since(start) >= options.Timeout {
			return fmt.Errorf("not gone after %s: %w", options.Timeout, errors.Join(lingering...))
		}
		// Most deletions are over within the first short pauses, and are not worth a report.
		if options.Progress != nil && pause == pollEvery {
			options.Progress(progress)
		}
		if err := kube.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
