package helm

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// Export writes a record of Helm's for each of hull's revisions, hidden until Reveal. A revision
// that Helm made keeps its own record, whose status is updated. A second call writes only what is missing.
func (s Store) Export(ctx context.Context, head *release.Release, records []*release.Record, options kube.WriteOptions) error {
	selector := fmt.Sprintf("owner in (%s,%s),name=%s", visible, hidden, head.Name)
	holders, err := listHolders(ctx, kube.Query{Namespace: head.Namespace, Labels: selector}, s.Client.List)
	if err != nil {
		return err
	}
	kind := kube.Secrets
	exists := map[int]bool{}
	for _, holder := range holders {
		exists[revisionOf(holder)] = true
		if !object.Secret.Is(holder) {
			kind = kube.ConfigMaps // New records go where Helm has kept the old ones.
		}
		if err := s.update(ctx, holder, head, options); err != nil {
			return fmt.Errorf("%s: %w", holder.Ref(), err)
		}
	}
	for _, record := range records {
		if exists[record.Revision.Number] {
			continue
		}
		holder, err := newHolder(kind, record)
		if err == nil {
			_, err = s.Client.Create(ctx, holder, options)
		}
		if err != nil && !apierrors.IsAlreadyExists(err) { // If it exists, an earlier try of this request created it.
			return fmt.Errorf("write Helm's record of revision %d: %w", record.Revision.Number, err)
		}
	}
	return nil
}

// update brings the status and the labels in one of Helm's own records up to date.
func (s Store) update(ctx context.Context, holder object.Object, head *release.Release, options kube.WriteOptions) error {
	stored, err := decode(holder)
	if err != nil {
		return nil //nolint:nilerr // A record that cannot be read stays as Helm left it.
	}
	helms := release.Revision{Number: revisionOf(holder), Status: statusOf(holder.Label("status"))}
	stored.describe(&helms)
	own := head.Find(helms.Number)
	otherTime := own != nil && !own.Time.Equal(helms.Time)
	if otherTime || helms.Number > head.Newest().Number {
		return fmt.Errorf("it is Helm's record of another release named %s; delete it first", head.Name)
	}
	status := holder.Label("status")
	if own != nil {
		status = StatusText(*own)
	} else if helms.Status == release.Deployed { // hull's history has dropped it, so a later revision is deployed.
		status = string(release.Superseded)
	}
	next := holder
	if helms.Number == head.Newest().Number {
		next = withLabels(holder, head.Labels)
	}
	if status != holder.Label("status") {
		data, _ := payloadOf(holder) // decode has read it.
		tree, err := document.FromJSON(data)
		if err != nil {
			return err
		}
		next = withPayload(next, tree.WithAt([]string{"info", "status"}, document.NewString(status)))
	}
	if !document.Equal(next.Node, holder.Node) {
		_, err = s.Client.Overwrite(ctx, holder, next, options)
	}
	return err
}

// StatusText spells a revision's status as Helm does.
func StatusText(revision release.Revision) string {
	switch revision.Status {
	case release.Interrupted:
		return string(release.Failed)
	case release.Pending:
		return "pending-" + string(cmp.Or(revision.Action, release.Upgrade))
	}
	return string(revision.Status)
}

// Description returns a revision's reason or description or, with neither, what Helm would say of it.
func Description(revision release.Revision) string {
	done := map[release.Action]string{release.Install: "Install complete", release.Uninstall: "Uninstallation complete"}
	return cmp.Or(revision.Reason, revision.Description, done[revision.Action], "Upgrade complete")
}

// withLabels replaces the user's labels on a holder.
func withLabels(holder object.Object, labels map[string]string) object.Object {
	for key := range userLabels(holder) {
		holder = holder.Set(nil, "metadata", "labels", key)
	}
	for key, value := range labels {
		holder = holder.SetText(value, "metadata", "labels", key)
	}
	return holder
}

// withPayload stores a record in a holder, and sets the label that repeats its status.
func withPayload(holder object.Object, tree *document.Node) object.Object {
	data := base64.StdEncoding.AppendEncode(nil, release.Deflate(tree.JSON()))
	if object.Secret.Is(holder) {
		data = base64.StdEncoding.AppendEncode(nil, data)
	}
	return holder.SetText(string(data), "data", "release").SetText(tree.GetText("info", "status"), "metadata", "labels", "status")
}

