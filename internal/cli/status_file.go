package cli

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/report"
)

// This file is hull status -f, which judges the objects of files and asks no cluster.

// fileStatus is a public format. Its members are those of the same names in releaseStatus.
type fileStatus struct {
	Healthy bool           `json:"healthy"`
	Objects []ready.Health `json:"objects"`
}

func (s *statusFlags) judgeFiles(app *App) error {
	if stdinCount(append([]string{s.policyFile}, s.files...)) > 1 {
		return usagef("standard input can be read only once")
	}
	_, rules, err := s.loadPolicy(app)
	if err != nil {
		return err
	}
	objects, err := app.readObjects(s.files)
	if err != nil {
		return err
	}
	masker := &app.console.masker
	for _, o := range objects { // One object's message may quote another's secret.
		masker.LearnDocuments(o.Node)
	}
	status := fileStatus{Healthy: true}
	for _, o := range objects {
		health := rules.Judge(o, ready.JobsFinished).Masked(masker)
		status.Objects = append(status.Objects, health)
		status.Healthy = status.Healthy && health.State == ready.Ready
	}
	if err := app.printFileStatus(status, s.output); err != nil {
		return err
	}
	if s.detailedExitCode && !status.Healthy {
		return errFindings
	}
	return nil
}

func stdinCount(paths []string) int {
	return len(slices.DeleteFunc(paths, func(path string) bool { return path != "-" }))
}

// readObjects returns the objects of files, in their order. Having none is an error, since
// a kubectl that has failed earlier in a pipe must not make everything look ready.
func (app *App) readObjects(paths []string) ([]object.Object, error) {
	options := document.Options{Bulk: true, Duplicate: func(warning error) { app.console.Warn(warning.Error()) }}
	var objects []object.Object
	var names []string
	for _, path := range paths {
		in, err := compare.Reader{Stdin: app.Stdin}.Read(path)
		if err != nil {
			return nil, err
		}
		documents, err := document.ParseManifests(in.Name, in.Data, options)
		if err != nil {
			return nil, err
		}
		found, err := objectsIn(documents)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
		names = append(names, in.Name)
	}
	if len(objects) == 0 {
		return nil, fmt.Errorf("there is no object in %s", strings.Join(names, " or "))
	}
	return objects, nil
}

// objectsIn takes the items out of each list. An object needs no name here, only its kind.
func objectsIn(documents []*document.Node) ([]object.Object, error) {
	var objects []object.Object
	for _, n := range documents {
		if !object.Is(n) {
			return nil, document.Errorf(n.Position(), "this is not a Kubernetes object: it needs an apiVersion and a kind")
		}
		o := object.Object{Node: n}
		isList := o.Get("items") != nil && o.Name() == "" // A custom resource may have items too.
		if !isList {
			objects = append(objects, o)
			continue
		}
		items, err := objectsIn(itemsOf(o))
		if err != nil {
			return nil, err
		}
		objects = append(objects, items...)
	}
	return objects, nil
}

// itemsOf returns a list's items. In a list such as PodList, the API server leaves out their apiVersion and kind.
func itemsOf(list object.Object) []*document.Node {
	kind := strings.TrimSuffix(list.Kind(), "List")
	items := slices.Clone(list.Get("items").Elements())
	for i, item := range items {
		lacksKind := item.Is(document.Map) && item.Get("kind") == nil
		if lacksKind && kind != "" {
			items[i] = item.With("apiVersion", list.Get("apiVersion")).With("kind", document.NewString(kind))
		}
	}
	return items
}

func (app *App) printFileStatus(status fileStatus, format report.Format) error {
	if format != report.Table {
		return report.Data(app.Stdout, format, status)
	}
	rows := make([][]string, len(status.Objects))
	for i, health := range status.Objects {
		rows[i] = []string{health.Ref.String(), health.Namespace, string(health.State), string(health.By), health.Message}
	}
	return report.Columns(app.Stdout, []string{"OBJECT", "NAMESPACE", "HEALTH", "BY", "DETAIL"}, rows)
}
