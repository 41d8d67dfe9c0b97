package helm

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/release"
)

// The programs that run Helm by themselves.
var (
	flux = release.Driver{
		Name: "flux", Title: "Flux", Manager: "helm-controller",
		HowToRelease: "suspend its HelmRelease, and only then delete that, also from git",
	}
	fleet = release.Driver{
		Name: "fleet", Title: "Fleet", Manager: "fleetagent",
		HowToRelease: "set keepResources on its bundle, and only then remove the bundle",
	}
	k3s = release.Driver{
		Name: "k3s", Title: "k3s", Manager: "helm",
		HowToRelease: "annotate its HelmChart with helmcharts.helm.cattle.io/unmanaged, and only then delete that",
	}
	terraform = release.Driver{
		Name: "terraform", Title: "Terraform", Manager: "terraform-provider-helm",
		HowToRelease: "run terraform state rm on its helm_release, and remove that from the configuration",
	}
)

// k3sChart is the kind of object for which k3s and RKE2 run Helm.
var k3sChart = object.GroupKind{Group: "helm.cattle.io", Kind: "HelmChart"}

const (
	fluxLabel          = "helm.toolkit.fluxcd.io/name"
	fluxNamespaceLabel = "helm.toolkit.fluxcd.io/namespace"
	fleetAnnotation    = "fleet.cattle.io/bundle-id"
)

// driverOf returns the driver of a release, with the HelmRelease if it is Flux.
func driverOf(head *release.Release, objects []object.Object, list func(object.GroupKind) []object.Object) release.Driver {
	driver := findDriver(head, objects, list)
	if driver.Name != flux.Name {
		return driver
	}
	// Flux names the HelmRelease in two labels. By default the record has its name and its namespace too.
	driver.Settings = object.ID{GroupKind: object.FluxHelmRelease, Namespace: head.Namespace, Name: head.Name}
	if i := slices.IndexFunc(objects, hasFluxLabel); i >= 0 {
		driver.Settings.Name = objects[i].Label(fluxLabel)
		driver.Settings.Namespace = cmp.Or(objects[i].Label(fluxNamespaceLabel), head.Namespace)
	}
	return driver
}

func hasFluxLabel(o object.Object) bool { return o.Label(fluxLabel) != "" }

// findDriver looks for signs of a driver, the surest first. k3s runs the plain Helm program, so only its HelmChart tells.
func findDriver(head *release.Release, objects []object.Object, list func(object.GroupKind) []object.Object) release.Driver {
	if driver := driverByManager(objects...); driver.Name != "" {
		return driver
	}
	if slices.ContainsFunc(objects, hasFluxLabel) {
		return flux
	}
	for _, chart := range list(k3sChart) {
		namespace := cmp.Or(chart.GetText("spec", "targetNamespace"), chart.Namespace())
		if chart.Name() == head.Name && namespace == head.Namespace {
			return k3s
		}
	}
	return head.Driver
}

// driverOfRecord returns the driver that one of Helm's records shows, or the zero Driver.
func driverOfRecord(holder object.Object, stored *record) release.Driver {
	if stored.Chart.Metadata.Annotations[fleetAnnotation] != "" {
		return fleet
	}
	return driverByManager(holder)
}

// driverByManager returns the driver that has written any of the objects, with the exact name of its field manager.
// Terraform's has the provider's version at its end.
func driverByManager(objects ...object.Object) release.Driver {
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
