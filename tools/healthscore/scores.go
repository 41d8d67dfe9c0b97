package main

import (
	"fmt"
	"io"
	"slices"

	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/report"
)

func where(samples []sample, holds func(sample) bool) []sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return !holds(s) })
}

func withVerdict(samples []sample, verdict string) []sample {
	return where(samples, func(s sample) bool { return s.verdict == verdict })
}

// printScores prints the agreement, and then what hull says of the samples with each of Argo CD's verdicts.
func printScores(out io.Writer, samples []sample) error {
	counted := where(samples, sample.counts)
	agreement := [][]string{
		agreementRow("projects with shipped rules", where(counted, sample.isOfShippedProject)),
		agreementRow("other projects", where(counted, func(s sample) bool { return !s.isOfShippedProject() })),
		agreementRow("all", counted),
		agreementRow("healthy", withVerdict(counted, "Healthy")),
	}
	if err := report.Columns(out, []string{"SAMPLES", "AGREE", "OF", "SHARE"}, agreement); err != nil {
		return err
	}
	fmt.Fprintln(out)
	states := []ready.State{ready.Ready, ready.Progressing, ready.Failed, ready.Unknown, refused}
	header := []string{"ARGO CD"}
	for _, state := range states {
		header = append(header, string(state))
	}
	var rows [][]string
	for _, verdict := range []string{"Healthy", "Progressing", "Degraded", "Suspended", "Unknown", "Missing"} {
		row := []string{verdict}
		for _, state := range states {
			found := where(withVerdict(samples, verdict), func(s sample) bool { return s.health.State == state })
			row = append(row, fmt.Sprint(len(found)))
		}
		rows = append(rows, row)
	}
	return report.Columns(out, header, rows)
}

func agreementRow(name string, samples []sample) []string {
	agree := len(samples) - len(where(samples, sample.disagrees))
	share := 100 * float64(agree) / float64(max(len(samples), 1))
	return []string{name, fmt.Sprint(agree), fmt.Sprint(len(samples)), fmt.Sprintf("%.1f%%", share)}
}
