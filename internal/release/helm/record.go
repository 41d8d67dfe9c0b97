package helm

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values"
)

// record is as much of one of Helm's revisions as hull reads.
type record struct {
	Version int `json:"version"`
	// Namespace is that of the objects. Flux may keep the record in another.
	Namespace string `json:"namespace"`
	Info      struct {
		FirstDeployed    string `json:"first_deployed"`
		LastDeployed     string `json:"last_deployed"`
		Description      string `json:"description"`
		Notes            string `json:"notes"`
		RollbackRevision int    `json:"rollback_revision"`
	} `json:"info"`
	Chart struct {
		Metadata struct {
			release.Package
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Values *document.Node `json:"values"`
		Files  []chartFile    `json:"files"`
	} `json:"chart"`
	Config   *document.Node `json:"config"`
	Manifest string         `json:"manifest"`
	// ApplyMethod is "ssa" or "csa". Helm 3 knows only the second, and leaves it out.
	ApplyMethod string `json:"apply_method"`
	Hooks       []struct {
		Manifest string   `json:"manifest"`
		Events   []string `json:"events"`
		LastRun  struct {
			CompletedAt string `json:"completed_at"`
		} `json:"last_run"`
	} `json:"hooks"`
}

type chartFile struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

func (f chartFile) hasCRDs() bool {
	return strings.HasPrefix(f.Name, "crds/") && slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(f.Name))
}

// payloadOf returns a holder's JSON. Helm stores base64 of gzipped JSON, which a Secret wraps in base64 once more.
// It also reads records that are not compressed:
// https://github.com/helm/helm/blob/v4.3.2/pkg/storage/driver/util.go#L62-L91
func payloadOf(holder object.Object) (data []byte, err error) {
	data = []byte(holder.GetText("data", "release"))
	if object.Secret.Is(holder) {
		data, _ = base64.StdEncoding.AppendDecode(nil, data) // The server stores only valid base64.
	}
	data, err = base64.StdEncoding.AppendDecode(nil, data)
	if err != nil {
		return nil, errors.New("it is not base64")
	}
	if bytes.HasPrefix(data, []byte("{")) {
		return data, nil
	}
	return release.Inflate(data)
}

// decode reads a holder's record. Of the chart's files it keeps only the CRDs.
func decode(holder object.Object) (*record, error) {
	data, err := payloadOf(holder)
	if err != nil {
		return nil, err
	}
	r := &record{}
	if err := release.Unmarshal(data, r); err != nil {
		return nil, err
	}
	validConfig := r.Config.IsZero() || r.Config.Is(document.Map)
	if r.Version == 0 || !validConfig {
		return nil, errors.New("it does not hold a release")
	}
	r.Chart.Files = slices.DeleteFunc(r.Chart.Files, func(f chartFile) bool { return !f.hasCRDs() })
	return r, nil
}

// renderedAs returns the revision whose render this one holds: its own, or a rollback's target.
func (r *record) renderedAs() int {
	target := r.Info.RollbackRevision
	if target == 0 {
		_, _ = fmt.Sscanf(r.Info.Description, "Rollback to %d", &target) // Helm 3 names the target only in the description.
	}
	return cmp.Or(target, r.Version)
}

func (r *record) action() release.Action {
	switch {
	case r.renderedAs() != r.Version, strings.HasPrefix(r.Info.Description, `Rollback "`): // Helm 3 names no target of one that failed.
		return release.Rollback
	case r.Version == 1 || r.Info.Description == "Install complete":
		return release.Install
	}
	return release.Upgrade
}

// hooksEnded returns when the last of the revision's pre hooks ended, or zero. A rollback copies
// the hooks of its target with their times, so only one that has ended since the revision began counts.
func (r *record) hooksEnded(began time.Time) (latest time.Time) {
	action := string(r.action())
	for _, hook := range r.Hooks {
		// A hook that runs both before and after has only the time of its second run.
		isPreHook := slices.Contains(hook.Events, "pre-"+action) && !slices.Contains(hook.Events, "post-"+action)
		ended, _ := time.Parse(time.RFC3339Nano, hook.LastRun.CompletedAt)
		isLatest := ended.After(began) && ended.After(latest)
		if isPreHook && isLatest {
			latest = ended
		}
	}
	return latest.UTC().Truncate(time.Second)
}

