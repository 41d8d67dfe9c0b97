package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"maps"
	"path"
	"slices"
	"time"
)

// Pack returns an archive of the files under one directory. It holds no time,
// owner or mode of theirs, so the same files always give the same bytes.
func Pack(dir string, files map[string][]byte) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	entries := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: path.Join(dir, name), Size: int64(len(files[name])), Mode: 0o644, ModTime: time.Unix(0, 0)}
		if err := entries.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := entries.Write(files[name]); err != nil {
			return nil, err
		}
	}
	if err := entries.Close(); err != nil {
		return nil, err
	}
	if err := zipped.Close(); err != nil {
		return nil, err
	}
	// An archive beyond the limits is refused here, before it is published to people who could not unpack it.
	_, err := Unpack(bytes.NewReader(out.Bytes()))
	return out.Bytes(), err
}
