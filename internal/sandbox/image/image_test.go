package image

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
	"time"
)

func files(owner int, modified time.Time) fs.FS {
	owned := &tar.Header{Uid: owner, Gid: owner}
	return fstest.MapFS{
		"bin":      {Mode: fs.ModeDir | 0o755, ModTime: modified, Sys: owned},
		"bin/dash": {Mode: fs.ModeSetuid | 0o755, Data: []byte("program"), ModTime: modified, Sys: owned},
		"bin/sh":   {Mode: fs.ModeSymlink | 0o777, Data: []byte("dash"), ModTime: modified, Sys: owned},
		"tmp":      {Mode: fs.ModeDir | fs.ModeSticky | 0o777, ModTime: modified, Sys: owned},
	}
}

func TestLayerKeepsLinksAndTheStickyBitButNoOwnerOrSetuid(t *testing.T) {
	var layer bytes.Buffer
	if err := writeTar(&layer, files(1000, time.Now())); err != nil {
		t.Fatal(err)
	}
	var got []string
	archive := tar.NewReader(&layer)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		got = append(got, fmt.Sprintf("%s %o %d:%d %d %s", header.Name, header.Mode, header.Uid, header.Gid, header.Size, header.Linkname))
	}
	want := []string{"bin 755 0:0 0 ", "bin/dash 755 0:0 7 ", "bin/sh 777 0:0 0 dash", "tmp 1777 0:0 0 "}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheSameFilesGiveTheSameArchive(t *testing.T) {
	save := func(layer fs.FS) []byte {
		path := filepath.Join(t.TempDir(), "image.tar")
		if err := (Image{Arch: "amd64", Layers: []fs.FS{layer}}).Save(t.Context(), path, "localhost/a:1"); err != nil {
			t.Fatal(err)
		}
		archive, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return archive
	}
	if !bytes.Equal(save(files(0, time.Unix(1, 0))), save(files(1000, time.Now()))) {
		t.Error("the archive depends on who built it, or when")
	}
}
