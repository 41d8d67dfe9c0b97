package cli

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/registry"
	"hull.dev/hull/internal/report"
)

// searchHit is a public format.
type searchHit struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	AppVersion  string `json:"appVersion,omitempty"`
	Description string `json:"description,omitempty"`
}

type searchFlags struct {
	keyword, version string
	allVersions      bool
}

func newSearch(app *App) *cobra.Command {
	var s searchFlags
	var output report.Format
	inRepositories := &cobra.Command{
		Use:     "repo [KEYWORD]",
		Short:   "Find packages by name, description or keyword in the repositories",
		Example: "  hull search repo nginx --versions",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s.keyword = strings.ToLower(strings.Join(args, ""))
			all, err := app.finder.Repositories()
			if err != nil {
				return err
			}
			if len(all) == 0 {
				return errors.New("no repository is set up; add one with hull repo add NAME URL")
			}
			hits := []searchHit{}
			for _, r := range all {
				index, err := app.finder.Index(cmd.Context(), r)
				if err != nil {
					app.console.Warn("repository " + r.Name + " is left out: " + err.Error())
				}
				hits = append(hits, s.search(r.Name, index)...)
			}
			return printTable(app, output, hits, []string{"NAME", "VERSION", "APP VERSION", "DESCRIPTION"}, func(h searchHit) []string {
				return []string{h.Name, h.Version, h.AppVersion, h.Description}
			})
		},
	}
	inRepositories.Flags().StringVar(&s.version, "version", "", "only versions that meet this `constraint`")
	inRepositories.Flags().BoolVarP(&s.allVersions, "versions", "l", false, "list every version, and not only the newest")
	addTableOutput(inRepositories, &output)

	cmd := newGroup("search", "Find packages", inRepositories.Example)
	cmd.AddCommand(inRepositories)
	return cmd
}

func (s searchFlags) search(repository string, index registry.Index) []searchHit {
	var hits []searchHit
	for _, name := range slices.Sorted(maps.Keys(index)) {
		for _, entry := range index.Versions(name) {
			hit := searchHit{repository + "/" + name, entry.GetText("version"), entry.GetText("appVersion"), entry.GetText("description")}
			text := hit.Name + " " + hit.Description
			for _, keyword := range entry.Get("keywords").Elements() {
				text += " " + keyword.Text
			}
			if registry.Meets(hit.Version, s.version) && strings.Contains(strings.ToLower(text), s.keyword) {
				if hits = append(hits, hit); !s.allVersions {
					break
				}
			}
		}
	}
	return hits
}
