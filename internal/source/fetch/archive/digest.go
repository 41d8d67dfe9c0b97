package archive

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
)

// DigestOfFiles returns a digest of the names and the content of an archive's files.
// Unlike that of the archive itself, it stays the same when they are packed again.
func DigestOfFiles(packed []byte) (string, error) {
	files, err := Unpack(bytes.NewReader(packed))
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256(data))
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
