package sandbox

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

// kubectlIn returns a function that runs kubectl in a fresh namespace.
func kubectlIn(t *testing.T) func(args string) string {
	c := Shared(t)
	namespace := c.Namespace(t)
	return func(args string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), filepath.Join(c.Bin, "kubectl"), strings.Fields(args+" -n "+namespace)...)
		cmd.Env = c.Env()
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("kubectl %s: %v\n%s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
}

func TestWorkloadsRunTheirCourse(t *testing.T) {
	kubectl := kubectlIn(t)
	kubectl("apply -f testdata/workloads.yaml")
	for _, wait := range []string{
		"deployment/web --for=jsonpath={.status.availableReplicas}=2",
		"statefulset/db --for=jsonpath={.status.readyReplicas}=2",
		"job/good --for=condition=Complete",
		"job/bad --for=condition=Failed",
		"pod -l job-name=bad --for=jsonpath={.status.containerStatuses[0].state.terminated.exitCode}=1",
		"pod/stuck --for=jsonpath={.status.initContainerStatuses[0].state.waiting.reason}=ImagePullBackOff",
	} {
		kubectl("wait --timeout=1m " + wait)
	}
	if ips := kubectl("get pods -o jsonpath={..podIP}"); ips != "" {
		t.Errorf("Pods have IPs, which the API server could dial: %s", ips)
	}
	kubectl("set image deployment/web app=web:2")
	kubectl("rollout status --timeout=1m deployment/web")
	kubectl("delete --timeout=20s pod/stuck")
}

func TestRBACIsEnforced(t *testing.T) {
	kubectl := kubectlIn(t)
	if rights := kubectl("auth can-i --list --as=dev"); strings.Contains(rights, "secrets") {
		t.Errorf("a stranger may:\n%s", rights)
	}
	kubectl("create rolebinding dev --clusterrole=edit --user=dev")
	kubectl("create secret generic token --as=dev")
}

func TestProxyFaults(t *testing.T) {
	c := Shared(t)
	for name, test := range map[string]struct {
		before, after Fault
		wantErr       func(error) bool
		wantWritten   bool
	}{
		"delayed":        {before: Fault{Delay: 1}, wantErr: func(err error) bool { return err == nil }, wantWritten: true},
		"refused before": {before: Fault{Status: http.StatusForbidden}, wantErr: apierrors.IsForbidden},
		"refused after":  {after: Fault{Status: http.StatusInternalServerError}, wantErr: apierrors.IsInternalError, wantWritten: true},
		"cut before":     {before: Fault{Cut: true}, wantErr: isCut},
		"cut after":      {after: Fault{Cut: true}, wantErr: isCut, wantWritten: true},
	} {
		t.Run(name, func(t *testing.T) {
			namespace := c.Namespace(t)
			proxy, client := throughProxy(t, c)
			proxy.Before(func(Request) Fault { return test.before })
			proxy.After(func(Request) Fault { return test.after })
			if _, err := client.Secrets(namespace).Create(t.Context(), secret(), metav1.CreateOptions{}); !test.wantErr(err) {
				t.Errorf("the client got %v", err)
			}
			if _, err := c.core.Secrets(namespace).Get(t.Context(), secret().Name, metav1.GetOptions{}); (err == nil) != test.wantWritten {
				t.Errorf("want written: %t, but reading gives %v", test.wantWritten, err)
			}
			if got := proxy.Requests(); len(got) != 1 || !got[0].IsWrite() || got[0].Path != "/api/v1/namespaces/"+namespace+"/secrets" {
				t.Errorf("recorded %v", got)
			}
			if proxy.Reset(); len(proxy.Requests()) != 0 {
				t.Error("Reset kept requests")
			}
		})
	}
}

func TestProxyStreamsWatches(t *testing.T) {
	c := Shared(t)
	namespace := c.Namespace(t)
	proxy, client := throughProxy(t, c)
	watch, err := client.Secrets(namespace).Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.core.Secrets(namespace).Create(t.Context(), secret(), metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	if event := <-watch.ResultChan(); event.Type != "ADDED" {
		t.Errorf("got %v", event)
	}
	proxy.Close()
	for range watch.ResultChan() { // Closing must end the watch.
	}
}

func throughProxy(t *testing.T, c *Cluster) (*Proxy, *corev1client.CoreV1Client) {
	proxy, err := c.Proxy()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	return proxy, corev1client.NewForConfigOrDie(proxy.Config)
}

func secret() *corev1.Secret { return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "a"}} }

func isCut(err error) bool {
	return err != nil && apierrors.ReasonForError(err) == metav1.StatusReasonUnknown
}
