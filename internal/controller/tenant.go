package controller

import (
	"cmp"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
)

// tenant says with whose rights a release is handled: those of a service account or, with none, the controller's own.
type tenant struct {
	namespace, account string
}

func (r *reconciler) tenantOf(object *hullv1.HullRelease) tenant {
	return tenant{object.Namespace, cmp.Or(object.Spec.ServiceAccountName, r.DefaultServiceAccount)}
}

// deployerFor returns a Deployer that can do only what a tenant may. The API server limits an account.
// With no account, hull itself confines the client to the tenant's namespace, unless --allow-cluster-scope is set.
func (r *reconciler) deployerFor(cluster *kube.Client, t tenant, actor string) *deploy.Deployer {
	switch {
	case t.account != "":
		cluster = cluster.Impersonating("system:serviceaccount:" + t.namespace + ":" + t.account)
	case !r.AllowClusterScope:
		cluster = cluster.Confined(t.namespace)
	}
	debug := observer{say: func(text string) { r.Debug(actor + ": " + text) }}
	inspector := inspect.Inspector{Client: cluster, Observer: debug, CachedLists: true, Decrypt: refuseCiphertext}
	return &deploy.Deployer{Inspector: inspector, Actor: actor, Lease: r.Lease, Patient: true}
}
