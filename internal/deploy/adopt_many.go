package deploy

import (
	"context"

	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
)

// Adoption is what came of one release, of many that were to be adopted.
type Adoption struct {
	inspect.Target
	Result *Result
	// Err wraps a *kube.OutsideError for a release that was passed over.
	Err error
}

// AdoptAll takes over each of Helm's releases in a namespace, or in the cluster for "".
// Anyone with a namespace can plant a record there, so each may reach only the namespace that stores it.
func (d *Deployer) AdoptAll(ctx context.Context, namespace string, options Options) ([]Adoption, error) {
	heads, err := helm.Store{Client: d.Client}.List(ctx, release.Query{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	var adoptions []Adoption
	for _, head := range heads {
		if head.Newest().Status == release.Uninstalled || ctx.Err() != nil {
			continue
		}
		confined := *d
		confined.Client = d.Client.Confined(head.Namespace)
		a := Adoption{Target: inspect.Target{Namespace: head.Namespace, Name: head.Name}}
		a.Result, a.Err = confined.Adopt(ctx, a.Target, options)
		adoptions = append(adoptions, a)
	}
	return adoptions, context.Cause(ctx)
}
