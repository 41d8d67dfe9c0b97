package offer

import "testing"

func TestLine(t *testing.T) {
	target := Target{Namespace: "shop", Context: "it's prod", Kubeconfig: "/a b", Groups: []string{"x", "y"}, Insecure: true}
	for got, want := range map[string]string{
		Target{}.Line("hull", "list", "-A"): "hull list -A",
		target.Line("hull", "reconcile", "web", "--only", "Service/web:*"): `hull reconcile web -n shop --kube-context 'it'\''s prod' ` +
			`--kubeconfig '/a b' --kube-as-group x --kube-as-group y --kube-insecure-skip-tls-verify --only 'Service/web:*'`,
		target.In("").Line("kubectl", "cluster-info"): `kubectl cluster-info --context 'it'\''s prod' ` +
			`--kubeconfig '/a b' --as-group x --as-group y --insecure-skip-tls-verify`,
	} {
		if got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}
