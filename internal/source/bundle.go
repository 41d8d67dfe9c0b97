package source

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch/archive"
)

// Bundler is a source that a revision can store. Plain manifests are none, since they have no values to check.
type Bundler interface {
	// Bundle returns the files that it takes to render the source again, with no other file and no download.
	Bundle(used release.Used) (Bundle, error)
}

// Bundle is a [release.Bundle] that is not compressed.
type Bundle struct {
	Used  release.Used
	Files map[string][]byte
}

// Digest is equal for two bundles just if one can stand for the other.
func (s Bundle) Digest() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %q\n", s.Used.Profile, s.Used.Environment, s.Used.Files, s.Used.RemoteLayers)
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		fmt.Fprintf(hash, "%q %x\n", name, sha256.Sum256(s.Files[name]))
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// Pack returns the bundle as a record stores it. It refuses one that is past the record's limit.
func (s Bundle) Pack() (release.Bundle, error) {
	size := 0
	for _, data := range s.Files {
		size += len(data)
	}
	if size > release.MaxRecordSize {
		return release.Bundle{}, fmt.Errorf("it is larger than %w of %d MiB", release.ErrTooLarge, release.MaxRecordSize>>20)
	}
	packed, err := archive.Pack("package", s.Files)
	return release.Bundle{Used: s.Used, Archive: packed}, err
}

// Unpack undoes [Bundle.Pack].
func Unpack(stored release.Bundle) (Bundle, error) {
	files, err := archive.Files(bytes.NewReader(stored.Archive))
	return Bundle{Used: stored.Used, Files: files}, err
}
