package helm

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/release"
)

// The programs that have Helm inside them.
var (
	flux = release.Driver{
		Name: "flux", Title: "Flux", Manager: "helm-controller",
		LetGo: "suspend its HelmRelease, and only then delete that, also from git",
	}
	fleet = release.Driver{
		Name: "fleet", Title: "Fleet", Manager: "fleetagent",
		LetGo: "set keepResources on its bundle, and only then remove the bundle",
	}
	k3s = release.Driver{
		Name: "k3s", Title: "k3s", Manager: "helm",
		LetGo: "annotate its HelmChart with helmcharts.helm.cattle.io/unmanaged, and only then delete that",
	}
	terraform = release.Driver{
		Name: "terraform", Title: "Terraform", Manager: "terraform-provider-helm",
		LetGo: "run terraform state rm on its helm_release, and remove that from the configuration",
	}
)

// K3sChart is the kind of object for which k3s and RKE2 run Helm.
var K3sChart = object.GroupKind{Group: "helm.cattle.io", Kind: "HelmChart"}

const (
	fluxLabel       = "helm.toolkit.fluxcd.io/name"
	fleetAnnotation = "fleet.cattle.io/bundle-id"
)

// DriverOf returns the program that drives a release, or the zero Driver. Objects
// are the release's, on record or running, and charts are the cluster's of K3sChart.
func DriverOf(r *release.Release, objects, charts []object.Object) release.Driver {
	if byManager := driverAmong(objects); byManager.Name != "" {
		return byManager
	}
	isItsChart := func(chart object.Object) bool {
		return chart.Name() == r.Name && cmp.Or(chart.GetText("spec", "targetNamespace"), chart.Namespace()) == r.Namespace
	}
	switch {
	case slices.ContainsFunc(objects, func(o object.Object) bool { return o.Label(fluxLabel) != "" }):
		return flux
	case slices.ContainsFunc(charts, isItsChart):
		return k3s
	}
	return r.Driver
}

// driverAmong goes by field managers. Terraform's has the provider's version in its name.
func driverAmong(objects []object.Object) release.Driver {
	for _, o := range objects {
		for _, manager := range managed.Managers(o) {
			for _, driver := range []release.Driver{flux, fleet, terraform} {
				if strings.HasPrefix(manager, driver.Manager) {
					driver.Manager = manager
					return driver
				}
			}
		}
	}
	return release.Driver{}
}
