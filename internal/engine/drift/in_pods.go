package drift

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift/pods"
	"hull.dev/hull/internal/kube/schema"
)

// This file turns what package pods has found in a workload's pods into findings.
//
// A pod's name is random, so a selector or a policy's entry for its workload counts too: one for
// Deployment/web:spec.template.spec.containers covers spec.containers in the pods of that Deployment.

// Restart is a workload with pods that only a restart puts right. Its JSON is a public format.
type Restart struct {
	object.Ref
	// Pods are the names of those pods.
	Pods []string `json:"pods"`
	// Keys are those of which they hold an older value.
	Keys []pods.Key `json:"keys,omitempty"`
	// Edited says that one of them was edited.
	Edited bool `json:"edited,omitempty"`
	// Blocked says why a restart would not put them all right, or is empty.
	Blocked string `json:"blocked,omitempty"`
}

// Why says in a few words what is wrong with the pods. It names keys, and never values.
func (r Restart) Why() string {
	var reasons, keys []string
	if r.Edited {
		reasons = append(reasons, "a pod was edited")
	}
	for _, key := range r.Keys {
		keys = append(keys, key.Key+" in "+key.Kind+"/"+key.Name)
	}
	if keys != nil {
		reasons = append(reasons, "its pods hold an older value of "+strings.Join(slices.Compact(keys), ", "))
	}
	return strings.Join(reasons, ", and ")
}

// NamedBy reports whether a selector names the workload, one of the pods, or what they hold an older value of. See [Selectors.Names].
func (r Restart) NamedBy(s Selectors) bool {
	ids := []object.ID{r.ID()}
	for _, name := range r.Pods {
		ids = append(ids, object.ID{GroupKind: object.Pod, Namespace: r.Namespace, Name: name})
	}
	for _, key := range r.Keys {
		ids = append(ids, key.In(r.Namespace))
	}
	return slices.ContainsFunc(ids, s.Names)
}

func (r *Restart) addPod(workload object.Object, name string) {
	if !slices.Contains(r.Pods, name) {
		r.Pods = append(r.Pods, name)
	}
	r.Blocked = cmp.Or(r.Blocked, pods.WhyNoRollout(workload, name))
}

// collectPods adds the findings in a workload's pods. All are the views of the release's objects.
func (f *Findings) collectPods(e *Examination, all []Views) {
	if len(e.Pods) == 0 {
		return
	}
	stale, toRestart := Restart{Ref: e.Ref()}, Restart{Ref: e.Ref()}
	for _, pod := range e.Pods {
		if edited := f.addPodEdits(e, pod); edited {
			toRestart.Edited = true
			toRestart.addPod(e.Running, pod.Name)
		}
		keys := slices.DeleteFunc(slices.Clone(pod.Stale), func(key pods.Key) bool { return !e.countsStale(key, all) })
		if len(keys) > 0 {
			stale.Keys = pods.Sorted(append(stale.Keys, keys...))
			stale.addPod(e.Running, pod.Name)
		}
	}

	if len(stale.Pods)+len(toRestart.Pods) > 0 {
		edit := e.editThatPodsWouldRead(all)
		stale.Blocked, toRestart.Blocked = cmp.Or(stale.Blocked, edit), cmp.Or(toRestart.Blocked, edit)
	}

	switch entry := e.AcceptsAbsence(); {
	case len(stale.Pods) == 0:
	case entry != nil:
		f.addAccepted(Accepted{Ref: e.Ref(), Status: NeedsRestart, Entry: entry})
	default:
		f.addRestart(e, stale)
		toRestart.Keys = slices.Clone(stale.Keys)
		for _, name := range stale.Pods {
			toRestart.addPod(e.Running, name)
		}
	}
	if len(toRestart.Pods) > 0 {
		f.ToRestart = append(f.ToRestart, toRestart)
	}
}

