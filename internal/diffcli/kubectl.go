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
	// underKubectl is a variable that the plugin sets for kubectl diff. When kubectl then starts
	// the same program as its differ, that copy compares instead of running kubectl again.
	underKubectl = "DATADIFF_UNDER_KUBECTL"
)

// startedAsPlugin reports whether the user ran kubectl datadiff.
func startedAsPlugin() bool {
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	return name == pluginName && os.Getenv(underKubectl) == ""
}

// kubectl runs kubectl diff with this program as its differ, and returns kubectl's status.
func (p *program) kubectl(line commandLine) (int, error) {
	// Load the options here too, so that a bad one is refused before kubectl contacts the cluster.
	if err := p.load(line.options, fromEnvironment()); err != nil {
		return 0, err
	}
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	args := append([]string{"diff"}, line.operands...)
	cmd := exec.Command("kubectl", args...) //nolint:noctx // It ends with the terminal's signal, as this process does.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Stdin, p.stdout, p.stderr
	// kubectl splits KUBECTL_EXTERNAL_DIFF at spaces, so the directory goes in PATH and the options in variables.
	// See https://github.com/kubernetes/kubectl/blob/v0.34.0/pkg/cmd/diff/diff.go#L192.
	cmd.Env = append(os.Environ(), underKubectl+"=1", "KUBECTL_EXTERNAL_DIFF="+filepath.Base(self),
		"PATH="+filepath.Dir(self)+string(os.PathListSeparator)+os.Getenv("PATH"))
	cmd.Env = append(cmd.Env, line.options.asVariables()...)

	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	}
	if err != nil {
		return 0, fmt.Errorf("run kubectl: %w", err)
	}
	return statusSame, nil
}

// asVariables returns the options as NAME=VALUE. The values of a repeated list option are joined, and of any other the last wins.
func (l layer) asVariables() (variables []string) {
	for _, o := range options {
		var texts []string
		for _, g := range l[o.name] {
			texts = append(texts, g.text)
		}
		if len(texts) == 0 {
			continue
		}
		takesList := o.operand == "PATTERNS" || o.operand == "FIELDS"
		if !takesList {
			texts = texts[len(texts)-1:]
		}
		variables = append(variables, o.variable()+"="+strings.Join(texts, ","))
	}
	return variables
}
