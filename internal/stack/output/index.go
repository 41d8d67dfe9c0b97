package output

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// indexFile does not end in .yaml, so that neither kubectl nor Argo CD takes it for a manifest.
const indexFile = ".hull-output"

const indexHeader = "# The files that hull stack template has written here. It deletes one that its release no longer has.\n"

// index is by the path of each file.
type index map[string]entry

// entry says for which release, in which folder, a file was written, and with what text.
type entry struct{ Release, Dir, Digest string }

// lineFormat has a file's path, and then its entry.
const lineFormat = "%q %q %q %s"

func readIndex(folder fs.FS) (index, error) {
	text, err := fs.ReadFile(folder, indexFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	all := index{}
	for i, line := range strings.Split(string(text), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		var file string
		var e entry
		if _, err := fmt.Sscanf(line, lineFormat, &file, &e.Release, &e.Dir, &e.Digest); err != nil {
			return nil, fmt.Errorf("%s:%d: hull did not write this line; delete it, or the whole file", indexFile, i+1)
		}
		all[file] = e
	}
	return all, nil
}

func (all index) text() []byte {
	text := []byte(indexHeader)
	for _, file := range slices.Sorted(maps.Keys(all)) {
		e := all[file]
		text = fmt.Appendf(text, lineFormat+"\n", file, e.Release, e.Dir, e.Digest)
	}
	return text
}
