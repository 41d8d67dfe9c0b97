package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/ignore"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/values/sops"
)

const maxFiles = 20_000

// read collects the chart's files as Helm's loader does: it follows links, and skips what
// .helmignore names. That loader reads only from disk, and a location may be any file system.
// See https://github.com/helm/helm/blob/v4.3.2/pkg/chart/v2/loader/directory.go.
func (c *Chart) read(at fetch.Location) error {
	rules, err := ignoreRules(at)
	if err != nil {
		return err
	}
	fsys, dir := at.FS, at.Dir
	bytesLeft := archive.MaxDecompressedChartSize
	seen := 0
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		entries, err := fs.ReadDir(fsys, path.Join(dir, queue[0]))
		if err != nil {
			return err
		}
		seen += len(entries)
		if seen > maxFiles {
			return fmt.Errorf("it holds more than the limit of %d files", maxFiles)
		}
		for _, entry := range entries {
			name := path.Join(queue[0], entry.Name())
			info, err := fs.Stat(fsys, path.Join(dir, name))
			switch {
			// A mounted ConfigMap holds each file a second time, under ..data. A file that hull is writing has such a name too.
			case strings.HasPrefix(entry.Name(), ".."), wasReplaced(name, entry, err):
			case err != nil:
				return err
			case rules.Ignore(name, info):
			case info.IsDir():
				queue = append(queue, name)
				c.dirs = append(c.dirs, name)
			case !info.Mode().IsRegular():
				return fmt.Errorf("%s is not a regular file", name)
			case info.Size() > bytesLeft:
				return fmt.Errorf("it is larger than the limit of %d MiB", archive.MaxDecompressedChartSize>>20)
			default:
				size, err := c.addFile(fsys, dir, name, bytesLeft)
				bytesLeft -= size
				if err != nil && !wasReplaced(name, entry, err) {
					return err
				}
			}
		}
	}
	c.sortFiles()
	return nil
}

// wasReplaced reports whether an error means that an archive of charts/ has gone since it was listed.
// Another release or run that has built the chart's dependencies deletes the old ones.
func wasReplaced(name string, entry fs.DirEntry, err error) bool {
	isArchive, _ := path.Match("charts/*.tgz", name)
	if !isArchive || !entry.Type().IsRegular() {
		return false
	}
	return errors.Is(err, fs.ErrNotExist)
}

// sortFiles puts the files in the order of Helm's walk, which is depth first. That decides the order of templates and crds/.
func (c *Chart) sortFiles() {
	slices.SortFunc(c.files, func(a, b archive.BufferedFile) int {
		return slices.Compare(strings.Split(a.Name, "/"), strings.Split(b.Name, "/"))
	})
}

// ignoreRules returns the rules of .helmignore. An archive has none, since Helm loads every file in one.
func ignoreRules(at fetch.Location) (*ignore.Rules, error) {
	rules := ignore.Empty()
	if at.Packed {
		return rules, nil
	}
	if text, err := fs.ReadFile(at.FS, path.Join(at.Dir, ignore.HelmIgnore)); err == nil {
		if rules, err = ignore.Parse(bytes.NewReader(text)); err != nil {
			return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
		}
	}
	rules.AddDefaults()
	return rules, nil
}

// addFile returns how many bytes it has read. It reads up to the limit, since an archive may have been replaced by a longer one.
func (c *Chart) addFile(fsys fs.FS, dir, name string, limit int64) (int64, error) {
	file, err := fsys.Open(path.Join(dir, name))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	if err != nil {
		return 0, err
	}
	size := int64(len(data))
	if isParsedByHelm(name) {
		if data, err = decodeAndCheck(name, data); err != nil {
			return 0, err
		}
	}
	c.files = append(c.files, archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
	return size, nil
}

// isParsedByHelm tells the files that Helm parses, in a chart or a subchart, from those that are only data to the templates.
func isParsedByHelm(name string) bool {
	name = inOwnChart(name)
	return slices.Contains([]string{Manifest, "values.yaml", "values.schema.json"}, name) || strings.HasPrefix(name, "templates/")
}

// inOwnChart returns a file's path within the chart or subchart that it belongs to.
func inOwnChart(name string) string {
	for strings.HasPrefix(name, "charts/") && strings.Count(name, "/") > 1 {
		name = strings.SplitN(name, "/", 3)[2]
	}
	return name
}

// decodeAndCheck converts a file from UTF-16 if it has that byte order mark, and refuses one that Helm must not get.
// Line endings stay as they are, since a template's checksum has to be the one that Helm computes.
func decodeAndCheck(name string, data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	switch path.Base(name) {
	case "values.schema.json": // hull's parser has limits of size and depth, and Helm's validator has none.
		_, err = document.ParseJSON(name, data, document.Options{Duplicate: func(error) {}})
	case "values.yaml":
		err = sops.RefuseAsDefaults(name, data)
	}
	return data, err
}
