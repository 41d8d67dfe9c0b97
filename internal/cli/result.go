package cli

import (
	"fmt"
	"io"
	"strings"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/report"
)

// printResult prints what a change did. A closed pipe is no error here, so that the exit code still tells how the change went.
func (app *App) printResult(result *deploy.Result, format report.Format) error {
	if err := app.writeResult(result, format); !isClosedOutput(err) {
		return err
	}
	return nil
}

// printResults prints the results of many releases: a line for each, or one JSON or YAML list.
func (app *App) printResults(results []*deploy.Result, format report.Format) error {
	if format != report.Table {
		return report.Data(app.Stdout, format, results)
	}
	for _, result := range results {
		if err := app.say("%s", headline(result)); err != nil {
			return err
		}
	}
	return nil
}

func (app *App) writeResult(result *deploy.Result, format report.Format) error {
	app.console.clearProgress()
	if result.NotesMasked && !result.DryRun {
		app.console.Note("The notes hold a secret, which this shows: " + result.Target.Line("hull", "get", "notes", result.Name))
	}
	if format != report.Table {
		return report.Data(app.Stdout, format, withHelmsMembers(result))
	}
	lines := []string{headline(result)}
	for _, o := range result.Objects {
		lines = append(lines, "  "+objectLine(result, o))
		for _, path := range o.Fields {
			lines = append(lines, "             "+path)
		}
	}
	lines = append(lines, restartLines(result)...)
	if result.Notes != "" && !result.DryRun {
		lines = append(lines, "", strings.TrimRight(result.Notes, "\n"))
	}
	_, err := io.WriteString(app.Stdout, printableLines(strings.Join(lines, "\n"))+"\n")
	return err
}

// headline is the first line of a result, which says what became of the release.
func headline(r *deploy.Result) string {
	if !r.Changed {
		return unchangedHeadline(r)
	}
	did := map[release.Action]verb{
		release.Install:      {"Installed", "Would install"},
		release.Upgrade:      {"Upgraded", "Would upgrade"},
		release.Rollback:     {"Rolled back", "Would roll back"},
		release.Uninstall:    {"Uninstalled", "Would uninstall"},
		release.Reconcile:    {"Reconciled", "Would reconcile"},
		release.Adopt:        {"Adopted", "Would adopt"},
		release.UndoAdoption: {"Gave", "Would give"},
	}[r.Action].tense(r)
	if r.Partial {
		did += " a part of"
	}

	switch r.Action {
	case release.Reconcile:
		if len(r.Objects) == 0 {
			return noObjectHeadline
		}
		return fmt.Sprintf("%s %d resource(s):", did, len(r.Objects))
	case release.Uninstall:
		return fmt.Sprintf("%s %s from namespace %s.", did, r.Name, r.Namespace)
	case release.UndoAdoption:
		return fmt.Sprintf("%s %s in namespace %s back to Helm, at revision %d.", did, r.Name, r.Namespace, r.Revision)
	}
	return fmt.Sprintf("%s %s in namespace %s: revision %d, %s %s.",
		did, r.Name, r.Namespace, r.Revision, r.Package.Name, r.Package.Version)
}

func unchangedHeadline(r *deploy.Result) string {
	switch r.Action {
	case release.Reconcile:
		if len(r.NeedsRestart) > 0 {
			return noObjectHeadline
		}
		return "No drift to reconcile."
	case release.Uninstall:
		return fmt.Sprintf("There is no release %s in namespace %s.", r.Name, r.Namespace)
	case release.Adopt:
		return fmt.Sprintf("Release %s was adopted already.", r.Name)
	case release.UndoAdoption:
		return fmt.Sprintf("Release %s is Helm's.", r.Name)
	case release.Rollback:
		text := fmt.Sprintf("The last upgrade was refused or undone, so %s stays at revision %d.", r.Name, r.Revision)
		if r.Previous > 0 {
			text += " To go further back: " + r.FurtherBack
		}
		return text
	}
	return fmt.Sprintf("Nothing changed: %s stays at revision %d.", r.Name, r.Revision)
}

// noObjectHeadline is for a reconcile that has found something only in the pods.
const noObjectHeadline = "No object to put back."

// restartLines say which workloads a reconcile has restarted, and which it has left.
func restartLines(r *deploy.Result) (lines []string) {
	for _, one := range r.Restarted {
		lines = append(lines, fmt.Sprintf("%s %s: %s.", verb{"Restarted", "Would restart"}.tense(r), one.Ref, one.Why()))
	}
	for _, one := range r.NeedsRestart {
		lines = append(lines, fmt.Sprintf("%s needs a restart: %s.", one.Ref, one.Why()))
		if one.Blocked != "" {
			pods := strings.Join(one.Pods, ", ")
			lines = append(lines, fmt.Sprintf("  hull leaves it, since %s. The pods: %s", one.Blocked, pods))
		}
	}
	if r.RestartLine != "" {
		lines = append(lines, "To restart: "+r.RestartLine)
	}
	return lines
}

// objectLine says what became of one object.
func objectLine(r *deploy.Result, o deploy.ObjectResult) string {
	if r.Action == release.Reconcile && o.Action == plan.Delete {
		return "- " + o.String() + verb{" was deleted", " would be deleted"}.tense(r) + ", since only a failed revision has it"
	}
	if r.Action == release.Reconcile {
		return "- " + o.String()
	}
	if r.Action == release.Adopt || r.Action == release.UndoAdoption {
		return verb{"marked   ", "mark     "}.tense(r) + o.String()
	}
	did := map[plan.Action]verb{
		plan.Create: {"created", "create"}, plan.Update: {"updated", "update"}, plan.Replace: {"replaced", "replace"},
		plan.Delete: {"deleted", "delete"}, plan.Keep: {"kept", "keep"}, plan.Disown: {"left", "leave"},
		plan.Move: {"left", "leave"},
	}[o.Action].tense(r)
	return strings.TrimSuffix(fmt.Sprintf("%-8s %s: %s", did, o.Ref, o.Reason), ": ")
}

// verb has the word for what a run did, and the one for what a dry run would do.
type verb struct{ done, dryRun string }

func (v verb) tense(r *deploy.Result) string {
	if r.DryRun {
		return v.dryRun
	}
	return v.done
}

// say prints a line of a command's result, with control characters escaped.
func (app *App) say(format string, args ...any) error {
	app.console.clearProgress()
	_, err := fmt.Fprintln(app.Stdout, printableLines(fmt.Sprintf(format, args...)))
	return err
}

// printTable prints items as data, or as a table with one row for each.
func printTable[T any](app *App, format report.Format, items []T, header []string, row func(T) []string) error {
	app.console.clearProgress()
	if format != report.Table {
		return report.Data(app.Stdout, format, items)
	}
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	return report.Columns(app.Stdout, header, rows)
}
