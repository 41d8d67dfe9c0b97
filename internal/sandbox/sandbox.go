// Package sandbox runs a real Kubernetes control plane on loopback, for tests,
// the demo and the benchmarks.
//
// etcd, kube-apiserver and kube-controller-manager are the real programs, so
// defaulting, validation, server-side apply, RBAC and rollouts are real too.
// Only the kubelet is a stand-in: it runs nothing, and reports each Pod as
// healthy unless one of its images has "broken" in its name. There are no
// Nodes and no volumes, so a DaemonSet has no Pods and a PVC stays Pending.
//
// A program that Isolate runs can have real Pods instead, on one Node with a
// kubelet, containerd and kube-proxy. These run as an unprivileged user in
// namespaces of their own, so they can change nothing on the machine, and no
// packet can leave. The images localhost/box:1, :2 and :3 hold busybox, and
// Services work. There is no DNS, no storage class and no cgroup.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

const (
	startTimeout = 3 * time.Minute
	portAttempts = 5
)

// Options adjust a cluster.
type Options struct {
	// Dir holds the kubeconfig and the logs, and outlives the cluster. If it is
	// empty, a temporary folder is used, and removed by Stop.
	Dir string
	// AllAPIs turns on the alpha and beta APIs that are off by default.
	AllAPIs bool
	// Pods runs real Pods in place of the stand-in kubelet. Only a program that Isolate runs may set it.
	Pods bool
}

// Cluster is a running control plane.
type Cluster struct {
	// Config is an administrator's, with no limit on requests. Copy it to change it.
	Config *rest.Config
	// Kubeconfig is the path of a file that says the same as Config.
	Kubeconfig string
	// Bin is the folder that holds kubectl and helm.
	Bin string
	// AuditLog is the path of the API server's audit log. audit.yaml says what is in it.
	AuditLog string

	dir         string
	scratch     string // Stop removes this directory. It has etcd's data, the keys and the tools' caches.
	credentials credentials
	core        corev1client.CoreV1Interface
	processes   []*process
	stopKubelet func()
	namespaces  *namespaces // It is nil unless the Pods are real.
	nodeTools   string      // This folder holds containerd and busybox.
}

// Start returns a cluster that is ready for use, and runs until Stop. ctx only
// bounds the start. The first call on a machine downloads the programs.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	bin, err := Tools(ctx, "kube")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	// Another program can take a port between its choice and its use, so try again with new ports.
	for attempt := 1; ; attempt++ {
		c := &Cluster{Bin: bin}
		err := c.start(ctx, options)
		if err == nil {
			return c, nil
		}
		c.Stop()
		if !errors.Is(err, errPortTaken) || attempt == portAttempts {
			return nil, fmt.Errorf("start the sandbox: %w", err)
		}
	}
}

func (c *Cluster) start(ctx context.Context, options Options) (err error) {
	if c.scratch, err = os.MkdirTemp("", "hull-sandbox-"); err != nil {
		return err
	}
	c.dir = c.scratch
	if options.Dir != "" {
		if c.dir, err = filepath.Abs(options.Dir); err != nil {
			return err
		}
	}
	if err := errors.Join(os.MkdirAll(c.dir, 0o700), os.Mkdir(c.path("home"), 0o700)); err != nil {
		return err
	}
	if c.credentials, err = newCredentials(c.scratch); err != nil {
		return err
	}
	if options.Pods {
		if err := c.prepareNode(ctx); err != nil {
			return err
		}
	}
	etcd, err := c.startEtcd(ctx)
	if err != nil {
		return err
	}
	if err := c.startAPIServer(ctx, etcd, options); err != nil {
		return err
	}
	if err := c.startControllers(ctx); err != nil {
		return err
	}
	if options.Pods {
		return c.startNode(ctx)
	}
	c.stopKubelet = startKubelet(c.core)
	return nil
}

func (c *Cluster) path(name string) string { return filepath.Join(c.scratch, name) }

// Env returns the variables that point kubectl, helm and hull at the cluster
// and keep them off the user's files. Append them to an environment.
func (c *Cluster) Env() []string {
	home := c.path("home")
	env := []string{
		"KUBECONFIG=" + c.Kubeconfig,
		"PATH=" + c.Bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + home,
		"KUBERC=off",
		"AUDIT_LOG=" + c.AuditLog,
		// These would send helm elsewhere, whatever the kubeconfig says.
		"HELM_KUBEAPISERVER=", "HELM_KUBECONTEXT=", "HELM_KUBETOKEN=", "HELM_NAMESPACE=", "HELM_DRIVER=",
	}
	for _, name := range []string{
		"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "KUBECACHEDIR", "DOCKER_CONFIG",
		"HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME",
	} {
		env = append(env, name+"="+filepath.Join(home, strings.ToLower(name)))
	}
	return env
}

// Stop ends the cluster and discards its data. A second call does nothing.
func (c *Cluster) Stop() {
	if c.stopKubelet != nil {
		c.stopKubelet()
	}
	if c.namespaces != nil {
		c.namespaces.end()
	}
	for _, p := range slices.Backward(c.processes) {
		p.kill()
	}
	_ = os.RemoveAll(c.scratch) // What cannot be removed stays in the temporary directory.
}

// Tools runs scripts/tools.sh, which installs what is missing, and returns the
// folder that holds the programs: Tools(ctx, "helm3") has Helm 3. The working
// directory must be inside the repository, as it is under go test.
func Tools(ctx context.Context, args ...string) (string, error) {
	script, err := findAbove(filepath.Join("scripts", "tools.sh"))
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, script, args...)
	// Read the variable explicitly, so that go test does not reuse a result from another version of Kubernetes.
	cmd.Env = append(os.Environ(), "HULL_KUBE_VERSION="+os.Getenv("HULL_KUBE_VERSION"))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("run %s: %w", script, err)
	}
	return strings.TrimSpace(string(out)), nil
}

func findAbove(name string) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name), nil
		}
	}
	return "", fmt.Errorf("no %s above the working directory; start the sandbox from inside hull's repository", name)
}
