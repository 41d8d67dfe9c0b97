// Command healthscore measures how often hull status -f agrees with the verdicts on Argo CD's health samples.
// It takes the path of a checkout of github.com/argoproj/argo-cd, and needs hull on PATH.
//
// Each sample is judged in a run of its own. docs/reference/health.md has the method and the figures.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/go-json-experiment/json"

	"hull.dev/hull/internal/engine/ready"
)

func main() {
	verbose := flag.Bool("v", false, "list each sample on which hull disagrees")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: healthscore [-v] ARGO-CD-CHECKOUT")
		os.Exit(2)
	}
	if err := run(os.Stdout, flag.Arg(0), *verbose); err != nil {
		fmt.Fprintln(os.Stderr, "healthscore:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, checkout string, verbose bool) error {
	samples, err := readSamples(checkout)
	if err != nil {
		return err
	}
	for i := range samples {
		s := &samples[i]
		if s.health, err = judge(s.file); err != nil {
			return err
		}
		if verbose && s.disagrees() {
			fmt.Fprintf(out, "%s: %s for Argo CD, %s for hull: %s\n", s.file, s.verdict, s.health.State, s.health.Message)
		}
	}
	return printScores(out, samples)
}

// refused is the state of a sample that hull would not judge.
const refused ready.State = "refused"

// judge returns hull's verdict on the first object of a file, which is the one that Argo CD's test reads.
func judge(file string) (ready.Health, error) {
	output, err := exec.Command("hull", "status", "--policy=", "-f", file, "-o", "json").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return ready.Health{State: refused, Message: string(exit.Stderr)}, nil
	}
	if err != nil {
		return ready.Health{}, err
	}
	var status struct {
		Objects []ready.Health `json:"objects"`
	}
	if err := json.Unmarshal(output, &status); err != nil {
		return ready.Health{}, fmt.Errorf("read hull's verdict on %s: %w", file, err)
	}
	return status.Objects[0], nil
}
