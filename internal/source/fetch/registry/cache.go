package registry

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const inUse = 10 * time.Minute

// touch notes that an entry is in use, and reports whether it exists.
func touch(entry string) bool { return os.Chtimes(entry, time.Time{}, time.Now()) == nil }

// Trim deletes the oldest of what some caches hold, until no more than limit bytes are left.
// It spares what was used a moment ago, since a render may be reading that.
func Trim(cacheDirs []string, limit int64) {
	var entries []string
	for _, dir := range cacheDirs {
		more, _ := filepath.Glob(filepath.Join(dir, "*", "[^.]*")) // What is being written starts with a dot.
		entries = append(entries, more...)
	}
	slices.SortFunc(entries, func(a, b string) int { return modified(b).Compare(modified(a)) })
	for _, entry := range entries {
		if size := sizeOf(entry); size <= limit || time.Since(modified(entry)) < inUse {
			limit -= size
		} else {
			// Half a checkout must never stand under its commit's name.
			gone := filepath.Join(filepath.Dir(entry), ".deleting-"+filepath.Base(entry))
			_ = os.Rename(entry, gone)
			_ = os.RemoveAll(gone)
		}
	}
}

func sizeOf(path string) (size int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
