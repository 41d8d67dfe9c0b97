// Package lint finds a package's mistakes, with no cluster.
//
// It works in two ways. It renders each profile and environment, and checks the
// objects against Kubernetes' schemas. And it reads the templates' expressions
// without running them, to find undefined and unused values even in branches that
// no render takes. A chart is judged by Helm's own linter.
package lint

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/Masterminds/semver/v3"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/hullpkg"
	"hull.dev/hull/internal/source/hullpkg/expr"
	"hull.dev/hull/internal/source/hullpkg/pack"
	"hull.dev/hull/internal/source/hullpkg/render"
	"hull.dev/hull/internal/source/standin"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// Severity says whether a finding fails the package.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	// Info never fails a package, even under --strict.
	Info Severity = "info"
)

// Finding is one mistake. Its JSON is a public format.
type Finding struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Message  string   `json:"message"`
	// With names the first profile or environment that has the mistake. It is empty if the package's defaults have it.
	With string `json:"with,omitempty"`
}

// isSameMistake ignores the profile and the severity, so that a mistake which every render has is reported once.
func (f Finding) isSameMistake(other Finding) bool {
	samePlace := f.File == other.File && f.Line == other.Line
	return samePlace && f.Message == other.Message
}

type linter struct {
	findings []Finding
	// with is the profile or environment that is being checked, as Finding.With names it.
	with    string
	secrets mask.Masker
}

func (l *linter) add(severity Severity, err error) {
	if invalid, ok := errors.AsType[*values.SchemaError](err); ok {
		for _, violation := range invalid.Violations {
			l.add(severity, document.Errorf(violation.At, "%w, by %s", violation.Err, invalid.Schema))
		}
		return
	}
	f := Finding{Severity: severity, Message: err.Error(), With: l.with}
	// Split the position off, unless a wrapping error has added text that would be lost.
	if placed, ok := errors.AsType[*document.Error](err); ok && placed.Error() == f.Message {
		f.File = values.WithoutValue(placed.At).File
		f.Line = placed.At.Line
		f.Message = placed.Err.Error()
	}
	f.Message = l.secrets.Text(f.Message)
	if !slices.ContainsFunc(l.findings, f.isSameMistake) {
		l.findings = append(l.findings, f)
	}
}

// keyless puts stand-ins in the place of encrypted values, so that someone without production's keys can lint that environment.
var keyless = sops.StandingIn(mask.Keyless)

// Check returns the findings by file and line. If in names a profile or an environment, no other is rendered.
func Check(ctx context.Context, src source.Source, in source.Input) []Finding {
	l := &linter{findings: []Finding{}}
	in.Decrypt = keyless
	l.secrets.LearnTexts(in.Secrets()...)
	if given, err := src.Grammar().Apply(nil, in.Overrides); err == nil {
		l.secrets.LearnDocuments(given)
	}
	switch own := src.(type) {
	case hullpkg.Source:
		l.checkPackage(ctx, src, own.Pack, in)
	case source.Linter:
		l.checkWithOwnLinter(ctx, src, own, in)
	default:
		l.checkRender(ctx, src, in)
	}
	slices.SortStableFunc(l.findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return l.findings
}

// checkWithOwnLinter lets a source's own linter, which for a chart is Helm's, decide whether it passes.
// What hull finds beyond that is only Info.
func (l *linter) checkWithOwnLinter(ctx context.Context, src source.Source, rules source.Linter, in source.Input) {
	findings, err := rules.Lint(ctx, in)
	if err != nil {
		l.add(Error, err)
		return
	}
	if !slices.ContainsFunc(findings, func(r source.LintFinding) bool { return Severity(r.Severity) == Error }) {
		l.checkRender(ctx, src, in)
	}
	for i := range l.findings {
		l.findings[i].Severity = Info
	}
	for _, r := range findings {
		l.findings = append(l.findings, Finding{Severity: Severity(r.Severity), File: r.File, Message: l.secrets.Text(r.Message)})
	}
}

func (l *linter) checkPackage(ctx context.Context, src source.Source, p *pack.Package, in source.Input) {
	if _, err := semver.StrictNewVersion(p.Version); err != nil {
		l.add(Error, document.Errorf(p.VersionAt, "the version %q is not SemVer with three parts, such as 1.0.0", p.Version))
	}

	var contents []*pack.Content
	for _, v := range variants(p, in.Inputs) {
		in.Inputs = v.Inputs
		l.with = v.name
		content, err := p.Compose(ctx, hullpkg.ChoiceOf(in))
		if err != nil {
			l.add(Error, err)
			continue
		}
		contents = append(contents, content)
		l.secrets.LearnDocuments(content.Values)
		// A library cannot be rendered alone, because the package that uses it completes its templates.
		if p.Type == pack.Library {
			for _, file := range templatesOf(content) {
				l.checkSyntax(ctx, file)
			}
			continue
		}
		rendered := l.checkRender(ctx, src, in)
		if rendered {
			l.checkShadowed(ctx, p, in)
		}
	}
	l.with = ""
	if p.Type != pack.Library {
		l.checkValues(ctx, p, contents)
	}
}

// checkShadowed warns of objects that are lost because one template replaces another.
func (l *linter) checkShadowed(ctx context.Context, p *pack.Package, in source.Input) {
	warnings, _ := render.Shadowed(ctx, p, render.Input{
		Release: render.Release{Name: in.Name, Namespace: in.Namespace, Revision: 1}, Overrides: in.Overrides,
		Profile: in.Profile, Environment: in.Environment, Decrypt: keyless,
	})
	for _, warning := range warnings {
		l.add(Warning, warning)
	}
}

// variant is the inputs of one render, and the flag that would choose them.
type variant struct {
	release.Inputs
	name string
}

// variants returns the package's defaults, and each profile and environment. If the user chose one, it returns only that.
func variants(p *pack.Package, given release.Inputs) []variant {
	all := []variant{{Inputs: given}}
	if given.Profile != "" || given.Environment != "" {
		return all
	}
	for _, name := range p.Profiles() {
		all = append(all, variant{given, "--profile " + name})
		all[len(all)-1].Profile = name
	}
	for _, name := range p.Environments() {
		all = append(all, variant{given, "--env " + name})
		all[len(all)-1].Environment = name
	}
	return all
}

// checkRender renders the package and checks its objects. It reports whether the render succeeded.
func (l *linter) checkRender(ctx context.Context, src source.Source, in source.Input) bool {
	rendered, err := standin.Tracer{Source: src, Masker: &l.secrets, Deployed: &release.Content{}}.Render(ctx, in, src.Render)
	if err != nil {
		l.add(Error, err)
		return false
	}
	for _, warning := range rendered.Warnings {
		l.add(Warning, warning)
	}
	objects := slices.Concat(rendered.Lists()...)
	rendered.Teach(&l.secrets)
	for _, o := range objects {
		l.checkObject(o)
		if err := drift.CheckAnnotation(o); err != nil {
			l.add(Error, err)
		}
	}
	return true
}

// checkSyntax parses a template's expressions, and does not run them.
func (l *linter) checkSyntax(ctx context.Context, file *pack.File) {
	outline, err := render.OutlineOf(ctx, file.Name, file.Data)
	if err != nil {
		l.add(Error, err)
	}
	for _, e := range outline.Expressions {
		if _, err := expr.Parse(e.Source); err != nil {
			l.add(Error, &document.Error{At: e.At, Err: err})
		}
	}
}
