// Package heap tunes the garbage collector for a program that is soon over.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

// DelayFirstCollection lets the process grow to size bytes before it first collects.
// By default Go starts at 4 MiB, and a short command spends a third of its time
// marking trees that it is still building. Afterwards the defaults are back.
func DelayFirstCollection(size int64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(size)
	runtime.AddCleanup(new(*int), func(struct{}) {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}, struct{}{})
}
