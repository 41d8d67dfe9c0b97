package message

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

// The sandbox has no scheduler and no real kubelet, and its etcd does not fail. These texts are from their sources.
func TestMessagesThatTheSandboxCannotSay(t *testing.T) {
	predicates := map[string]func(string) bool{"port": HostPortInUse, "volume": VolumeInUse, "etcd": EtcdUnavailable, "log": LogIsGone}
	for text, want := range map[string]string{
		"0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports":                        "port",
		`Multi-Attach error for volume "a" Volume is already exclusively attached to one node`:                         "volume",
		"node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another": "volume",
		"node(s) had no available disk":                              "volume",
		"FailedMount: Unable to attach or mount volumes: timed out":  "volume",
		"FailedAttachVolume: AttachVolume.Attach failed":             "volume",
		"rpc error: desc = verifyMount: device already mounted at /": "volume",
		"etcdserver: leader changed":                                 "etcd",
		"etcdserver: request timed out":                              "etcd",
		"unable to retrieve container logs for containerd://595f97":  "log",
		"ImagePullBackOff: Back-off pulling image":                   "",
	} {
		for name, matches := range predicates {
			if got := matches(text); got != (name == want) {
				t.Errorf("%q: %s is %t", text, name, got)
			}
		}
	}
}

func TestMissingNeedsKindAndName(t *testing.T) {
	const text = "namespace prod does not exist"
	if !Missing(text, "Namespace", "prod") || Missing(text, "Namespace", "test") || Missing(text, "Secret", "prod") {
		t.Errorf("%q is not about Namespace/prod alone", text)
	}
}

func TestStreamReset(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	if err == nil {
		defer response.Body.Close()
		_, err = io.ReadAll(response.Body)
	}
	if err == nil || !StreamReset(err.Error()) {
		t.Errorf("got error %v", err)
	}
}
