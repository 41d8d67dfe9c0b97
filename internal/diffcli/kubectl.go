package diffcli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	pluginName = "kubectl-datadiff"
	// underKubectl tells the plugin that kubectl is calling back for the diff.
	underKubectl = "DATADIFF_UNDER_KUBECTL"
)

// kubectl runs kubectl diff with this program as its differ, and returns kubectl's status.
func (p *program) kubectl(line commandLine) (int, error) {
	if err := p.load(line.options, fromEnvironment()); err != nil {
		return 0, err
	}
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command("kubectl", append([]string{"diff"},
		line.operands...)...) //nolint:noctx // It ends with the terminal's signal, as this process does.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Stdin, p.stdout, p.stderr
	// kubectl splits the command at spaces, so the directory travels in PATH.
	cmd.Env = append(os.Environ(), underKubectl+"=1", "KUBECTL_EXTERNAL_DIFF="+filepath.Base(self),
		"PATH="+filepath.Dir(self)+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, o := range options {
		var texts []string
		for _, g := range line.options[o.name] {
			if o.operand != "PATTERNS" && o.operand != "FIELDS" {
				texts = nil
			}
			texts = append(texts, g.text)
		}
		if texts != nil {
			cmd.Env = append(cmd.Env, o.variable()+"="+strings.Join(texts, ","))
		}
	}

	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	}
	if err != nil {
		return 0, fmt.Errorf("run kubectl: %w", err)
	}
	return statusSame, nil
}
