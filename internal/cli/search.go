package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/source/fetch/registry"
)

// searchHit is a public format.
type searchHit struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	AppVersion  string `json:"appVersion,omitempty"`
	Description string `json:"description,omitempty"`
	// HelmsAppVersion repeats AppVersion under the name that scripts for Helm read.
	HelmsAppVersion string `json:"app_version"`
}

type searchFlags struct {
	keyword                                      *regexp.Regexp
	version                                      string
	allVersions, prereleases, isRegexp, mustFind bool
	output                                       report.Format
}

func newSearch(app *App) *cobra.Command {
	var s searchFlags
	inRepositories := &cobra.Command{
		Use:   "repo [KEYWORD]",
		Short: "Search the repositories by name, description or keyword",
		Example: `  hull search repo nginx
  hull search repo team/web --versions --version '^1.2'`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.run(cmd.Context(), app, strings.Join(args, ""))
		},
	}
	inRepositories.Flags().StringVar(&s.version, "version", "", "list only versions that meet this SemVer `constraint`")
	inRepositories.Flags().BoolVarP(&s.allVersions, "versions", "l", false, "list every version, and not only the newest")
	inRepositories.Flags().BoolVar(&s.prereleases, "devel", false, "find pre-releases too")
	inRepositories.Flags().BoolVarP(&s.isRegexp, "regexp", "r", false, "read the keyword as a regular expression")
	inRepositories.Flags().BoolVar(&s.mustFind, "fail-on-no-result", false, "fail if nothing is found")
	addTableOutput(inRepositories, &s.output)

	cmd := newGroup("search", "Find charts and packages", inRepositories.Example)
	cmd.AddCommand(inRepositories)
	return cmd
}

func (s *searchFlags) run(ctx context.Context, app *App, keyword string) (err error) {
	if !s.isRegexp {
		keyword = regexp.QuoteMeta(keyword)
	}
	if s.keyword, err = regexp.Compile("(?im)" + keyword); err != nil {
		return usagef("--regexp: %v", err)
	}
	if s.prereleases {
		s.version = cmp.Or(s.version, registry.AnyVersion)
	}
	all, err := app.finder.Repositories()
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return errors.New("no repository is set up; add one with hull repo add NAME URL")
	}
	hits := []searchHit{}
	for _, r := range all {
		index, err := app.finder.Index(ctx, r)
		if err != nil {
			app.console.Warn("repository " + r.Name + " is left out: " + err.Error())
		}
		hits = append(hits, s.search(r.Name, index)...)
	}
	if s.mustFind && len(hits) == 0 {
		return errors.New("nothing was found")
	}
	return printTable(app, s.output, hits, []string{"NAME", "VERSION", "APP VERSION", "DESCRIPTION"}, func(h searchHit) []string {
		return []string{h.Name, h.Version, h.AppVersion, h.Description}
	})
}

// search returns the newest matching version of each package in an index, or under --versions all that match.
func (s *searchFlags) search(repository string, index registry.Index) []searchHit {
	var hits []searchHit
	for _, name := range slices.Sorted(maps.Keys(index)) {
		for _, entry := range index.Versions(name) {
			hit := searchHit{
				Name: repository + "/" + name, Version: entry.GetText("version"), Description: entry.GetText("description"),
				AppVersion: entry.GetText("appVersion"), HelmsAppVersion: entry.GetText("appVersion"),
			}
			// Each searched text has a line of its own, so that ^ and $ match at its ends.
			text := hit.Name + "\n" + hit.Description
			for _, keyword := range entry.Get("keywords").Elements() {
				text += "\n" + keyword.Text
			}
			if !registry.Meets(hit.Version, s.version) || !s.keyword.MatchString(text) {
				continue
			}
			hits = append(hits, hit)
			if !s.allVersions {
				break
			}
		}
	}
	return hits
}
