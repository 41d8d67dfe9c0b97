package e2e

import (
	"regexp"
	"strings"
	"testing"
)

func TestUnreachableClusterIsOneError(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	term.write("app/hull.yaml", "apiVersion: hull/v1\nname: app\nversion: 1.0.0\n")
	term.write("app/templates/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}\n")
	proxy, err := term.cluster.Proxy()
	term.check(err)
	term.connect(proxy.Kubeconfig, "")
	proxy.Close()

	want := regexp.MustCompile(`^error: .*` + regexp.QuoteMeta(proxy.Config.Host) + `.*\nhint: .*--kube-context\n$`)
	for _, args := range []string{
		"install ./app", "upgrade ./app", "rollback app", "uninstall app", "drift ./app", "drift -A",
		"reconcile app", "list", "status app", "history app", "get manifest app",
	} {
		cmd := term.command("hull", strings.Fields(args)...)
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 1 || !want.Match(output) {
			t.Errorf("hull %s: %v\n%s", args, err, output)
		}
	}
}
