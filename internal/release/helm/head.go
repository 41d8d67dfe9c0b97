package helm

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/release"
)

// assemble builds the head of a release from its holders, which are in order of revision. It returns nil for no holders.
func assemble(holders []object.Object) *release.Release {
	if len(holders) == 0 {
		return nil
	}
	newest := holders[len(holders)-1]
	head := &release.Release{
		Owner: ownerOf(holders[0]), Labels: userLabels(newest), Uninstalling: newest.Label("status") == "uninstalling",
	}
	records := map[int]*record{}
	errs := map[int]error{}
	for _, holder := range holders {
		revision := release.Revision{
			Number: revisionOf(holder), Status: statusOf(holder.Label("status")),
			Stored: managed.Maker(holder).Time, StoredVersion: holder.ResourceVersion(),
		}
		// Concurrent runs of Helm can leave several revisions deployed. Helm then takes the latest:
		// https://github.com/helm/helm/blob/v4.3.2/pkg/storage/storage.go#L171-L175
		if earlier := head.Deployed(); earlier != nil && revision.Status == release.Deployed {
			earlier.Status = release.Superseded
		}
		stored, err := decode(holder)
		if err != nil {
			errs[revision.Number] = fmt.Errorf("%s: %w", holder.Ref(), err)
			revision.Reason = "its record cannot be read: " + err.Error()
		} else {
			records[revision.Number] = stored
			stored.describe(&revision)
			// The newest record that can be read has the last word on these.
			head.ServerSide = stored.ApplyMethod == "ssa"
			head.Target = stored.Namespace
			head.Driver = driverOfRecord(holder, stored)
		}
		head.Revisions = append(head.Revisions, revision)
	}
	head.Unreadable = errs[head.Newest().Number]
	head.Read = func(into *release.Record) error {
		if err := errs[into.Revision.Number]; err != nil {
			return err
		}
		return records[into.Revision.Number].read(into)
	}
	return head
}

// userLabels returns the labels that were given to Helm with --labels, or nil.
func userLabels(holder object.Object) (labels map[string]string) {
	for _, f := range holder.Get("metadata", "labels").Entries() {
		if slices.Contains(OwnLabels, f.Key) {
			continue
		}
		if labels == nil {
			labels = map[string]string{}
		}
		labels[f.Key] = f.Value.Text
	}
	return labels
}

// statusOf translates one of Helm's statuses. Any that it does not know counts as failed.
func statusOf(helmStatus string) release.Status {
	if strings.HasPrefix(helmStatus, "pending") || helmStatus == "uninstalling" {
		return release.Pending
	}
	switch status := release.Status(helmStatus); status {
	case release.Deployed, release.Superseded, release.Uninstalled:
		return status
	}
	return release.Failed
}
