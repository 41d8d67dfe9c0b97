package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hull.dev/hull/internal/sandbox"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startRegistry returns the address of a registry that asks for a login.
func startRegistry(t *testing.T, login string) string {
	tools, err := sandbox.Tools(t.Context(), "stories")
	check(t, err)
	script, err := filepath.Abs("../../testdata/servers/registry.py")
	check(t, err)
	server := exec.CommandContext(t.Context(), filepath.Join(tools, "python3"), script)
	server.Dir = t.TempDir()
	check(t, os.WriteFile(filepath.Join(server.Dir, "registry.auth"), []byte(login), 0o600))
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // It reports the kill.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		port, _ := os.ReadFile(filepath.Join(server.Dir, "registry.port"))
		if len(port) > 0 {
			return "127.0.0.1:" + string(port)
		}
	}
	t.Fatal("the registry did not start")
	return ""
}

func TestPushUsesTheSavedLogin(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a registry, which -short leaves out")
	}
	const login = "ann:plum-orchard"
	registry, docker := startRegistry(t, login), t.TempDir()
	t.Setenv("DOCKER_CONFIG", docker)
	saveLogin := func(login string) {
		config := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, registry, base64.StdEncoding.EncodeToString([]byte(login)))
		check(t, os.WriteFile(filepath.Join(docker, "config.json"), []byte(config), 0o600))
	}
	build := func(name string) error {
		return run(t.Context(), "amd64", filepath.Join(t.TempDir(), "image.tar"), registry+name, []string{t.TempDir()})
	}

	saveLogin("ann:wrong")
	if err := build("/team/hull:1"); !strings.Contains(fmt.Sprint(err), "401") {
		t.Errorf("a wrong login gives %v", err)
	}
	saveLogin(login)
	if err := build("/team/hull"); !strings.Contains(fmt.Sprint(err), "needs a tag") {
		t.Errorf("a name without a tag gives %v", err)
	}
	check(t, build("/team/hull:1"))
	response, err := http.Get("http://" + login + "@" + registry + "/v2/team/hull/manifests/1")
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("the registry answers %s for the image", response.Status)
	}
}
