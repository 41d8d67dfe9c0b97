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

// printResult leaves the exit status to tell how the change went, even if nobody reads the output any more.
func (app *App) printResult(result *deploy.Result, format report.Format) error {
	if err := app.writeResult(result, format); !isClosedOutput(err) {
		return err
	}
	return nil
}

// printResults prints those of many releases: a line for each, or one list.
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
	app.console.settle()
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
	if result.Notes != "" && !result.DryRun {
		lines = append(lines, "", strings.TrimRight(result.Notes, "\n"))
	}
	_, err := io.WriteString(app.Stdout, printableLines(strings.Join(lines, "\n"))+"\n")
	return err
}

func headline(r *deploy.Result) string {
	switch {
	case r.Action == release.Reconcile && !r.Changed:
		return "No drift to reconcile."
	case r.Action == release.Reconcile && r.DryRun:
		return fmt.Sprintf("Would reconcile %d resource(s):", len(r.Objects))
	case r.Action == release.Reconcile:
		return fmt.Sprintf("Reconciled %d resource(s):", len(r.Objects))
	case r.Action == release.Uninstall && !r.Changed:
		return fmt.Sprintf("There is no release %s in namespace %s.", r.Name, r.Namespace)
	case r.Action == release.Adopt && !r.Changed:
		return fmt.Sprintf("Release %s was adopted already.", r.Name)
	case r.Action == release.UndoAdoption && !r.Changed:
		return fmt.Sprintf("Release %s is Helm's.", r.Name)
	case r.Action == release.UndoAdoption:
		return fmt.Sprintf("%s %s in namespace %s back to Helm, at revision %d.", tense(r, [2]string{"Gave", "Would give"}),
			r.Name, r.Namespace, r.Revision)
	case r.Action == release.Rollback && !r.Changed:
		text := fmt.Sprintf("The last upgrade came to nothing, so %s stays at revision %d.", r.Name, r.Revision)
		if r.Previous > 0 {
			text += " To go further back: " + r.FurtherBack
		}
		return text
	case !r.Changed:
		return fmt.Sprintf("Nothing changed: %s stays at revision %d.", r.Name, r.Revision)
	}
	verbs := map[release.Action][2]string{
		release.Install: {"Installed", "Would install"}, release.Upgrade: {"Upgraded", "Would upgrade"},
		release.Rollback: {"Rolled back", "Would roll back"}, release.Uninstall: {"Uninstalled", "Would uninstall"},
		release.Adopt: {"Adopted", "Would adopt"},
	}[r.Action]
	if r.Partial {
		verbs = [2]string{"Rolled back a part of", "Would roll back a part of"}
	}
	if r.Action == release.Uninstall {
		return fmt.Sprintf("%s %s from namespace %s.", tense(r, verbs), r.Name, r.Namespace)
	}
	return fmt.Sprintf("%s %s in namespace %s: revision %d, %s %s.", tense(r, verbs), r.Name, r.Namespace, r.Revision,
		r.Package.Name, r.Package.Version)
}

func objectLine(r *deploy.Result, o deploy.ObjectResult) string {
	if r.Action == release.Reconcile && o.Action == plan.Delete {
		return "- " + o.String() + tense(r, [2]string{" was deleted", " would be deleted"}) + ", since only a failed revision has it"
	}
	if r.Action == release.Reconcile {
		return "- " + o.String()
	}
	if r.Action == release.Adopt || r.Action == release.UndoAdoption {
		return tense(r, [2]string{"marked   ", "mark     "}) + o.String()
	}
	verbs := map[plan.Action][2]string{
		plan.Create: {"created", "create"}, plan.Update: {"updated", "update"}, plan.Replace: {"replaced", "replace"},
		plan.Delete: {"deleted", "delete"}, plan.Keep: {"kept", "keep"}, plan.Disown: {"left", "leave"},
	}[o.Action]
	return strings.TrimSuffix(fmt.Sprintf("%-8s %s: %s", tense(r, verbs), o.Ref, o.Reason), ": ")
}

// tense picks the verb for what was done, or for what would be.
func tense(r *deploy.Result, verbs [2]string) string {
	if r.DryRun {
		return verbs[1]
	}
	return verbs[0]
}

// say prints a result that ends its last line.
func (app *App) say(format string, args ...any) error {
	app.console.settle()
	_, err := fmt.Fprintln(app.Stdout, printableLines(fmt.Sprintf(format, args...)))
	return err
}

// printTable prints items as data, or as a table with one row for each.
func printTable[T any](app *App, format report.Format, items []T, header []string, row func(T) []string) error {
	app.console.settle()
	if format != report.Table {
		return report.Data(app.Stdout, format, items)
	}
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	return report.Columns(app.Stdout, header, rows)
}
