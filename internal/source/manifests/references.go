package manifests

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
)

// use says how kustomize reads a file. Only a file that is read as data alone escapes the checks for YAML.
type use uint8

const (
	// asData is the input of a ConfigMap or Secret generator.
	asData use = 1 << iota
	asYAML
	// asText is inline YAML, which names no file.
	asText
)

// The keys of a kustomization, and of the configuration of a built-in plugin. kustomize ignores their case.
var (
	dataKeys = []string{"files", "envs", "env"}
	// yamlKeys have the path of a file or a folder, or the YAML itself.
	yamlKeys = []string{
		"resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators",
		"patchesStrategicMerge", "path", "paths", "targetFilePath",
	}
	textKeys = []string{"patch", "patches", "jsonOp"}
	// freeKeys have maps whose keys are the user's.
	freeKeys = []string{"metadata", "commonLabels", "commonAnnotations", "labels", "annotations"}
)

// remote matches a reference that kustomize would fetch, with or without a generator's KEY= before it.
var remote = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^([^=\s]*=)?([a-z]+://|git::|[^/\s]+@[^/\s]+[:/]|github\.com[:/])`)
})

// reference is a text that makes kustomize read more.
type reference struct {
	*document.Node
	use use
}

// referencesIn returns the references in n, which is the value of key.
func referencesIn(key string, n *document.Node) (found []reference) {
	isKey := func(known string) bool { return strings.EqualFold(known, key) }
	switch {
	case slices.ContainsFunc(freeKeys, isKey):
		return nil
	case n.IsScalar() && slices.ContainsFunc(dataKeys, isKey):
		return []reference{{n, asData}}
	case n.IsScalar() && slices.ContainsFunc(yamlKeys, isKey):
		return []reference{{n, asYAML}}
	case n.IsScalar() && slices.ContainsFunc(textKeys, isKey):
		return []reference{{n, asText}}
	}
	for _, item := range n.Items {
		found = append(found, referencesIn(key, item)...)
	}
	for _, f := range n.Fields {
		found = append(found, referencesIn(f.Key, f.Value)...)
	}
	return found
}

// follow checks the YAML that a configuration holds as text, and notes the use of each file that it names in one of the folders.
func (g *guard) follow(configuration *document.Node, folders []string) error {
	for _, r := range referencesIn("", configuration) {
		if r.use != asText {
			if err := g.noteUse(r, folders); err != nil {
				return err
			}
		}
		if mayBeYAML := strings.ContainsAny(r.Text, "\n{["); mayBeYAML && r.use != asData {
			if err := g.followInline(r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *guard) noteUse(r reference, folders []string) error {
	if !g.at.IsLocal() && remote().MatchString(r.Text) { // kustomize would run git, or make a request.
		return document.Errorf(r.Position(), "remote resources are allowed only in a trusted kustomization on this machine")
	}
	name := r.Text
	if _, file, hasKey := strings.Cut(name, "="); hasKey && r.use == asData {
		name = file
	}
	for _, folder := range folders {
		g.uses[g.resolve(folder, name)] |= r.use
	}
	return nil
}

func (g *guard) followInline(r reference) error {
	documents, err := g.parse("its text", []byte(r.Text))
	if err == nil {
		err = g.followPlugins(documents)
	}
	if err != nil {
		return &document.Error{At: r.Position(), Err: err}
	}
	return nil
}

// followPlugins follows the configurations of built-in plugins. Their paths start at whichever kustomization lists them.
func (g *guard) followPlugins(documents []*document.Node) error {
	for _, d := range documents {
		for _, n := range append([]*document.Node{d}, d.Get("items").Elements()...) {
			if n.GetText("apiVersion") != "builtin" {
				continue
			}
			if err := g.follow(n, slices.Collect(maps.Keys(g.folders))); err != nil {
				return err
			}
		}
	}
	return nil
}

// resolve returns the path by which kustomize will ask for a file, or "" if there is no such file.
func (g *guard) resolve(folder, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(folder, name)
	}
	dir, file, err := g.CleanedAbs(name)
	if err != nil {
		return ""
	}
	return dir.Join(file)
}
