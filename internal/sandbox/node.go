package sandbox

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing/fstest"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hull.dev/hull/internal/sandbox/image"
)

const nodeName = "node"

//go:embed node
var nodeSettings embed.FS

// prepareNode makes the namespaces ready, for the control plane too, which needs their network.
func (c *Cluster) prepareNode(ctx context.Context) (err error) {
	if c.namespaces, err = findNamespaces(initPID()); err != nil {
		return err
	}
	if c.nodeTools, err = Tools(ctx, "pods"); err != nil {
		return err
	}
	if err := os.CopyFS(c.scratch, nodeSettings); err != nil {
		return err
	}
	return c.namespaces.prepare(ctx, map[string]string{"kube": c.Bin, "pods": filepath.Dir(c.nodeTools), "node": c.path("node")})
}

// startNode starts all that runs real Pods, and returns once the Node takes them.
func (c *Cluster) startNode(ctx context.Context) error {
	if err := c.shareNodeSettings(); err != nil {
		return err
	}
	if err := c.startContainerd(ctx); err != nil {
		return err
	}
	const kubeconfig, name = "--kubeconfig=/run/node/kubeconfig", "--hostname-override=" + nodeName
	err := errors.Join(
		c.runOnNode("kube-scheduler", kubeconfig, "--leader-elect=false", "--secure-port=0"),
		c.runOnNode("kubelet", kubeconfig, name, "--config=/run/node/kubelet.yaml", "--node-ip="+NodeIP),
	)
	if err != nil {
		return err
	}
	if err := c.await(ctx, "the Node", func() bool { return c.nodeTakesPods(ctx) }); err != nil {
		return err
	}
	// kube-proxy starts last, because it backs off for seconds if there is no Node yet.
	err = c.runOnNode("kube-proxy", kubeconfig, name, "--proxy-mode=nftables",
		// The answer from one Pod to another then passes the node, which must undo the Service's address translation.
		"--masquerade-all",
		// Zero leaves a kernel setting alone.
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0s", "--conntrack-tcp-timeout-close-wait=0s",
	)
	if err != nil {
		return err
	}
	return c.await(ctx, "kube-proxy", func() bool {
		rules, _ := c.namespaces.command(ctx, "nft", "list", "ruleset").Output()
		return bytes.Contains(rules, []byte("default/kubernetes"))
	})
}

// shareNodeSettings adds a kubeconfig to the node's settings, and gives them all to the root of the namespaces.
func (c *Cluster) shareNodeSettings() error {
	if _, err := c.credentials.writeKubeconfig(c.path("node/kubeconfig"), c.Config.Host); err != nil {
		return err
	}
	return filepath.WalkDir(c.path("node"), func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chown(path, firstID, firstID))
	})
}

func (c *Cluster) runOnNode(program ...string) error {
	p, err := c.supervise(program[0], c.namespaces.command(context.Background(), program...))
	if err == nil {
		c.namespaces.processes = append(c.namespaces.processes, p)
	}
	return err
}

func (c *Cluster) startContainerd(ctx context.Context) error {
	if err := c.runOnNode("containerd", "--config=/run/node/containerd.toml"); err != nil {
		return err
	}
	box, err := boxImage(ctx, filepath.Join(c.nodeTools, "busybox"))
	if err != nil {
		return err
	}
	if err := box.Save(ctx, c.path("box.tar"), "localhost/box:1", "localhost/box:2", "localhost/box:3"); err != nil {
		return err
	}
	err = c.await(ctx, "containerd", func() bool { return c.namespaces.command(ctx, "ctr", "version").Run() == nil })
	if err != nil {
		return err
	}
	return c.LoadImage(ctx, c.path("box.tar"))
}

// boxImage holds busybox alone. By default it sleeps until SIGTERM, so it also serves as the pause image.
func boxImage(ctx context.Context, busybox string) (image.Image, error) {
	program, err := os.ReadFile(busybox)
	if err != nil {
		return image.Image{}, err
	}
	applets, err := exec.CommandContext(ctx, busybox, "--list").Output()
	if err != nil {
		return image.Image{}, err
	}
	files := fstest.MapFS{"bin": {Mode: fs.ModeDir | 0o755}}
	for applet := range strings.FieldsSeq(string(applets)) {
		files["bin/"+applet] = &fstest.MapFile{Mode: fs.ModeSymlink | 0o777, Data: []byte("busybox")}
	}
	files["bin/busybox"] = &fstest.MapFile{Mode: 0o755, Data: program}
	config := ocispec.ImageConfig{Env: []string{"PATH=/bin"}, Cmd: []string{"sh", "-c", "trap exit TERM; sleep infinity & wait"}}
	return image.Image{Arch: runtime.GOARCH, Config: config, Layers: []fs.FS{files}}, nil
}

// LoadImage gives the Node the images in an archive, since it can reach no registry.
func (c *Cluster) LoadImage(ctx context.Context, path string) error {
	if c.namespaces == nil {
		return errors.New("only a cluster with real pods has images")
	}
	archive, err := os.Open(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	cmd := c.namespaces.command(ctx, "ctr", "--namespace=k8s.io", "images", "import", "--snapshotter=native", "-")
	cmd.Stdin = archive
	return runQuietly(cmd)
}

// nodeTakesPods goes by the taint that a Node has from its creation until it is ready.
func (c *Cluster) nodeTakesPods(ctx context.Context) bool {
	node, err := c.core.Nodes().Get(ctx, nodeName, metav1.GetOptions{})
	return err == nil && len(node.Spec.Taints) == 0
}
