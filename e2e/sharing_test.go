package e2e

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/crypto/bcrypt"
)

// The scripts in testdata/sharing start their own servers, on loopback:
//
//	registry VARIABLE [USER PASSWORD]         an OCI registry; the variable gets HOST:PORT
//	serve VARIABLE DIRECTORY [USER PASSWORD]  static files; the variable gets the URL
//	secure VARIABLE URL                       mutual TLS in front of one; the variable gets HOST:PORT
//	unplug ADDRESS                            stops one of them
//
// pgpkey NAME writes the keyrings NAME.gpg and NAME.secret, whose passphrase is "open sesame".
func init() {
	commands["pgpkey"] = pgpKey
	commands["registry"], commands["serve"], commands["secure"], commands["unplug"] = startRegistry, serve, secure, unplug
}

// stoppers holds a func() for each server's address.
var stoppers sync.Map

var registryFolder = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("../scripts/tools.sh", "registry")
	cmd.Stderr = os.Stderr
	return cmd.Output()
})

func announce(ts *testscript.TestScript, variable, address string, stop func()) {
	ts.Setenv(variable, address)
	stoppers.Store(address, stop)
}

func unplug(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: unplug ADDRESS")
	}
	stop, found := stoppers.LoadAndDelete(args[0])
	if !found {
		ts.Fatalf("no server has the address %s", args[0])
	}
	stop.(func())()
}

func serve(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 && len(args) != 4 {
		ts.Fatalf("usage: serve VARIABLE DIRECTORY [USER PASSWORD]")
	}
	files := http.FileServer(http.Dir(ts.MkAbs(args[1])))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); len(args) == 4 && (user != args[2] || password != args[3]) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		files.ServeHTTP(w, r)
	}))
	ts.Defer(server.Close)
	announce(ts, args[0], server.URL, server.Close)
}

// secure writes cert.pem and key.pem, which serve both for trusting the server and for being let in.
func secure(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: secure VARIABLE URL")
	}
	target, err := url.Parse(args[1])
	ts.Check(err)
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.SetXForwarded()
	}})
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	ts.Defer(server.Close)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs("key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	ts.Check(os.WriteFile(ts.MkAbs("cert.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	announce(ts, args[0], server.Listener.Addr().String(), server.Close)
}

// The server trickles until hull has said how the download stands.
func TestLongDownloadShowsProgress(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		const chunks, size = 300, 300_000
		w.Header().Set("Content-Length", fmt.Sprint(chunks*size))
		for range chunks {
			if _, err := w.Write(make([]byte, size)); err != nil {
				return
			}
			time.Sleep(100 * time.Millisecond)
		}
	}))
	t.Cleanup(server.Close)
	cmd := term.command("hull", "pull", server.URL+"/web.tgz")
	stderr, err := cmd.StderrPipe()
	term.check(err)
	term.check(cmd.Start())
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	_ = cmd.Process.Kill()
	_ = cmd.Wait() // It reports the kill.
	if !regexp.MustCompile(`^Downloading web.tgz: [\d.]+ of 90.0 MB\n$`).MatchString(line) {
		t.Errorf("hull printed %q", line)
	}
}

func startRegistry(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 && len(args) != 3 {
		ts.Fatalf("usage: registry VARIABLE [USER PASSWORD]")
	}
	folder, err := registryFolder()
	ts.Check(err)
	dir, err := os.MkdirTemp(ts.MkAbs("."), ".registry")
	ts.Check(err)
	config := fmt.Sprintf("version: 0.1\nhttp: {addr: '127.0.0.1:0'}\nstorage: {filesystem: {rootdirectory: %q}}\n", dir)
	if len(args) == 3 {
		hash, err := bcrypt.GenerateFromPassword([]byte(args[2]), bcrypt.MinCost)
		ts.Check(err)
		ts.Check(os.WriteFile(filepath.Join(dir, "htpasswd"), fmt.Appendf(nil, "%s:%s\n", args[1], hash), 0o600))
		config += "auth: {htpasswd: {realm: test, path: htpasswd}}\n"
	}
	ts.Check(os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600))
	log, err := os.Create(filepath.Join(dir, "log"))
	ts.Check(err)
	defer log.Close()

	cmd := exec.Command(filepath.Join(strings.TrimSpace(string(folder)), "registry"), "serve", "config.yaml")
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"OTEL_TRACES_EXPORTER=none"}, log
	ts.Check(cmd.Start())
	stop := sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // It reports the kill.
	})
	ts.Defer(stop)
	listening := regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)"`)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if match := listening.FindStringSubmatch(ts.ReadFile(log.Name())); match != nil {
			announce(ts, args[0], match[1], stop)
			return
		}
	}
	ts.Fatalf("the registry did not start:\n%s", ts.ReadFile(log.Name()))
}

func pgpKey(ts *testscript.TestScript, _ bool, args []string) {
	key, err := openpgp.NewEntity(args[0], "", args[0]+"@example.com", nil)
	ts.Check(err)
	var public, secret bytes.Buffer
	ts.Check(errors.Join(key.Serialize(&public), key.EncryptPrivateKeys([]byte("open sesame"), nil),
		key.SerializePrivateWithoutSigning(&secret, nil)))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+".gpg"), public.Bytes(), 0o600))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]+".secret"), secret.Bytes(), 0o600))
}
