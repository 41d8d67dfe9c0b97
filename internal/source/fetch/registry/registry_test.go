package registry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"hull.dev/hull/internal/source/fetch/archive"
)

func newClient(t *testing.T) *Client {
	for _, variable := range []string{"HOME", "DOCKER_CONFIG", "HELM_CONFIG_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv("PATH", "") // No credential helper of the user's is found.
	t.Setenv("HELM_REPOSITORY_CONFIG", "")
	t.Setenv("HELM_REGISTRY_CONFIG", "")
	return &Client{CacheDir: t.TempDir(), ConfigDir: t.TempDir(), Helm: DefaultHelmFiles()}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func packed(t *testing.T, name string, size int) []byte {
	content := make([]byte, size)
	rand.Read(content)
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	files := tar.NewWriter(zipped)
	check(t, files.WriteHeader(&tar.Header{Name: "web/" + name, Size: int64(size)}))
	_, err := files.Write(content)
	check(t, errors.Join(err, files.Close(), zipped.Close()))
	return data.Bytes()
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func sending(data []byte, length int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(length))
		_, _ = w.Write(data)
	}
}

// publishing is both a repository and a registry. It describes listed as web 1.0.0, and leaves the download to a handler.
func publishing(listed []byte, address string, download http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v2/":
		case "/index.yaml":
			fmt.Fprintf(w, "entries: {web: [{version: 1.0.0, digest: %q, urls: [%q]}]}", Digest(listed), address)
		case "/v2/web/manifests/1.0.0":
			w.Header().Set("Content-Type", ocispec.MediaTypeImageManifest)
			fmt.Fprintf(w, `{"layers": [{"mediaType": %q, "digest": %q, "size": %d}]}`, hullArchive, Digest(listed), len(listed))
		default:
			download(w, r)
		}
	}
}

func bothWays(url string) []Request {
	return []Request{{Source: url, Name: "web"}, {Source: "oci://" + HostOf(url) + "/web:1.0.0"}}
}

func TestBadDownloadsAreRefusedAndNotCached(t *testing.T) {
	good, escaping := packed(t, "a", 1000), packed(t, "../../a", 10)
	altered := slices.Concat(good[:500], []byte{^good[500]}, good[501:])
	for name, c := range map[string]struct {
		listed, sent []byte
		want         string
	}{
		"wrong digest":  {good, altered, "should have " + Digest(good)},
		"truncated":     {good, good[:500], "cut short after 500 bytes"},
		"half archive":  {good[:500], good[:500], "archive"},
		"no archive":    {[]byte("<html>"), []byte("<html>"), "archive"},
		"escaping path": {escaping, escaping, "../a"},
	} {
		t.Run(name, func(t *testing.T) {
			client := newClient(t)
			for _, request := range bothWays(serve(t, publishing(c.listed, "web.tgz", sending(c.sent, len(c.listed))))) {
				if _, err := client.Fetch(t.Context(), request); err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("%s: got %v, want %q", request.Source, err, c.want)
				}
			}
			if left, _ := os.ReadDir(filepath.Join(client.CacheDir, "archives")); len(left) > 0 {
				t.Errorf("the cache has %v", left)
			}
		})
	}
}

func TestOversizedDownloadIsRefused(t *testing.T) {
	_, err := newClient(t).Fetch(t.Context(), Request{Source: serve(t, sending(nil, archive.MaxSize+1)) + "/web.tgz"})
	if err == nil || !strings.Contains(err.Error(), "larger than the limit") {
		t.Errorf("got %v", err)
	}
}

func TestDamagedCacheEntryIsFetchedAgain(t *testing.T) {
	client, data := newClient(t), packed(t, "a", 10)
	client.writeToCache(client.archivePath(Digest(data)), data[:20])
	fetched, err := client.Fetch(t.Context(), Request{Source: serve(t, sending(data, len(data))) + "/web.tgz", Digest: Digest(data)})
	if err != nil || !slices.Equal(fetched.Archive, data) {
		t.Errorf("got %d bytes and %v", len(fetched.Archive), err)
	}
}

func TestCredentialsStayHome(t *testing.T) {
	data := packed(t, "a", 10)
	var visits atomic.Int32
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if visits.Add(1); r.Header.Get("Authorization")+r.Referer() != "" {
			t.Errorf("another port got %v", r.Header)
		}
		sending(data, len(data))(w, r)
	}) + "/web.tgz"
	for _, address := range []string{"redirected.tgz", elsewhere} {
		home := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "sesame" {
				w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			publishing(data, address, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP)(w, r)
		})
		for _, request := range bothWays(home) {
			client := newClient(t)
			check(t, client.AddRepository(t.Context(), Repository{Name: "team", URL: home, Username: "ci", Password: "sesame"}, false))
			check(t, client.SaveLogin(t.Context(), home, "ci", "sesame"))
			_, err := client.Fetch(t.Context(), request)
			check(t, err)
		}
	}
	if visits.Load() != 4 {
		t.Errorf("the other port had %d of the 4 downloads", visits.Load())
	}
}

func TestTLSFlagsBeatARepositorysSettings(t *testing.T) {
	client, data := newClient(t), packed(t, "a", 10)
	server := httptest.NewTLSServer(publishing(data, "web.tgz", sending(data, len(data))))
	defer server.Close()
	check(t, client.writeRepositories([]Repository{{Name: "team", URL: server.URL}}))
	if _, err := client.Fetch(t.Context(), Request{Source: "team/web"}); err == nil {
		t.Error("an unknown certificate was trusted")
	}
	client.TLS.Insecure = true
	_, err := client.Fetch(t.Context(), Request{Source: "team/web"})
	check(t, err)
}

func TestProgress(t *testing.T) {
	client, data := newClient(t), packed(t, "a", 1<<20)
	var got []string
	client.Progress = func(name string, done, total int64) {
		got = append(got, fmt.Sprint(name, " ", done>>10, "/", total>>10))
	}
	_, err := client.Fetch(t.Context(), Request{Source: serve(t, sending(data, len(data))) + "/web.tgz"})
	check(t, err)
	if want := []string{"web.tgz 256/1024", "web.tgz 512/1024", "web.tgz 768/1024", "web.tgz 1024/1024"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRedacted(t *testing.T) {
	for text, want := range map[string]string{
		"fetch https://ci:sesame@example.com/a.tgz?token=x: refused": "fetch https://example.com/a.tgz: refused",
		"https://ci:ses/ame@example.com/charts is not an address":    "https://example.com/charts is not an address",
		"oci://example.com:5000/web@sha256:00":                       "oci://example.com:5000/web@sha256:00",
		"oci://ci:123@example.com/web@sha256:00":                     "oci://example.com/web@sha256:00",
		"oci://example.com/web@sha256:00":                            "oci://example.com/web@sha256:00",
	} {
		if got := Redacted(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
