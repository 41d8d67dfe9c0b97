package archive

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
)

// tarball gives each file its own name as content. One with a size of its own gets none, and ends the archive.
func tarball(t *testing.T, headers ...tar.Header) []byte {
	t.Helper()
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	entries := tar.NewWriter(zipped)
	for _, header := range headers {
		var content []byte
		if header.Typeflag == 0 && header.Size == 0 {
			content, header.Size = []byte(header.Name), int64(len(header.Name))
		}
		if err := entries.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
		if _, err := entries.Write(content); err != nil {
			t.Fatal(err)
		}
	}
	_ = entries.Close() // It objects to content that was left out on purpose.
	if err := zipped.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestUnpackDropsTheTopDirectory(t *testing.T) {
	for _, name := range []string{"app/sub/file", "./app/sub/file", `app\sub\file`} {
		files, err := Unpack(bytes.NewReader(tarball(t, tar.Header{Name: "app/", Typeflag: tar.TypeDir}, tar.Header{Name: "._app"},
			tar.Header{Name: name})))
		if err != nil {
			t.Fatal(err)
		}
		if content, err := fs.ReadFile(files, "sub/file"); string(content) != name {
			t.Errorf("%s: got %q, %v", name, content, err)
		}
	}
}

func TestUnpackRefuses(t *testing.T) {
	many := make([]tar.Header, MaxFiles+1)
	for i := range many {
		many[i].Name = strconv.Itoa(i)
	}
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"parent":       {tarball(t, tar.Header{Name: "../file"}), "leads out"},
		"inner parent": {tarball(t, tar.Header{Name: "app/../../file"}), "leads out"},
		"backslashes":  {tarball(t, tar.Header{Name: `app\..\..\file`}), "leads out"},
		"absolute":     {tarball(t, tar.Header{Name: "/file"}), "leads out"},
		"symlink":      {tarball(t, tar.Header{Name: "app/link", Typeflag: tar.TypeSymlink, Linkname: "file"}), `"app/link" is a link`},
		"hard link":    {tarball(t, tar.Header{Name: "app/link", Typeflag: tar.TypeLink, Linkname: "file"}), `"app/link" is a link`},
		"large file":   {tarball(t, tar.Header{Name: "file", Size: 1 << 40}), "limit of 100 MiB"},
		"large sum":    {tarball(t, tar.Header{Name: "small"}, tar.Header{Name: "file", Size: MaxSize - 1}), "limit of 100 MiB"},
		"many files":   {tarball(t, many...), "limit of 20000 files"},
		"no content":   {tarball(t, tar.Header{Name: "file", Size: 10}), "cut short"},
		"plain text":   {[]byte("this is not an archive"), "not a gzipped archive"},
	} {
		if _, err := Unpack(bytes.NewReader(c.archive)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestUnpackNoticesDamage(t *testing.T) {
	whole := tarball(t, tar.Header{Name: "app/one"}, tar.Header{Name: "app/two"})
	for size := range whole {
		if _, err := Unpack(bytes.NewReader(whole[:size])); err == nil {
			t.Errorf("the first %d of %d bytes were accepted", size, len(whole))
		}
	}
	whole[len(whole)-8]++ // The checksum.
	if _, err := Unpack(bytes.NewReader(whole)); err == nil {
		t.Error("a wrong checksum was accepted")
	}
}
