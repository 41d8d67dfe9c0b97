package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// delayFirstCollection lets the heap reach 48 MiB before the first garbage collection, which saves a short command
// a fifth of its time. By default Go collects at 4 MiB and at each doubling, and marks the same growing trees each time.
func delayFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(1200)
	// Nothing refers to this pointer, so its cleanup runs after the first collection.
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
