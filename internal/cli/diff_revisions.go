package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diffreport"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/format"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/envdiff"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
)

// parseRevisions reads the flag --revisions.
func (d *diffFlags) parseRevisions(text string) error {
	first, second, _ := strings.Cut(text, ",")
	for _, word := range []string{first, second} {
		number, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || number < 1 {
			return errors.New("give the numbers of two revisions, as in 4,7")
		}
		d.revisions = append(d.revisions, number)
	}
	if len(d.revisions) > 2 {
		return errors.New("give it only once")
	}
	return nil
}

// compareRevisions compares two revisions of a release as they are on record: their objects, their values and their hooks.
func (d *diffFlags) compareRevisions(ctx context.Context, app *App, args []string) (compare.Report, plan.Preview, error) {
	var records [2]*release.Record
	c, err := d.connectForRevisions(app, args)
	if err == nil {
		records, err = c.Records(ctx, c.target(args[0]), d.revisions[0], d.revisions[1])
	}
	if err != nil {
		return compare.Report{}, plan.Preview{}, err
	}
	from, to := &records[0].Content, &records[1].Content
	from.Teach(d.reader.Masker)
	to.Teach(d.reader.Masker)

	var found compare.Report
	add := func(name string, old, next *document.Node) {
		for _, section := range compare.Documents([]*document.Node{old}, []*document.Node{next}, d.reader.Options) {
			section.Document = name
			found.Sections = append(found.Sections, section)
		}
	}
	oldValues, newValues := envdiff.SecretHider(from, to, d.reader.Masker)(envdiff.GivenValues(from, to))
	add("values", oldValues, newValues)
	add("hooks", hookSettings(from), hookSettings(to))
	d.reader.Split = true
	old, current := fileOf(slices.Concat(from.CRDs, from.AllObjects())), fileOf(slices.Concat(to.CRDs, to.AllObjects()))
	found.Sections = append(found.Sections, d.reader.Files(old, current)...)

	review := d.review(ctx, app, old, current)
	review.Name, review.Action = args[0], release.Upgrade
	review.From, review.Package = records[0].Revision.Package, records[1].Revision.Package
	review.Images = plan.ImagesBetween(from.Objects, to.Objects, d.reader.Masker)
	return found, review, nil
}

func (d *diffFlags) connectForRevisions(app *App, args []string) (*cluster, error) {
	switch {
	case len(args) > 1:
		return nil, usagef("--revisions takes one release, and no package")
	case anyTrue(d.given(), d.from.hasOwnFlags(), d.to.hasOwnFlags(), app.spec.Version != ""):
		return nil, usagef("--revisions compares what is on record, so it takes no values, version or git revision")
	case d.style.Form == diffreport.Patch:
		return nil, usagef("--revisions has no -o patch, since a revision is not one document")
	}
	return app.connect()
}

// hookSettings has when each hook runs. Its objects are compared among the others.
func hookSettings(c *release.Content) *document.Node {
	settings := document.NewMap()
	for _, hook := range c.Hooks {
		hook.Objects = nil
		tree, _ := document.FromNative(hook) // A record has just been read from JSON.
		settings = settings.With(hook.Name, tree.With("name", nil).With("objects", nil))
	}
	return settings
}

func fileOf(objects []object.Object) *format.File {
	file := &format.File{}
	for _, o := range objects {
		file.Documents = append(file.Documents, o.Node)
	}
	return file
}
