// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at name. Nobody can read the data before it has its mode,
// and it is on the disk before it has its name, so that a power cut leaves the old file or the new.
func Write(name string, data []byte, mode fs.FileMode) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", name)
	}
	file, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // After the rename there is nothing to remove.
	_, err = file.Write(data)
	if err := cmp.Or(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}
