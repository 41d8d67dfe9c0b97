package web

import (
	"io"
	"time"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/envdiff"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/report"
)

// DriftFile writes a drift report as one HTML file that loads nothing else.
func DriftFile(w io.Writer, found drift.Report) error {
	page := struct {
		frame
		Made time.Time
	}{frame{Title: "Drift", File: true}, time.Now()}
	page.Report = found
	return templates().ExecuteTemplate(w, "drift.html", page)
}

// EnvDiffFile does the same for a comparison of two places.
func EnvDiffFile(w io.Writer, found envdiff.Report) error {
	return templates().ExecuteTemplate(w, "compare.html", struct {
		frame
		Made time.Time
		Diff envdiff.Report
	}{frame{Title: "Compare", File: true}, time.Now(), found})
}

// PlanFile does the same for the plans of one release or many.
func PlanFile(w io.Writer, stack plan.Stack) error {
	return templates().ExecuteTemplate(w, "plan.html", struct {
		frame
		Made   time.Time
		Plan   plan.Stack
		Review report.Review
	}{frame{Title: "Plan", File: true}, time.Now(), stack, report.ReviewOf(stack.Releases)})
}
