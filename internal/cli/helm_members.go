package cli

import (
	"time"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
)

// helmRevision is what scripts read of the JSON of helm status, install and upgrade.
// It never has the values, the manifest or the hooks, which Helm's does.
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
	h.Chart.Metadata.Chart = false
	return h
}

// helmRow is what scripts read of a row of helm list and helm history.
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

func withHelmsMembers(result *deploy.Result) printedResult {
	revision := release.Revision{Number: result.Revision, Action: result.Action, Package: result.Package, Status: release.Deployed}
	if result.DryRun && result.Changed {
		revision.Status = release.Pending
	}
	if result.Action != release.Install && result.Action != release.Upgrade {
		return printedResult{Result: result}
	}
	return printedResult{result, new(asHelmRevision(revision, result.Notes))}
}
