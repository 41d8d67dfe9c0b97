// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at name, through a temporary file beside it. Nobody else can read the data before
// the mode is set, and the data is on disk before the rename, so a power cut leaves either the old file or the new.
func Write(name string, data []byte, mode fs.FileMode) error {
	info, err := os.Stat(name)
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", name)
	}
	// Whatever reads a package meanwhile skips a name that starts with two dots.
	file, err := os.CreateTemp(filepath.Dir(name), ".."+filepath.Base(name)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // After the rename there is nothing to remove.
	writeErr := writeAndSync(file, data, mode)
	closeErr := file.Close()
	if err := cmp.Or(writeErr, closeErr); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

func writeAndSync(file *os.File, data []byte, mode fs.FileMode) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := file.Chmod(mode); err != nil {
		return err
	}
	return file.Sync()
}
