// Valuescore holds the dead values that hull finds to what helm template shows, on two versions of a real chart.
//
//	go run ./tools/valuescore -values 50 OLD NEW
//
// It draws values from the old version's values.yaml, first among the keys that the new one lacks, and
// keeps those that both versions accept. It needs hull and helm on the PATH, and no cluster. It exits with 1 if the two disagree.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/values"
)

func main() {
	count := flag.Int("values", 50, "how many values to draw")
	seed := flag.Uint64("seed", 1, "the seed of the draw")
	keep := flag.String("keep", "", "also write the values to this `file`")
	flag.Parse()
	if flag.NArg() != 2 {
		log.Fatal("usage: valuescore [flags] OLD NEW")
	}
	if err := run(chart(flag.Arg(0)), chart(flag.Arg(1)), *count, *seed, *keep); err != nil {
		log.Fatal(err)
	}
}

func run(old, next chart, count int, seed uint64, keep string) error {
	given, err := draw(old, next, count, rand.New(rand.NewPCG(seed, 0)))
	if err != nil {
		return err
	}
	if keep != "" {
		if err := os.WriteFile(keep, given.YAML(), 0o600); err != nil {
			return err
		}
	}
	start := time.Now()
	found, err := deadByHull(old, next, given)
	hullTime := time.Since(start)
	next.template(given)
	helmTime := time.Since(start) - hullTime
	if err != nil {
		return err
	}
	dead, err := deadByHelm(old, next, given)
	if err != nil {
		return err
	}

	wrong, suggested := 0, 0
	for _, leaf := range values.Leaves(given) {
		suggestion, isFound := found[leaf.Key()]
		isDead := slices.Contains(dead, leaf.Key())
		if suggestion != "" {
			suggested++
		}
		if isFound != isDead {
			wrong++
		}
		if isFound || isDead {
			fmt.Printf("helm %-5t  hull %-5t  %s  %s\n", isDead, isFound, leaf.Key(), suggestion)
		}
	}
	fmt.Printf("%d values, %d dead by helm template, %d by hull, %d with a suggestion\n",
		len(values.Leaves(given)), len(dead), len(found), suggested)
	fmt.Printf("hull diff took %.2f s, and one helm template %.2f s\n", hullTime.Seconds(), helmTime.Seconds())
	if wrong > 0 {
		return fmt.Errorf("the two disagree on %d values", wrong)
	}
	return nil
}

// deadByHull returns the suggestion for each dead value.
func deadByHull(old, next chart, given *document.Node) (map[string]string, error) {
	cmd := exec.Command("hull", "diff", string(old), string(next), "-f", "-", "-o", "json")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(given.YAML()), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	var report risk.Report
	if err := json.Unmarshal(out, &report); err != nil {
		return nil, err
	}
	for _, unchecked := range report.Unchecked {
		if unchecked.Kind == risk.DeadValue {
			return nil, errors.New(unchecked.Message)
		}
	}
	found := map[string]string{}
	for _, one := range report.Risks {
		if one.Kind == risk.DeadValue {
			found[one.Value] = one.Suggestion
		}
	}
	return found, nil
}