// editThatPodsWouldRead says why the workload must not be restarted before an edit is put back, or returns "".
// That holds even if --only does not select the edit, but not for one that is ignored or accepted.
func (e *Examination) editThatPodsWouldRead(all []Views) string {
	options := e.options
	options.Only = nil
	for _, v := range all {
		id := v.Ref().ID()
		if !pods.IsConfig(id) || !v.Running.Exists() {
			continue
		}
		for _, key := range editedKeys(Examine(v, options)) {
			if slices.ContainsFunc(e.Pods, func(pod pods.Checked) bool { return pod.WouldRead(id, key) }) {
				return "new pods would read the edit of " + v.Ref().String() + ", which has to be put back first"
			}
		}
	}
	return ""
}

// editedKeys returns the keys of a ConfigMap or a Secret that have drifted.
func editedKeys(config *Examination) (keys []string) {
	for _, change := range config.Drift() {
		isIn := func(section string) bool { return change.Path.HasPrefix(section) }
		switch {
		case !slices.ContainsFunc([]string{"data", "binaryData", "stringData"}, isIn):
		case len(change.Path) > 1:
			keys = append(keys, change.Path[1].Key)
		default: // The last key was removed, and its map with it.
			for _, f := range change.Old.Entries() {
				keys = append(keys, f.Key)
			}
		}
	}
	return keys
}

func (f *Findings) addRestart(e *Examination, stale Restart) {
	f.NeedsRestart = append(f.NeedsRestart, stale)
	f.Summary.NeedsRestart++
	if !e.options.Strict {
		return
	}
	f.Summary.strict++
	selectsKey := func(key pods.Key) bool { return e.options.FailOn.selectsKey(key.In(stale.Namespace), key) }
	selected := e.options.FailOn.Patterns(e.Ref().ID()).Match(nil) || slices.ContainsFunc(stale.Keys, selectsKey)
	f.MatchesFailOn = f.MatchesFailOn || selected
}

func (s Selectors) selectsKey(config object.ID, key pods.Key) bool {
	return matchesKey(s.Patterns(config), key)
}

func matchesKey(patterns diff.Patterns, key pods.Key) bool {
	return patterns.Match(diff.Fields("data", key.Key)) || patterns.Match(diff.Fields("binaryData", key.Key))
}

// countsStale reports whether an older value is to be reported. A selector counts if it has the key, or the whole workload.
func (e *Examination) countsStale(key pods.Key, all []Views) bool {
	id := key.In(e.Ref().Namespace)
	i := slices.IndexFunc(all, func(v Views) bool { return v.Ref().ID() == id })
	if i < 0 || e.ignored.Match(nil) {
		return false
	}
	if matchesKey(e.options.Ignore.ignored(cmp.Or(all[i].State, all[i].Ref().Object())), key) {
		return false
	}
	only := e.options.Only
	if len(only) == 0 {
		return true
	}
	return only.Patterns(e.Ref().ID()).Match(nil) || only.selectsKey(id, key)
}

// podEdit is an edit of a pod, with the examinations of the pod and of its workload.
type podEdit struct {
	diff.Change
	pod, workload *Examination
	podCreated    time.Time
	by            *Author
}

// addPodEdits adds a pod's images that were set, and its ephemeral containers. It reports whether a reconcile is to undo one.
func (f *Findings) addPodEdits(workload *Examination, pod pods.Checked) (undoable bool) {
	owner := workload.Ref()
	var fields []Field
	for _, image := range pod.Images {
		edit := examineEdit(workload, pod, image, false)
		if counts := f.admit(edit, Differs); counts {
			fields = append(fields, Field{
				Path: edit.Path.Dotted(), ClusterDrift: true, State: edit.Old, Running: edit.New, ChangedBy: edit.by,
				place: edit.place(), clue: edit.clue(),
			})
		}
	}
	if fields != nil {
		f.Resources = append(f.Resources, Resource{Ref: pod.Ref, Status: Differs, Fields: fields, Workload: &owner})
		f.Summary.ClusterDrift += len(fields)
		undoable = true
	}

	for _, container := range pod.Ephemeral {
		edit := examineEdit(workload, pod, container, true)
		if counts := f.admit(edit, AddedByHand); !counts {
			continue
		}
		f.Additions = append(f.Additions, Addition{
			Ref: pod.Ref, Path: edit.Path.Dotted(), Running: edit.New, ChangedBy: edit.by, Workload: &owner,
			place: edit.place(), clue: edit.clue(),
		})
		f.Summary.AddedByHand++
		if workload.options.Strict {
			f.Summary.ClusterDrift++
			undoable = true
		}
	}
	return undoable
}

