// Package lint finds a package's mistakes with no cluster. It renders each
// profile and environment, and reads the expressions of every branch, taken or not.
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
	// Info fails no package, however strict the check.
	Info Severity = "info"
)

// Finding is one mistake. Its JSON is a public format.
type Finding struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Message  string   `json:"message"`
	// With names the first profile or environment that shows it, if the package's defaults do not.
	With string `json:"with,omitempty"`
}

type linter struct {
	findings []Finding
	with     string
	secrets  mask.Masker
}

func (l *linter) add(severity Severity, err error) {
	if misfit, ok := errors.AsType[*values.MisfitError](err); ok {
		for _, fault := range misfit.Faults {
			l.add(severity, document.Errorf(fault.At, "%w, by %s", fault.Err, misfit.Schema))
		}
		return
	}
	f := Finding{Severity: severity, Message: err.Error(), With: l.with}
	if placed, ok := errors.AsType[*document.Error](err); ok && placed.Error() == f.Message {
		f.File = values.WithoutValue(placed.At).File
		f.Line = placed.At.Line
		f.Message = placed.Err.Error()
	}
	f.Message = l.secrets.Text(f.Message)
	same := func(old Finding) bool { return old.File == f.File && old.Line == f.Line && old.Message == f.Message }
	if !slices.ContainsFunc(l.findings, same) {
		l.findings = append(l.findings, f)
	}
}

// keyless lets whoever may not read production's secrets still check that environment.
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
		l.checkByItsRules(ctx, src, own, in)
	default:
		l.render(ctx, src, in)
	}
	slices.SortStableFunc(l.findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return l.findings
}

// checkByItsRules lets a source's own rules decide. What hull finds beyond them is told, and fails nothing.
func (l *linter) checkByItsRules(ctx context.Context, src source.Source, rules source.Linter, in source.Input) {
	remarks, err := rules.Lint(ctx, in)
	if err != nil {
		l.add(Error, err)
		return
	}
	if !slices.ContainsFunc(remarks, func(r source.Remark) bool { return Severity(r.Severity) == Error }) {
		l.render(ctx, src, in)
	}
	for i := range l.findings {
		l.findings[i].Severity = Info
	}
	for _, r := range remarks {
		l.findings = append(l.findings, Finding{Severity: Severity(r.Severity), File: r.File, Message: l.secrets.Text(r.Message)})
	}
}

func (l *linter) checkPackage(ctx context.Context, src source.Source, p *pack.Package, in source.Input) {
	if _, err := semver.StrictNewVersion(p.Version); err != nil {
		l.add(Error, document.Errorf(p.VersionAt, "the version %q is not SemVer with three parts, such as 1.0.0", p.Version))
	}

	var contents []*pack.Content
	for _, v := range variants(p, in.Inputs) {
		in.Inputs, l.with = v.Inputs, v.name
		content, err := p.Compose(ctx, hullpkg.ChoiceOf(in))
		if err != nil {
			l.add(Error, err)
			continue
		}
		contents = append(contents, content)
		l.secrets.LearnDocuments(content.Values)
		// A library's templates are completed by the package that uses it.
		if p.Type == pack.Library {
			for _, file := range templatesOf(content) {
				l.checkSyntax(ctx, file)
			}
		} else if l.render(ctx, src, in) {
			lost, _ := render.Shadowed(ctx, p, render.Input{
				Release: render.Release{Name: in.Name, Namespace: in.Namespace, Revision: 1}, Overrides: in.Overrides,
				Profile: in.Profile, Environment: in.Environment, Decrypt: keyless,
			})
			for _, warning := range lost {
				l.add(Warning, warning)
			}
		}
	}
	l.with = ""
	if p.Type != pack.Library {
		l.checkValues(ctx, p, contents)
	}
}

type variant struct {
	release.Inputs
	name string
}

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

func (l *linter) render(ctx context.Context, src source.Source, in source.Input) bool {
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

// checkSyntax is for templates that cannot be rendered on their own.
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
