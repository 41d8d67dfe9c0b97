package sandbox

import (
	"bytes"
	"context"
	"net"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// startEtcd starts etcd, and returns its URL for clients.
func (c *Cluster) startEtcd(ctx context.Context) (string, error) {
	ports, err := freePorts(2)
	if err != nil {
		return "", err
	}
	clients, peers := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	etcd, err := c.run("etcd",
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+clients,
		"--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers,
		"--initial-advertise-peer-urls="+peers,
		"--initial-cluster=default="+peers,
		"--unsafe-no-fsync",
		"--heartbeat-interval=20",
		"--election-timeout=200",
	)
	if err != nil {
		return "", err
	}
	// Read the log and do not dial the port. If another sandbox took the port first, its etcd would answer.
	err = c.await(ctx, "etcd", func() bool {
		log, _ := os.ReadFile(etcd.log)
		return bytes.Contains(log, []byte("ready to serve client requests"))
	})
	return clients, err
}

func (c *Cluster) startAPIServer(ctx context.Context, etcd string, options Options) error {
	ports, err := freePorts(1)
	if err != nil {
		return err
	}
	c.Kubeconfig = filepath.Join(c.dir, "kubeconfig")
	if c.Config, err = c.credentials.writeKubeconfig(c.Kubeconfig, "https://127.0.0.1:"+ports[0]); err != nil {
		return err
	}
	if c.core, err = corev1client.NewForConfig(c.Config); err != nil {
		return err
	}
	args := []string{
		"--etcd-servers=" + etcd,
		"--secure-port=" + ports[0],
		"--tls-cert-file=" + c.path(certFile),
		"--tls-private-key-file=" + c.path(keyFile),
		"--token-auth-file=" + c.path(tokenFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.path(signingKeyFile),
		"--service-account-signing-key-file=" + c.path(signingKeyFile),
		"--service-cluster-ip-range=" + serviceIPs,
		"--allow-privileged",
		// Webhooks and APIServices are then reached through their Pods, to which the stand-in kubelet
		// gives no IP. Otherwise the server dials cluster IPs, and that leaves the machine.
		"--enable-aggregator-routing",
	}
	if c.namespaces != nil {
		// Real Pods reach the server through the Node's address, and the Node's name does not resolve.
		args = append(args, "--bind-address=0.0.0.0", "--advertise-address="+NodeIP, "--kubelet-preferred-address-types=InternalIP")
	} else {
		args = append(args, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none")
	}
	if options.AllAPIs {
		args = append(args, "--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true")
	}
	auditArgs, err := c.prepareAudit()
	if err != nil {
		return err
	}
	if _, err := c.run("kube-apiserver", append(args, auditArgs...)...); err != nil {
		return err
	}
	return c.await(ctx, "kube-apiserver", func() bool {
		return c.core.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() == nil
	})
}

func (c *Cluster) startControllers(ctx context.Context) error {
	_, err := c.run("kube-controller-manager",
		"--kubeconfig="+c.Kubeconfig,
		"--secure-port=0",
		"--leader-elect=false",
		// The collector deletes a Pod that has no node, as all have with the stand-in kubelet, by name alone.
		// So it can hit a new one of that name. See gcUnscheduledTerminating in
		// https://github.com/kubernetes/kubernetes/blob/003e86297d18a8538c9da3619871393f9703bf70/pkg/controller/podgc/gc_controller.go.
		"--controllers=*,-pod-garbage-collector-controller",
		"--root-ca-file="+c.path(certFile),
		"--service-account-private-key-file="+c.path(signingKeyFile),
		"--flex-volume-plugin-dir="+c.path("flex"), // By default it creates this directory under /usr.
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
	)
	if err != nil {
		return err
	}
	// Wait for the default ServiceAccount, which Pods need, and for the built-in roles, which are empty until they are aggregated.
	return c.await(ctx, "kube-controller-manager", func() bool {
		admin, _ := c.core.RESTClient().Get().AbsPath("/apis/rbac.authorization.k8s.io/v1/clusterroles/admin").DoRaw(ctx)
		// This rule arrives last, because it is aggregated from view into edit, and then into admin.
		if !bytes.Contains(admin, []byte("deployments/status")) {
			return false
		}
		return c.hasAccount(ctx, metav1.NamespaceDefault)
	})
}

func (c *Cluster) hasAccount(ctx context.Context, namespace string) bool {
	_, err := c.core.ServiceAccounts(namespace).Get(ctx, "default", metav1.GetOptions{})
	return err == nil
}

// freePorts returns distinct ports that were free a moment ago.
func freePorts(count int) ([]string, error) {
	ports := make([]string, count)
	for i := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		if _, ports[i], err = net.SplitHostPort(listener.Addr().String()); err != nil {
			return nil, err
		}
	}
	return ports, nil
}
