package sandbox

import (
	"context"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var shared struct {
	inMain  bool
	once    sync.Once
	cluster *Cluster
	err     error
}

// Main runs a package's tests, and then stops the shared cluster if they started it:
//
//	func TestMain(m *testing.M) { os.Exit(sandbox.Main(m)) }
func Main(m *testing.M) int {
	shared.inMain = true
	code := m.Run()
	if shared.cluster != nil {
		shared.cluster.Stop()
	}
	return code
}

// Shared returns the one cluster of a test binary, and starts it on first use.
// Its Pods are real if Isolate runs the binary. Under -short it skips the test.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a cluster, which -short leaves out")
	}
	if !shared.inMain {
		t.Fatal("nothing would stop the shared cluster: call sandbox.Main from TestMain")
	}
	shared.once.Do(func() { shared.cluster, shared.err = Start(context.Background(), Options{Pods: Isolated()}) })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.cluster
}

// Namespace creates a namespace that is ready for Pods. It is never deleted:
// that would cost the other tests more time than its objects do.
func (c *Cluster) Namespace(t testing.TB) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	namespace, err := c.core.Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
	if err == nil {
		err = c.await(ctx, "the default ServiceAccount", func() bool { return c.hasAccount(ctx, namespace.Name) })
	}
	if err != nil {
		t.Fatalf("create a namespace: %v", err)
	}
	return namespace.Name
}
