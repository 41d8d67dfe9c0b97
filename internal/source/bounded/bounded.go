// Package bounded holds Go templates to limits of time and memory. It serves a chart's templates and a helmfile's.
//
// Go can neither measure nor stop a running template. A chart is therefore rendered in a process of its own, which
// [WatchMemory] ends. A helmfile's templates are many, small, and call back into hull, so [Render] runs them
// in hull's process: it watches from the side, and stops them at the checkpoints that [AddCheckpoints] has put in.
package bounded

import (
	"context"
	"fmt"
	"runtime/metrics"
	"time"

	"hull.dev/hull/internal/source"
)

// The limits of one render, beside those of package source.
const (
	MaxMemory = 512 << 20
	MaxStack  = 128 << 20
)

// Each limit has its error.
var (
	ErrTooSlow       = fmt.Errorf("its templates take longer than the limit of %s", source.MaxDuration)
	ErrTooMuchMemory = fmt.Errorf("its templates take more than the limit of %d MiB of memory", MaxMemory>>20)
	ErrTooDeep       = fmt.Errorf("its templates nest deeper than the limit of %d MiB of stack; a value may contain itself", MaxStack>>20)
	ErrTooLarge      = fmt.Errorf("the render is larger than the limit of %d MiB", source.MaxOutput>>20)
)

// watchInterval is the time between two looks at the memory.
const watchInterval = 10 * time.Millisecond

// WatchMemory calls exceeded when the heap or the stacks of the whole process pass their limit.
func WatchMemory(ctx context.Context, exceeded func(error)) {
	for ctx.Err() == nil {
		time.Sleep(watchInterval)
		if err := readMemory().check(memory{}, 1); err != nil {
			exceeded(err)
		}
	}
}

// memory is in bytes.
type memory struct{ heap, stacks uint64 }

// readMemory reads Go's own metrics, which count an allocation as soon as it is made, and so before much of it has been filled.
func readMemory() memory {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return memory{heap: samples[0].Value.Uint64(), stacks: samples[1].Value.Uint64()}
}

// check returns an error if the memory has grown by more than so many times its limit.
func (m memory) check(before memory, times uint64) error {
	switch {
	case m.heap > 2*before.heap+times*MaxMemory: // Go lets the heap double before it collects the garbage.
		return ErrTooMuchMemory
	case m.stacks > before.stacks+times*2*MaxStack: // A stack grows by doubling.
		return ErrTooDeep
	}
	return nil
}
