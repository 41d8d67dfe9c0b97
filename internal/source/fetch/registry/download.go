package registry

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"hull.dev/hull/internal/source/fetch/archive"
)

// Digest returns sha256:HEX.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// checkDigest refuses a digest that differs from any of the wanted ones. An empty one is not checked.
func checkDigest(actual string, wanted ...string) error {
	for _, digest := range wanted {
		if digest != "" && digest != actual {
			return fmt.Errorf("the download has the digest %s, and should have %s", actual, digest)
		}
	}
	return nil
}

// receive downloads an archive. It caches it only if it has the digests, and can be unpacked.
func (c *Client) receive(name string, body io.Reader, size int64, digests ...string) (Fetched, error) {
	data, err := c.download(name, body, size)
	if err != nil {
		return Fetched{}, err
	}
	fetched := Fetched{Archive: data, Digest: Digest(data)}
	if err := checkDigest(fetched.Digest, digests...); err != nil {
		return Fetched{}, err
	}
	if _, err := archive.Unpack(bytes.NewReader(data)); err != nil {
		return Fetched{}, err
	}
	c.writeToCache(c.archivePath(fetched.Digest), data)
	return fetched, nil
}

// download reads a body up to the size limit, and reports its progress. size is what the server has announced, or negative.
func (c *Client) download(name string, body io.Reader, size int64) ([]byte, error) {
	const step = 256 << 10
	var data bytes.Buffer
	for size <= archive.MaxSize && data.Len() <= archive.MaxSize {
		_, err := io.CopyN(&data, body, step)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, fmt.Errorf("the download was cut short after %d bytes", data.Len())
		case errors.Is(err, io.EOF):
			return data.Bytes(), nil
		case err != nil:
			return nil, err
		case c.Progress != nil:
			c.Progress(name, int64(data.Len()), size)
		}
	}
	return nil, fmt.Errorf("the download is larger than the limit of %d MiB", archive.MaxSize>>20)
}
