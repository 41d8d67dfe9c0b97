package cli

import (
	"time"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
)

// helmRevision has the members that scripts read from the JSON of helm status, install and upgrade.
// Unlike Helm's, it leaves out the values, the manifest and the hooks.
type helmRevision struct {
	Version int `json:"version"`
	Info    struct {
		Status        string    `json:"status"`
		Description   string    `json:"description,omitempty"`
		FirstDeployed time.Time `json:"first_deployed,omitzero"`
		LastDeployed  time.Time `json:"last_deployed,omitzero"`
		Notes         string    `json:"notes,omitempty"`
	} `json:"info"`
	Chart struct {
		Metadata release.Package `json:"metadata"`
	} `json:"chart"`
}

func asHelmRevision(revision release.Revision, notes string) helmRevision {
	h := helmRevision{Version: revision.Number}
	h.Info.Status = helm.StatusText(revision)
	h.Info.Description = helm.Description(revision)
	h.Info.LastDeployed = revision.Time
	h.Info.Notes = notes
	h.Chart.Metadata = revision.Package
	h.Chart.Metadata.Chart = false // Helm's metadata has no such member.
	return h
}

// helmRow has the members that scripts read from a row of helm list and helm history.
// See releaseElement in https://github.com/helm/helm/blob/v4.3.2/pkg/cmd/list.go.
type helmRow struct {
	Chart      string `json:"chart"`
	AppVersion string `json:"app_version"`
}

func asHelmRow(p release.Package) helmRow { return helmRow{p.Name + "-" + p.Version, p.AppVersion} }

// printedResult is a public format.
type printedResult struct {
	*deploy.Result
	*helmRevision
}

// withHelmsMembers adds Helm's members to the result of an install or an upgrade.
func withHelmsMembers(result *deploy.Result) printedResult {
	if result.Action != release.Install && result.Action != release.Upgrade {
		return printedResult{Result: result}
	}
	revision := release.Revision{Number: result.Revision, Action: result.Action, Package: result.Package, Status: release.Deployed}
	if result.DryRun && result.Changed {
		revision.Status = release.Pending
	}
	return printedResult{result, new(asHelmRevision(revision, result.Notes))}
}
