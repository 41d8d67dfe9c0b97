package sandbox

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The network is the sandbox's own, so Argo CD's default ports are free.
const (
	argoServer     = "127.0.0.1:8080"
	argoRepoServer = "127.0.0.1:8081"
	argoRedis      = "127.0.0.1:6379"
)

// ArgoCDOptions is the variable that points the argocd CLI at the server of StartArgoCD, which asks for no login.
const ArgoCDOptions = "ARGOCD_OPTS=--plaintext --server " + argoServer

//go:embed argocd.yaml
var argoManifests string

// StartArgoCD runs the real Argo CD beside the cluster, until Stop. Applications go in the namespace argocd.
// They deploy to https://kubernetes.default.svc, and may come from any git repository at a file:// address.
//
// Its controller listens on every interface, and has no flag to prevent that. So it needs the network of real pods.
func (c *Cluster) StartArgoCD(ctx context.Context) error {
	if c.namespaces == nil {
		return errors.New("the real Argo CD runs only in the network that sandbox.Isolate makes")
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	env, err := c.prepareArgoCD(ctx)
	if err != nil {
		return err
	}
	start := func(name string, args ...string) error {
		cmd := exec.Command(c.path("argocd/"+name), args...)
		cmd.Env, cmd.Dir = env, c.path("argocd")
		_, err := c.supervise(name, cmd)
		return err
	}
	clients := []string{"--namespace=argocd", "--redis=" + argoRedis, "--repo-server=" + argoRepoServer, "--repo-server-plaintext"}
	err = errors.Join(
		start("redis-server", "--bind", "127.0.0.1", "--save", ""),
		start("argocd-repo-server", "--redis="+argoRedis, "--disable-tls"),
		start("argocd-server", slices.Concat(clients, []string{"--insecure", "--disable-auth"})...),
	)
	if err != nil {
		return err
	}
	// The server makes the default project and the signing key, which the controller needs.
	if err := c.await(ctx, "Argo CD", func() bool { return listens(argoServer) && listens(argoRepoServer) }); err != nil {
		return err
	}
	return start("argocd-application-controller", clients...)
}

// prepareArgoCD makes Argo CD's objects and its folder, and returns the environment of its programs.
func (c *Cluster) prepareArgoCD(ctx context.Context) (env []string, err error) {
	argo, argoErr := Tools(ctx, "argocd")
	helm3, helmErr := Tools(ctx, "helm3")
	if err := errors.Join(argoErr, helmErr); err != nil {
		return nil, err
	}
	dir := c.path("argocd")
	// One program has all the parts, and goes by the name under which it is run. That name is also its field manager.
	err = errors.Join(
		os.Mkdir(dir, 0o700),
		os.Symlink(filepath.Join(argo, "redis-server"), filepath.Join(dir, "redis-server")),
		os.Symlink(filepath.Join(argo, "argocd"), filepath.Join(dir, "argocd-repo-server")),
		os.Symlink(filepath.Join(argo, "argocd"), filepath.Join(dir, "argocd-server")),
		os.Symlink(filepath.Join(argo, "argocd"), filepath.Join(dir, "argocd-application-controller")),
	)
	if err != nil {
		return nil, err
	}
	env = []string{
		"HOME=" + dir, "TMPDIR=" + dir, "KUBECONFIG=" + c.Kubeconfig, "PATH=" + helm3 + ":" + systemPath,
		"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "ARGOCD_ASK_PASS_SOCK=" + filepath.Join(dir, "ask.sock"),
	}
	for _, variable := range []string{"TLS_DATA_PATH", "SSH_DATA_PATH", "GPG_DATA_PATH", "GNUPGHOME", "PLUGINSOCKFILEPATH"} {
		env = append(env, fmt.Sprintf("ARGOCD_%s=%s", variable, dir))
	}
	for _, args := range []string{"apply --filename=-", "wait --for=condition=Established crd --all"} {
		cmd := exec.CommandContext(ctx, filepath.Join(c.Bin, "kubectl"), strings.Fields(args)...)
		cmd.Env, cmd.Stdin = env, strings.NewReader(argoManifests)
		if err := runQuietly(cmd); err != nil {
			return nil, err
		}
	}
	return env, nil
}

func listens(address string) bool {
	connection, err := net.Dial("tcp", address)
	return err == nil && connection.Close() == nil
}