// describe fills in a revision that has its number and status.
func (r *record) describe(revision *release.Revision) {
	revision.Action = r.action()
	revision.Package = r.Chart.Metadata.Package
	revision.By = object.Helm.Name
	revision.Package.Chart = true
	revision.Package.Source = release.Origin{} // Only hull may say where a package came from, and who signed it.
	when, _ := time.Parse(time.RFC3339Nano, r.Info.LastDeployed)
	revision.Time = when.UTC().Truncate(time.Second)
	revision.HooksEnded = r.hooksEnded(revision.Time)

	if revision.Status != release.Failed {
		revision.Description = r.Info.Description
		return
	}
	// For a failure Helm stores the server's error as it came, and that may quote secrets.
	if content, err := r.content(); err == nil {
		var secrets mask.Masker
		content.Teach(&secrets)
		revision.Reason = secrets.Text(r.Info.Description)
	}
}

// read fills in a record's content. Most of Helm's record is the chart's templates, which are dropped, so they count for no memory.
func (r *record) read(into *release.Record) (err error) {
	into.Content, err = r.content()
	into.Memory = release.EstimateMemory([]byte(r.Manifest)) + release.EstimateMemory(into.Content.Values.JSON())
	for _, hook := range r.Hooks {
		into.Memory += release.EstimateMemory([]byte(hook.Manifest))
	}
	for _, crds := range r.Chart.Files {
		into.Memory += release.EstimateMemory(crds.Data)
	}
	return err
}

// content parses the revision's manifests. Its objects have no namespaces filled in, since Helm records them as they were rendered.
func (r *record) content() (release.Content, error) {
	given := cmp.Or(r.Config, document.NewMap())
	content := release.Content{
		Notes: r.Info.Notes, Given: given, Values: values.Merge(cmp.Or(r.Chart.Values, document.NewMap()), given),
		Inputs: release.Inputs{
			Overrides: r.overrides(), Revision: r.renderedAs(), IsUpgrade: r.renderedAs() > 1 && r.action() != release.Install,
		},
	}
	texts := []string{strings.TrimSuffix(r.Manifest, "\n") + "\n"}
	for _, hook := range r.Hooks {
		texts = append(texts, Assemble(hook.Manifest))
	}
	documents, err := ParseDocuments("Helm's manifest", strings.Join(texts, "---\n"))
	Sort(documents, &content)
	for _, file := range r.Chart.Files {
		crds, _ := Parse(file.Name, string(file.Data)) // They need not parse, since Helm may have been told to skip them.
		content.CRDs = append(content.CRDs, crds...)
	}
	content.Objects, content.CRDs = object.Distinct(content.Objects), object.Distinct(content.CRDs)
	return content, err
}

// RecordedValues names the override that has the values which were given to Helm.
const RecordedValues = "Helm's record"

// overrides returns the recorded values as they were given. Helm renders a million as 1e+06 if it came from a file, and in
// full if it came from --set (https://github.com/helm/helm/issues/12195). Its record does not say which, but the manifest shows it.
func (r *record) overrides() []values.Override {
	if r.Config.IsZero() {
		return nil
	}
	overrides := []values.Override{{Flag: values.File, Arg: RecordedValues, Content: string(r.Config.YAML())}}
	escapes := strings.NewReplacer(`\`, `\\`, ".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`)
	var walk func(key string, n *document.Node)
	walk = func(key string, n *document.Node) {
		if i, whole := n.Int(); whole && r.renderedInFull(i) {
			overrides = append(overrides, values.Override{Flag: values.Set, Arg: fmt.Sprintf("%s=%d", key[1:], i)})
		}
		for i, item := range n.Items {
			walk(fmt.Sprintf("%s[%d]", key, i), item)
		}
		for _, f := range n.Fields {
			walk(key+"."+escapes.Replace(f.Key), f.Value)
		}
	}
	walk("", r.Config)
	return overrides
}

// renderedInFull reports whether a number is large enough to be printed with an exponent, yet the manifest does not have it so.
func (r *record) renderedInFull(i int64) bool {
	return max(i, -i) >= 1e6 && !strings.Contains(r.Manifest, fmt.Sprint(float64(i)))
}
