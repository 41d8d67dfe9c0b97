package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"hull.dev/hull/internal/sandbox"
)

// terminal is where a test's user sits: a directory, and an environment that
// leads to a fresh namespace of the sandbox and to none of the real user's files.
type terminal struct {
	t         testing.TB
	cluster   *sandbox.Cluster
	dir       string
	namespace string
	env       []string
}

func newTerminal(t testing.TB) *terminal { return newTerminalIn(t, t.TempDir()) }

func newTerminalIn(t testing.TB, dir string) *terminal {
	t.Helper()
	cluster := sandbox.Shared(t)
	term := &terminal{t: t, cluster: cluster, dir: dir, namespace: cluster.Namespace(t)}
	home := filepath.Join(dir, ".home")
	term.env = []string{
		"PATH=" + cluster.Bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + home, // Every cache and configuration folder follows from it.
		"NS=" + term.namespace,
		"AUDIT_LOG=" + cluster.AuditLog,
	}
	term.connect(cluster.Kubeconfig, "")
	return term
}

// connect makes a kubeconfig of the sandbox, or of one of its proxies, the
// terminal's own. An empty token keeps the administrator's.
func (term *terminal) connect(kubeconfig, token string) {
	term.t.Helper()
	term.check(copyKubeconfig(kubeconfig, term.kubeconfig(), term.namespace, token))
	term.env = append(term.env, "KUBECONFIG="+term.kubeconfig())
}

func (term *terminal) kubeconfig() string { return filepath.Join(term.dir, ".home", "kubeconfig") }

// addContexts adds a context for each namespace to the terminal's kubeconfig.
func (term *terminal) addContexts(namespaces map[string]string) {
	config, err := clientcmd.LoadFromFile(term.kubeconfig())
	term.check(err)
	for name, namespace := range namespaces {
		config.Contexts[name] = config.Contexts[config.CurrentContext].DeepCopy()
		config.Contexts[name].Namespace = namespace
	}
	term.check(clientcmd.WriteToFile(*config, term.kubeconfig()))
}

func copyKubeconfig(from, to, namespace, token string) error {
	config, err := clientcmd.LoadFromFile(from)
	if err != nil {
		return err
	}
	context := config.Contexts[config.CurrentContext]
	context.Namespace = namespace
	if token != "" {
		config.AuthInfos[context.AuthInfo].Token = token
	}
	return clientcmd.WriteToFile(*config, to)
}

func (term *terminal) check(err error) {
	term.t.Helper()
	if err != nil {
		term.t.Fatal(err)
	}
}

// write saves a file, and makes its folder.
func (term *terminal) write(name, content string) {
	term.t.Helper()
	path := filepath.Join(term.dir, name)
	term.check(os.MkdirAll(filepath.Dir(path), 0o755))
	term.check(os.WriteFile(path, []byte(content), 0o644))
}

// command returns a process that has not started. The end of the test kills it.
func (term *terminal) command(program string, args ...string) *exec.Cmd {
	// env looks the program up in the terminal's PATH, and then becomes it.
	cmd := exec.CommandContext(term.t.Context(), "env", append([]string{program}, args...)...)
	cmd.Dir, cmd.Env = term.dir, term.env
	return cmd
}

// run returns the standard output of a program that must succeed.
func (term *terminal) run(program string, args ...string) string {
	term.t.Helper()
	var stdout, stderr strings.Builder
	cmd := term.command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		term.t.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, &stdout, &stderr)
	}
	return stdout.String()
}

// offerTools puts the stories' programs on PATH, such as sops and cosign, and returns their folder.
func (term *terminal) offerTools() string {
	tools, err := sandbox.Tools(term.t.Context(), "stories")
	term.check(err)
	term.env = append(term.env, term.env[0]+string(os.PathListSeparator)+tools, "SOPS_DISABLE_VERSION_CHECK=1")
	return tools
}

var valsFolder = sync.OnceValues(func() (string, error) { return sandbox.Tools(context.Background(), "vals") })

// offerVals puts the real vals on PATH. Go takes minutes to build it, so the test is skipped unless that is asked for.
func (term *terminal) offerVals() {
	if os.Getenv("HULL_TEST_VALS") == "" {
		term.t.Skip("it runs vals, which needs HULL_TEST_VALS=1")
	}
	folder, err := valsFolder()
	term.check(err)
	term.env = append(term.env, term.env[0]+string(os.PathListSeparator)+folder)
}

// proxy sends the terminal's requests through a new proxy.
func (term *terminal) proxy() *sandbox.Proxy {
	term.t.Helper()
	proxy, err := term.cluster.Proxy()
	term.check(err)
	term.t.Cleanup(proxy.Close)
	term.connect(proxy.Kubeconfig, "")
	return proxy
}
