package registry

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/sys/atomicfile"
)

func (c *Client) archivePath(digest string) string {
	dir := cmp.Or(c.ArchiveDir, filepath.Join(c.CacheDir, "archives"))
	return filepath.Join(dir, filepath.Base(strings.TrimPrefix(digest, "sha256:"))+".tgz")
}

// cached returns the archive with a digest, and reports whether the cache has it undamaged.
func (c *Client) cached(digest string) (Fetched, bool) {
	if digest == "" || c.CacheDir == "" {
		return Fetched{}, false
	}
	data, err := os.ReadFile(c.archivePath(digest))
	return Fetched{Archive: data, Digest: digest}, err == nil && Digest(data) == digest
}

// writeToCache ignores errors, since a cache that cannot be written only costs time.
func (c *Client) writeToCache(path string, data []byte) {
	if c.CacheDir == "" {
		return
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return
	}
	_ = atomicfile.Write(path, data, 0o600)
}

// Reopen reads the archive of a package that was fetched earlier back from the
// cache, and marks it as in use. It reports whether the cache still has the package.
func (c *Client) Reopen(fetched Fetched) (Fetched, bool) {
	cached, intact := c.cached(fetched.Digest)
	fetched.Archive = cached.Archive
	present := touch(cmp.Or(fetched.Checkout, c.archivePath(fetched.Digest)))
	if fetched.Checkout != "" {
		return fetched, present
	}
	return fetched, present && intact
}

// inUse is for how long after its last use an entry is safe from Trim.
const inUse = 10 * time.Minute

// touch notes that an entry is in use, and reports whether it exists.
func touch(entry string) bool { return os.Chtimes(entry, time.Time{}, time.Now()) == nil }

// Trim deletes the least recently used entries of some caches, until no more than limit bytes are left.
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
			// It is renamed first, so that a half-deleted checkout is never found under its commit's name.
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
