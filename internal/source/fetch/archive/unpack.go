// Package archive reads and writes packages as gzipped tar files.
//
// An archive is unpacked into memory and never onto disk, so no entry can overwrite a file.
// Even so, an archive is refused if it has a link, or a path that leads out of it.
package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"github.com/klauspost/compress/gzip"
)

// The limits on what an archive holds.
const (
	MaxSize  = 100 << 20
	MaxFiles = 20_000
)

// HasExtension reports whether a name is that of an archive.
func HasExtension(name string) bool {
	return strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz")
}

// Unpack returns an archive's files, without the one directory that holds them all.
func Unpack(r io.Reader) (fs.FS, error) {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, fmt.Errorf("not a gzipped archive: %w", err)
	}
	limited := &io.LimitedReader{R: unzipped, N: MaxSize}
	files, err := readFiles(tar.NewReader(limited))
	if err == nil {
		_, err = io.Copy(io.Discard, limited) // gzip checks its checksum only at the end of the stream.
	}
	switch {
	case limited.N == 0:
		return nil, errTooLarge
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the archive is cut short")
	case err != nil:
		return nil, err
	}
	if top, _ := files.ReadDir("."); len(top) == 1 && top[0].IsDir() {
		return fs.Sub(files, top[0].Name())
	}
	return files, nil
}

// Files returns the content of each file in an archive, by its path.
func Files(r io.Reader) (map[string][]byte, error) {
	unpacked, err := Unpack(r)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	err = fs.WalkDir(unpacked, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files[name], err = fs.ReadFile(unpacked, name)
		return err
	})
	return files, err
}

var errTooLarge = fmt.Errorf("the archive holds more than the limit of %d MiB", MaxSize>>20)

func readFiles(entries *tar.Reader) (fstest.MapFS, error) {
	files := fstest.MapFS{}
	size := int64(0)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		name := strings.ReplaceAll(header.Name, `\`, "/")
		size += min(header.Size, MaxSize+1) // A header may claim a size that would overflow the sum.
		switch {
		case strings.Contains("/"+name+"/", "/../") || path.IsAbs(name):
			return nil, fmt.Errorf("the archive's entry %q leads out of it", header.Name)
		case header.Typeflag == tar.TypeDir, header.Typeflag == tar.TypeXGlobalHeader:
			continue
		case header.Typeflag != tar.TypeReg:
			return nil, fmt.Errorf("the archive's entry %q is a link or a device, and only files are allowed", header.Name)
		case size > MaxSize:
			return nil, errTooLarge
		case len(files) == MaxFiles:
			return nil, fmt.Errorf("the archive holds more than the limit of %d files", MaxFiles)
		case strings.HasPrefix(path.Base(name), "._"): // macOS's tar adds one beside each file.
			continue
		}
		data := make([]byte, header.Size)
		if _, err := io.ReadFull(entries, data); err != nil {
			return nil, err
		}
		files[path.Clean(name)] = &fstest.MapFile{Data: data, Mode: 0o644}
	}
}
