package cli

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	kubelabels "k8s.io/apimachinery/pkg/labels"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/report"
)

// listedRelease is a public format.
type listedRelease struct {
	releaseSummary
	helmRow
}

// listableStatuses are the statuses that have a flag of the same name.
var listableStatuses = []release.Status{
	release.Deployed, release.Failed, release.Pending, release.Superseded, release.Uninstalled, uninstalling,
}

type listFlags struct {
	allNamespaces, all, short, noHeaders, byDate, reverse bool
	filter, selector, timeFormat                          string
	offset, limit                                         int
	// statuses has the value of --deployed, --failed and their like.
	statuses map[release.Status]*bool
	output   report.Format
}

func newList(app *App) *cobra.Command {
	l := listFlags{statuses: map[release.Status]*bool{}}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List releases, both hull's and Helm's",
		Example: `  # List the releases of every namespace.
  hull list -A
  # Print the names of the releases that failed or are still pending.
  hull list --failed --pending -q`,
		Annotations: commonFlags("all-namespaces namespace all filter selector short output"),
		Args:        arguments(0, 0),
		RunE:        func(cmd *cobra.Command, _ []string) error { return l.run(cmd.Context(), app) },
	}
	flags := cmd.Flags()
	flags.BoolVarP(&l.allNamespaces, "all-namespaces", "A", false, "list the releases of every namespace")
	flags.BoolVarP(&l.all, "all", "a", false, "list uninstalled releases too")
	flags.BoolVarP(&l.short, "short", "q", false, "print only the names")
	flags.StringVarP(&l.filter, "filter", "f", "", "list only names that match this regular `expression`")
	flags.StringVarP(&l.selector, "selector", "l", "", "list only releases that match this label `selector`")
	addTableOutput(cmd, &l.output)
	rarely(flags, func(flags *pflag.FlagSet) {
		for _, status := range listableStatuses {
			l.statuses[status] = flags.Bool(string(status), false, "list only "+string(status)+" releases; such flags add up")
		}
		flags.BoolVarP(&l.byDate, "date", "d", false, "sort by the time of the revision")
		flags.BoolVarP(&l.reverse, "reverse", "r", false, "reverse the order")
		flags.IntVar(&l.offset, "offset", 0, "skip this `number` of releases")
		flags.IntVarP(&l.limit, "max", "m", 0, "list at most this `number` of releases (default all)")
		flags.BoolVar(&l.noHeaders, "no-headers", false, "print no header")
		flags.StringVar(&l.timeFormat, "time-format", time.RFC3339, "print the table's times in this Go `layout`")
	})
	return cmd
}

func (l *listFlags) run(ctx context.Context, app *App) error {
	name, err := regexp.Compile(l.filter)
	if err != nil {
		return usagef("--filter: %v", err)
	}
	selector, err := kubelabels.Parse(l.selector)
	if err != nil {
		return usagef("--selector: %v", err)
	}
	if l.offset < 0 || l.limit < 0 {
		return usagef("--offset and --max cannot be negative")
	}
	c, err := app.connect()
	if err != nil {
		return err
	}
	scope := scopeFlags{allNamespaces: l.allNamespaces}
	heads, err := c.List(ctx, release.Query{Namespace: scope.namespaceIn(c), History: l.hasFlagFor(release.Superseded)})
	// A corrupt record must not hide the other releases, so its error is reported after the list.
	if err != nil && !is[*release.CorruptError](err) {
		return err
	}
	rows := []listedRelease{}
	for _, head := range heads {
		if !name.MatchString(head.Name) {
			continue
		}
		for _, revision := range head.Revisions {
			summary := summarize(head, revision)
			if l.wantsStatus(head, summary) && selector.Matches(labelsOf(head, summary)) {
				rows = append(rows, listedRelease{summary, asHelmRow(summary.Package)})
			}
		}
	}
	return errors.Join(l.print(app, l.page(rows)), err)
}

func (l *listFlags) hasFlagFor(status release.Status) bool {
	given := l.statuses[status]
	return given != nil && *given
}

// wantsStatus decides whether to list a revision. Only a release's current one is listed, except under --superseded.
// With no flag for a status, every release is listed that is not uninstalled.
func (l *listFlags) wantsStatus(head *release.Release, s releaseSummary) bool {
	if s.Status == release.Superseded {
		return l.hasFlagFor(release.Superseded)
	}
	if s.Revision != head.Current().Number {
		return false
	}
	if s.Status == release.Interrupted {
		s.Status = release.Failed
	}
	switch {
	case l.all:
		return true
	case slices.ContainsFunc(listableStatuses, l.hasFlagFor):
		return l.hasFlagFor(s.Status)
	}
	return s.Status != release.Uninstalled
}

// labelsOf returns the labels that --selector matches: the release's own, and those that Helm puts on its records.
func labelsOf(head *release.Release, s releaseSummary) kubelabels.Set {
	return kubelabels.Merge(head.Labels, kubelabels.Set{
		"name": s.Name, "owner": s.ManagedBy.Name, "status": string(s.Status), "version": strconv.Itoa(s.Revision),
	})
}

// page sorts the rows, and applies --offset and --max.
func (l *listFlags) page(rows []listedRelease) []listedRelease {
	if l.byDate {
		slices.SortStableFunc(rows, func(a, b listedRelease) int { return a.Updated.Compare(b.Updated) })
	}
	if l.reverse {
		slices.Reverse(rows)
	}
	rows = rows[min(l.offset, len(rows)):]
	return rows[:min(cmp.Or(l.limit, len(rows)), len(rows))]
}

func (l *listFlags) print(app *App, rows []listedRelease) error {
	if l.short {
		names := make([]string, len(rows))
		for i, row := range rows {
			names[i] = row.Name
		}
		return printTable(app, l.output, names, nil, func(name string) []string { return []string{name} })
	}
	header := []string{"NAME", "NAMESPACE", "REVISION", "STATUS", "PACKAGE", "MANAGED BY", "UPDATED"}
	if l.noHeaders {
		header = nil
	}
	return printTable(app, l.output, rows, header, func(s listedRelease) []string {
		return []string{
			s.Name, s.Namespace, strconv.Itoa(s.Revision), string(s.Status), packageText(s.Package), s.ManagedBy.Name,
			s.Updated.UTC().Format(l.timeFormat),
		}
	})
}
