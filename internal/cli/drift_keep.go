package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/sys/markup"
)

// printKeepFile serves -o values and -o patch. It prints a file with which the package renders what is running,
// so that an upgrade keeps the edits. The file's first line is a comment with the command for that upgrade.
func (d *driftFlags) printKeepFile(ctx context.Context, app *App, args []string) error {
	manyReleases := d.many() || len(app.contexts) > 1
	changesValues := anyTrue(!d.Empty(), d.reset, d.profile != nil, d.patchFiles != nil)
	if manyReleases || changesValues {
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
	search := c.KeepAsValues
	if d.output == report.Patch {
		search = c.KeepAsPatch
	} else if request.Source == nil {
		return usagef("-o %s needs the package, and only the release %s was named", d.output, request.Name)
	}
	if request, err = d.atDeployedVersion(ctx, app, c, args, request); err != nil {
		return err
	}
	kept, err := search(ctx, request)
	if err != nil {
		return err
	}
	for _, finding := range kept.Unreached {
		app.console.Warn(fmt.Sprintf("no %s can set %s", strings.TrimSuffix(string(d.output), "s"), finding))
	}
	for _, finding := range kept.Withheld {
		app.console.Warn(fmt.Sprintf("the value for %s is left out, since it is secret; --show-secrets prints it", finding))
	}
	for _, resource := range kept.Findings.Resources {
		if resource.Workload != nil {
			app.console.Warn(fmt.Sprintf("no file can keep the image that was set on %s; set it on %s", resource.Ref, resource.Workload))
		}
	}
	for _, finding := range kept.Restarts {
		app.console.Note(fmt.Sprintf("The upgrade also changes %s.", finding))
	}
	for _, finding := range kept.SideEffects {
		verb := "change"
		if finding.Creates {
			verb = "create"
		}
		app.console.Warn(fmt.Sprintf("these values also %s %s", verb, finding))
	}
	_, path := releaseAndPackage(args)
	comment := d.upgradeLine(app, request, kept, path)
	if reason := d.otherChanges(request, kept); reason != "" {
		comment = "No upgrade is offered, since it would do more than record this file: " + reason + "."
		app.console.Note(comment)
	}
	if _, err := io.WriteString(app.Stdout, "# "+document.Printable(comment)+"\n"+kept.Text); err != nil {
		return err
	}
	return d.driftExitError(drift.NewReport(kept.Findings), d.options)
}

// atDeployedVersion switches a remote package to the version that the release runs, so that the offered upgrade
// does not also change the version. It leaves the request alone if --version excludes that version.
func (d *driftFlags) atDeployedVersion(
	ctx context.Context, app *App, c *cluster, args []string, request inspect.DriftRequest,
) (inspect.DriftRequest, error) {
	_, path := releaseAndPackage(args)
	if request.Source == nil || !app.finder.Fetches(app.packageAt(path)) {
		return request, nil
	}
	head, err := c.History(ctx, request.Target)
	if err != nil || head.Deployed() == nil {
		return request, nil //nolint:nilerr // The comparison that follows reports what is wrong with the release.
	}
	deployed := head.Deployed().Package
	allowed := app.spec.Version == "" || registry.Meets(deployed.Version, app.spec.Version)
	if !allowed || sameVersion(request.Source.Package(), deployed) {
		return request, nil
	}
	app.spec.Version = exactVersion(deployed)
	s, err := d.subject(ctx, app, args)
	if err != nil {
		return request, fmt.Errorf("get the version that %s runs: %w", head.Name, err)
	}
	request.Source = s.Source
	return request, nil
}

func isFromGit(p release.Package) bool { return strings.HasPrefix(p.Source.Address, "git::") }

// exactVersion returns the value of --version that fetches exactly this package again.
func exactVersion(p release.Package) string {
	if isFromGit(p) {
		return p.Source.Digest
	}
	return p.Version
}

func sameVersion(a, b release.Package) bool {
	if isFromGit(a) && isFromGit(b) {
		return a.Source.Digest == b.Source.Digest
	}
	return a.Version == b.Version
}

// otherChanges says what an upgrade with the file would change besides recording it. It returns "" if nothing.
func (d *driftFlags) otherChanges(request inspect.DriftRequest, kept *inspect.Keeping) string {
	installer, summary := kept.Findings.ManagedBy, kept.Findings.Summary
	if installer.Recordless {
		return ""
	}
	if n := len(kept.SideEffects); n > 0 {
		return fmt.Sprintf("the package derives %s from these values", markup.Count(n, "other change"))
	}
	notKept := kept.NotKept()
	if slices.Contains(notKept, "") { // No selector fits that edit alone, so --ignore cannot spare it.
		return "it would undo an edit that the file does not keep"
	}
	upgradesWithHelm := installer == object.Helm && d.output == report.Values
	editsToSpare := len(notKept) + len(d.options.Ignore) + summary.Accepted
	if upgradesWithHelm && editsToSpare > 0 { // Helm has no --ignore.
		return "Helm would undo the edits that the file does not keep, or that are ignored or accepted"
	}
	if request.Source == nil {
		return ""
	}
	if given := request.Source.Package(); !sameVersion(given, kept.Deployed) {
		return fmt.Sprintf("the package is at %s, and the release at %s", exactVersion(given), exactVersion(kept.Deployed))
	}
	if summary.PendingApply+summary.Orphan+summary.ToCreate > 0 {
		return "the package has changes that are not applied yet"
	}
	return ""
}

// upgradeLine returns the command with which the release's installer records the file, and changes nothing else.
func (d *driftFlags) upgradeLine(app *App, request inspect.DriftRequest, kept *inspect.Keeping, path string) string {
	r := kept.Findings
	version := ""
	if request.Source == nil {
		path, version = "PACKAGE", exactVersion(kept.Deployed)
	} else if app.finder.Fetches(app.packageAt(path)) {
		version = exactVersion(request.Source.Package())
	}
	words := slices.Concat(
		[]string{"upgrade", r.Name, registry.Redacted(cmp.Or(path, "."))},
		offer.Flag("--repo", registry.Redacted(app.spec.Repository)), offer.Flag("--version", version), d.sourceFlags(app),
	)
	file := []string{"--reuse-values", "-f", "THIS_FILE"}
	if d.output == report.Patch { // Helm cannot record a patch, so hull has to adopt its release.
		file = append(offer.Switch("--adopt", r.ManagedBy == object.Helm), "--patch", "THIS_FILE")
	} else if r.ManagedBy == object.Helm {
		return r.Target.In(r.Namespace).Line(r.ManagedBy.Name, append(words, file...)...)
	}
	return r.Target.In(r.Namespace).Line("hull", slices.Concat(
		words, offer.Flag("--env", textOf(d.environment)), offer.Flag("--verify-key", app.trust.keyFile),
		d.options.IgnoreFlags(), offer.Flag("--ignore", kept.NotKept()...), file,
	)...)
}

// sourceFlags repeats the flags that say how to fetch and render the package. Helm has the same names for them.
// The password is left out, because the line is printed.
func (d *driftFlags) sourceFlags(app *App) []string {
	tls := app.finder.TLS
	return slices.Concat(
		offer.Switch("--plain-http", app.finder.PlainHTTP), offer.Switch("--insecure-skip-tls-verify", tls.Insecure),
		offer.Flag("--ca-file", tls.CAFile), offer.Flag("--cert-file", tls.CertFile), offer.Flag("--key-file", tls.KeyFile),
		offer.Switch("--verify", app.trust.verify), offer.Flag("--keyring", app.trust.keyring),
		offer.Flag("--post-renderer", textOf(d.postRenderer)), offer.Flag("--post-renderer-args", d.postRendererArgs...),
		offer.Switch("--skip-crds", d.switches.SkipCRDs), offer.Switch("--skip-schema-validation", d.switches.SkipSchema),
		offer.Switch("--enable-dns", d.switches.EnableDNS),
	)
}