// examineEdit makes a change of a container's image, or of the whole container if that was added.
func examineEdit(workload *Examination, checked pods.Checked, image pods.Image, added bool) podEdit {
	pod := checked.Ref
	name := document.NewString(image.Container)
	withImage := func(text string) object.Object {
		container := document.NewMap().With("name", name)
		if text != "" {
			container = container.With("image", document.NewString(text))
		}
		return pod.Object().Set(document.NewList(container), "spec", image.List)
	}
	state, running := withImage(image.Template), withImage(image.Running)
	item := diff.Pair{ID: []document.Field{{Key: "name", Value: name}}}
	change := diff.Change{Type: diff.Modified, Path: diff.Fields("spec", image.List).Then(diff.Item(item))}
	if added {
		state = pod.Object()
		change.Path[len(change.Path)-1].Old = diff.None
	} else {
		change.Path = change.Path.Then(diff.Field("image"))
	}
	change.Old, change.New = change.Path.InOld(state.Node), change.Path.InNew(running.Node)
	if change.Old == nil {
		change.Type = diff.Added
	}

	views := Views{State: state, Running: running, Type: schema.Builtin(pod.APIVersion, pod.Kind)}
	edit := podEdit{Change: change, pod: Examine(views, workload.options), workload: workload, podCreated: checked.Created}
	if image.Manager != "" {
		edit.by = &Author{Manager: image.Manager, Time: image.Time}
	}
	return edit
}

func (edit podEdit) place() mask.Place { return edit.pod.placeOf(edit.Change, edit.pod.running) }

// inTemplate returns the edit as if it were one of the workload's template.
func (edit podEdit) inTemplate() diff.Change {
	c := edit.Change
	c.Path = slices.Concat(diff.Fields("spec", "template"), c.Path)
	return c
}

// admit applies the selectors and the policy to an edit, and reports whether it is left to be reported.
func (f *Findings) admit(edit podEdit, status Status) bool {
	pod, workload, inTemplate := edit.pod, edit.workload, edit.inTemplate()
	ignored := pod.ignored.MatchChange(edit.Change) || workload.ignored.MatchChange(inTemplate)
	selected := pod.selected(edit.Change) || workload.selected(inTemplate)
	if ignored || !selected {
		return false
	}
	if entry := cmp.Or(pod.entryFor(edit.Change), workload.entryFor(inTemplate)); entry != nil {
		f.addAccepted(Accepted{
			Ref: pod.Ref(), Status: status, Path: edit.Path.Dotted(), State: edit.Old, Running: edit.New, ChangedBy: edit.by,
			Entry: entry, place: edit.place(), clue: edit.clue(),
		})
		return false
	}
	f.checkFailOn(pod, edit.Change)
	f.checkFailOn(workload, inTemplate)
	return true
}

// withPods returns the views, and one for each pod of a workload among them, for checking that a selector can match.
func withPods(objects []Views) []Views {
	all := slices.Clone(objects)
	for _, v := range objects {
		for _, pod := range v.Pods {
			all = append(all, Views{Running: pod.Object().Set(v.Running.PodSpec(), "spec")})
		}
	}
	return all
}

// CoversAny reports whether a selector applies to one of the objects, or to one of their pods.
func (s Selectors) CoversAny(objects []Views) bool {
	return slices.ContainsFunc(withPods(objects), func(v Views) bool { return s.Covers(v.Ref()) })
}
