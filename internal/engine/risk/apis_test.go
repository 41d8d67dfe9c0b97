package risk

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestRemovedAPIs(t *testing.T) {
	for _, c := range []struct{ what, version, want string }{
		{"batch/v1beta1 CronJob", "1.24", ""},
		{"batch/v1beta1 CronJob", "v1.25.3-eks", "CronJob/a uses batch/v1beta1, which Kubernetes does not serve from 1.25 on; use batch/v1."},
		{"batch/v1beta1 CronJob", "", ""},
		{"extensions/v1beta1 Ingress", "1.30", "Ingress/a uses extensions/v1beta1, which Kubernetes does not serve from 1.22 on; use networking.k8s.io/v1."},
		{"policy/v1beta1 PodSecurityPolicy", "1.30", "PodSecurityPolicy/a uses policy/v1beta1, which Kubernetes does not serve from 1.25 on."},
		{"autoscaling/v2beta2 HorizontalPodAutoscaler", "1.26", "HorizontalPodAutoscaler/a uses autoscaling/v2beta2, which Kubernetes does not serve from 1.26 on; use autoscaling/v2."},
		{"apiregistration.k8s.io/v1beta1 APIService", "1.22", "APIService/a uses apiregistration.k8s.io/v1beta1, which Kubernetes does not serve from 1.22 on; use apiregistration.k8s.io/v1."},
		{"flowcontrol.apiserver.k8s.io/v1beta1 FlowSchema", "1.27", "FlowSchema/a uses flowcontrol.apiserver.k8s.io/v1beta1, which Kubernetes does not serve from 1.26 on; use flowcontrol.apiserver.k8s.io/v1beta3."},
		{"flowcontrol.apiserver.k8s.io/v1beta1 FlowSchema", "1.32", "FlowSchema/a uses flowcontrol.apiserver.k8s.io/v1beta1, which Kubernetes does not serve from 1.26 on; use flowcontrol.apiserver.k8s.io/v1."},
		{"batch/v1 CronJob", "1.20", "CronJob/a uses batch/v1, which Kubernetes does not serve before 1.21; use batch/v1beta1."},
		{"batch/v1 CronJob", "1.99", ""},
		{"example.com/v1alpha1 Widget", "1.99", ""},
		{"batch/v2alpha1 CronJob", "1.30", "? hull does not know whether Kubernetes 1.30 serves CronJob in batch/v2alpha1."},
		{"batch/v1 CronJob", "2.0", "? No API was checked, since hull knows no Kubernetes 2.0."},
	} {
		report := RemovedAPIs(objectsIn(t, manifestOf(c.what+" a", "spec: {}")), c.version)
		if got := strings.Join(messagesOf(report, RemovedAPI), "\n"); got != c.want {
			t.Errorf("%s in %s:\ngot  %s\nwant %s", c.what, c.version, got, c.want)
		}
	}
}

func TestVersionThatThePackagesCRDDrops(t *testing.T) {
	objects := objectsIn(t, crdOf("example.com", crdVersion("v2", true, "{}")), manifestOf("example.com/v1 Widget a", "spec: {}"))
	if risks := RemovedAPIs(objects, "").Risks; len(risks) != 1 || risks[0].Suggestion != "example.com/v2" {
		t.Errorf("got %v", risks)
	}
}

// When this fails, also add to beyondScheme the kinds that have left k8s.io/api.
func TestNewestKnownIsThatOfTheModule(t *testing.T) {
	modules, err := os.ReadFile("../../../go.mod")
	if err != nil || !strings.Contains(string(modules), fmt.Sprintf("k8s.io/api v0.%d.", newestKnown)) {
		t.Errorf("go.mod has another k8s.io/api than v0.%d: %v", newestKnown, err)
	}
}
