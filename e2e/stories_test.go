package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hull.dev/hull/internal/sandbox"
)

// TestStories runs the shell scripts of ../testdata/stories. Each opens with a
// situation and the right result, and ../testdata/story.bash has their helpers.
// They have short timeouts, so they do not run beside the other tests. With real pods they do, since those tests mostly wait.
func TestStories(t *testing.T) {
	if sandbox.Isolated() {
		t.Parallel()
	}
	root, err := filepath.Abs("../testdata")
	if err != nil {
		t.Fatal(err)
	}
	tools, err := sandbox.Tools(t.Context(), "stories")
	if err != nil {
		t.Fatal(err)
	}
	stories, _ := filepath.Glob(root + "/stories/*/*.sh")
	if len(stories) == 0 {
		t.Fatal("there is no story")
	}
	for _, story := range stories {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(story, root+"/stories/"), ".sh"), func(t *testing.T) {
			topic := filepath.Base(filepath.Dir(story))
			if topic == podsTopic {
				needPods(t)
			}
			if topic == realArgoCDTopic && !*realArgoCD {
				t.Skip("needs the real Argo CD, which make test-argocd has")
			}
			if topic != argoCDTopic && topic != realArgoCDTopic {
				t.Parallel()
			}
			version := os.Getenv("HULL_KUBE_VERSION")
			if strings.HasSuffix(story, "helm-field-behind-feature-gate.sh") && version != "" && version < "1.33" {
				t.Skip("an autoscaler's tolerance came with Kubernetes 1.33")
			}
			term := newTerminal(t)
			switch topic {
			case "vals":
				term.offerVals()
			case realArgoCDTopic:
				term.offerArgoCD()
			}
			// A file, since what a story starts in the background would hold a pipe open.
			log, err := os.Create(filepath.Join(t.TempDir(), "log"))
			term.check(err)
			cmd := term.command("bash", "-uc", `PATH=$3:$PATH; . "$1"; . "$2"`, "story", root+"/story.bash", story, tools)
			cmd.Env = append(cmd.Env, "KUBECONFIG="+term.kubeconfigCopy())
			cmd.Stdout, cmd.Stderr = log, log
			if err := errors.Join(cmd.Run(), log.Close()); err != nil {
				output, _ := os.ReadFile(log.Name())
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

// kubeconfigCopy lies outside the home, where a story makes its own.
func (term *terminal) kubeconfigCopy() string {
	path := filepath.Join(term.t.TempDir(), "kubeconfig")
	term.check(copyKubeconfig(term.cluster.Kubeconfig, path, term.namespace, ""))
	return path
}