// exported is a revision as Helm stores it. Its chart needs no templates, since Helm never renders a stored chart again.
type exported struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Version   int    `json:"version"`
	Info      struct {
		FirstDeployed    time.Time `json:"first_deployed"`
		LastDeployed     time.Time `json:"last_deployed"`
		Description      string    `json:"description"`
		Status           string    `json:"status"`
		Notes            string    `json:"notes,omitempty"`
		RollbackRevision int       `json:"rollback_revision,omitempty"`
	} `json:"info"`
	Chart struct {
		Metadata map[string]string `json:"metadata"`
		// Values are the merged ones, from which --reuse-values and get values --all arrive at the same.
		Values *document.Node `json:"values"`
	} `json:"chart"`
	Config      *document.Node `json:"config,omitempty"`
	Manifest    string         `json:"manifest"`
	Hooks       []exportedHook `json:"hooks,omitempty"`
	ApplyMethod string         `json:"apply_method"`
}

type exportedHook struct {
	Name           string   `json:"name"`
	Kind           string   `json:"kind"`
	Path           string   `json:"path"`
	Manifest       string   `json:"manifest"`
	Events         []string `json:"events"`
	Weight         int      `json:"weight,omitempty"`
	DeletePolicies []string `json:"delete_policies,omitempty"`
}

// exportOf translates one of hull's revisions.
func exportOf(record *release.Record) exported {
	head, revision, content := record.Release, record.Revision, record.Content
	e := exported{Name: head.Name, Namespace: head.Namespace, Version: revision.Number, Config: content.Given, ApplyMethod: "ssa"}
	if head.ClientSide() {
		e.ApplyMethod = "csa"
	}
	e.Info.FirstDeployed, e.Info.LastDeployed = head.Revisions[0].Time, revision.Time
	e.Info.Description = Description(revision)
	e.Info.Status = StatusText(revision)
	e.Info.Notes = content.Notes
	if revision.Action == release.Rollback {
		e.Info.RollbackRevision = content.Inputs.Revision
	}
	pkg := revision.Package
	e.Chart.Metadata = map[string]string{"apiVersion": "v2", "name": pkg.Name, "version": pkg.Version, "appVersion": pkg.AppVersion}
	e.Chart.Values = content.Values
	for _, o := range content.Objects {
		e.Manifest += "---\n" + string(keptAsHelmReads(o).YAML())
	}
	for _, hook := range content.Hooks {
		e.addHook(hook, hook.Phases)
	}
	for _, test := range content.Tests {
		e.addHook(test, []string{"test"})
	}
	return e
}

// addHook adds one of Helm's hooks for each object, since Helm's have only one.
func (e *exported) addHook(hook release.Hook, events []string) {
	for _, o := range hook.Objects {
		e.Hooks = append(e.Hooks, exportedHook{
			Name: o.Name(), Kind: o.Kind(), Path: e.Chart.Metadata["name"] + "/templates/" + o.Name() + ".yaml", Manifest: string(o.YAML()),
			Events: events, Weight: hook.Weight, DeletePolicies: hook.DeletePolicies,
		})
	}
}

// newHolder returns a hidden Secret or ConfigMap with one of hull's revisions.
func newHolder(kind kube.Resource, record *release.Record) (object.Object, error) {
	head, revision := record.Release, record.Revision
	tree, err := document.FromNative(exportOf(record))
	if err != nil {
		return object.Object{}, err
	}
	name := fmt.Sprintf("%s%s.v%d", holderPrefix, head.Name, revision.Number)
	holder := withLabels(kind.Ref(head.Namespace, name).Object(), head.Labels)
	if kind == kube.Secrets {
		holder = holder.SetText("helm.sh/release.v1", "type")
	}
	for key, value := range map[string]string{"owner": hidden, "name": head.Name, "version": strconv.Itoa(revision.Number)} {
		holder = holder.SetText(value, "metadata", "labels", key)
	}
	return withPayload(holder, tree), nil
}

// keptAsHelmReads makes Helm keep an object that has only hull's resource policy. It puts the object
// into a List that has Helm's policy, so that the object itself does not change.
func keptAsHelmReads(o object.Object) object.Object {
	if !o.HasKeepPolicy() || o.Annotation(object.HelmPolicy) != "" {
		return o
	}
	list := object.Object{Node: object.List("v1", "", []object.Object{o})}
	return list.SetText("keep", "metadata", "annotations", object.HelmPolicy)
}
