package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/sys/markup"
)

// keep prints the file that makes the package render what is running.
func (d *driftFlags) keep(ctx context.Context, app *App, args []string) error {
	if d.many() || len(app.contexts) > 1 || !d.Empty() || d.reset || d.profile != nil || d.patchFiles != nil {
		return usagef("-o %s is for one release with its recorded values, and takes no others", d.output)
	}
	s, err := d.subject(ctx, app, args)
	if err != nil {
		return err
	}
	c, request, err := d.request(app, s)
	if err != nil {
		return err
	}
	search, flags := c.KeepAsValues, " --reuse-values -f THIS_FILE"
	if d.output == report.Patch {
		search, flags = c.KeepAsPatch, " --patch THIS_FILE"
	} else if request.Source == nil {
		return usagef("-o %s needs the package, and only the release %s was named", d.output, request.Name)
	}
	kept, err := search(ctx, request)
	if err != nil {
		return err
	}
	for _, finding := range kept.Unreached {
		app.console.Warn(fmt.Sprintf("no %s reaches %s", strings.TrimSuffix(string(d.output), "s"), finding))
	}
	for _, finding := range kept.Withheld {
		app.console.Warn(fmt.Sprintf("the value for %s is left out, since it is secret; --show-secrets prints it", finding))
	}
	for _, finding := range kept.Restarts {
		app.console.Note(fmt.Sprintf("The upgrade also changes %s.", finding))
	}
	_, path := releaseAndPackage(args)
	if request.Source == nil {
		path = "PACKAGE"
	}
	line := app.upgradeLine(kept.Findings, path)
	if d.output == report.Patch && kept.Findings.ManagedBy.Foreign { // Helm takes no patch.
		line = "hull" + strings.TrimPrefix(line, kept.Findings.ManagedBy.Name) + " --adopt"
	}
	comment := "# " + document.Printable(line+flags) + "\n"
	if _, err := io.WriteString(app.Stdout, comment+kept.Text); err != nil {
		return err
	}
	return d.judge(drift.NewReport(kept.Findings), d.options)
}

// upgradeLine is the start of the command by which a release's own installer upgrades it.
func (app *App) upgradeLine(r drift.Release, path string) string {
	words := []string{r.ManagedBy.Name, "upgrade", r.Name, registry.Redacted(cmp.Or(path, ".")), "-n", r.Namespace}
	for _, flag := range [][]string{
		{"--repo", registry.Redacted(app.spec.Repository)}, {"--version", app.spec.Version}, {"--kube-context", app.cluster.CurrentContext},
	} {
		if flag[1] != "" {
			words = append(words, flag...)
		}
	}
	for i, word := range words {
		words[i] = markup.ShellWord(word)
	}
	return strings.Join(words, " ")
}
