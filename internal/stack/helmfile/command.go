package helmfile

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/mask"
)

// command is a program that a template or a hook runs.
type command struct {
	dir, program, input string
	args                []string
	// variables are NAME=VALUE, and are added to hull's own.
	variables []string
}

// key is the same for two calls of one command.
func (c command) key() string {
	return fmt.Sprintf("%q", slices.Concat([]string{c.dir, c.program, c.input}, c.args, slices.Sorted(slices.Values(c.variables))))
}

// run runs a command and returns its output. The error of one that fails has its error output.
func (m *Machine) run(ctx context.Context, c command) (string, error) {
	if err := m.refuse("run " + c.program); err != nil {
		return "", err
	}
	// A command may have side effects, so the reading with stand-ins runs none. It gets the first reading's output.
	// If it calls with other arguments, those have come from a secret, and so the output is a stand-in too.
	if m.actual != nil {
		output, _ := m.actual.outputs.LoadOrStore(c.key(), mask.Recorded.Text(c.key()))
		return output.(string), nil
	}

	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, c.program, c.args...)
	cmd.Dir = c.dir
	cmd.Env = append(os.Environ(), c.variables...)
	cmd.Stdin = strings.NewReader(c.input)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w%s", c.program, err, strings.TrimRight("\n"+stderr.String(), " \n"))
	}
	m.outputs.Store(c.key(), string(output))
	return string(output), err
}
