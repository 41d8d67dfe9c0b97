package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

type bench struct {
	dir       string
	withPeers bool
	// timedEnv is added to env for the measured scripts, and not for the setup.
	env, timedEnv []string
}

// measure is one run. Its memory is the peak of the largest process.
type measure struct {
	time                time.Duration
	megabytes, requests int
	// figures are the numbers that it printed, if its row has any.
	figures []float64
}

// measureRow returns the median run of hull and of its peer. The two take turns, so that a change in load affects both.
func (b *bench) measureRow(ctx context.Context, r row) (own, peer measure, err error) {
	if _, err := b.run(ctx, r.setup); err != nil {
		return own, peer, err
	}
	sides := []string{r.hull}
	if b.withPeers && r.peer != "" {
		sides = append(sides, r.peer)
	}
	var runs [2][]measure
	for n := 1; n <= r.runs; n++ {
		for side, script := range sides {
			if r.cluster {
				if err := b.waitUntilIdle(ctx); err != nil {
					return own, peer, err
				}
			}
			m, err := b.run(ctx, script, append(slices.Clip(b.timedEnv), fmt.Sprint("RUN=", n))...)
			if err != nil {
				return own, peer, err
			}
			runs[side] = append(runs[side], m)
		}
	}
	return median(runs[0]), median(runs[1]), nil
}

func median(runs []measure) measure {
	if len(runs) == 0 {
		return measure{}
	}
	return slices.SortedFunc(slices.Values(runs), func(a, b measure) int { return cmp.Compare(a.time, b.time) })[len(runs)/2]
}

// waitUntilIdle waits for the controllers to finish with what the last run wrote, since they share the machine.
func (b *bench) waitUntilIdle(ctx context.Context) error {
	_, err := b.run(ctx, `
		version() { kubectl get --raw '/api/v1/namespaces?limit=1' | grep -o '"resourceVersion":"[0-9]*' | head -1 | tr -dc 0-9; }
		before=0 now=$(version)
		until [ $((now - before)) -lt 3 ]; do sleep 1; before=$now now=$(version); done`)
	return err
}

// run measures a script. It makes "hull" pass --debug, and counts the requests by the lines that this prints.
// A script calls "$HULL" to run without that.
func (b *bench) run(ctx context.Context, script string, env ...string) (measure, error) {
	const withDebug = `HULL=$(type -P hull); hull() { "$HULL" "$@" --debug; }; `
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "bash", "-ec", withDebug+script)
	cmd.Dir = b.dir
	cmd.Env = slices.Concat(b.env, env)
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return measure{}, fmt.Errorf("%s: %w\n%s", script, err, stderr.Bytes()[max(stderr.Len()-2000, 0):])
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" { // macOS reports bytes, and Linux kilobytes.
		peak *= 1024
	}
	m := measure{time: time.Since(start), megabytes: int(peak / 1e6), requests: strings.Count(stderr.String(), "debug: ")}
	for line := range strings.Lines(stderr.String()) {
		if text, found := strings.CutPrefix(line, "figure "); found {
			number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			if err != nil {
				return m, err
			}
			m.figures = append(m.figures, number)
		}
	}
	return m, nil
}
