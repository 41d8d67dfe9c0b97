package chart

import (
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
)

// Artifact describes the chart's archive, with Chart.yaml as JSON.
func (c *Chart) Artifact() (registry.Artifact, error) {
	if _, _, err := c.prepare(release.Inputs{}); err != nil {
		return registry.Artifact{}, err
	}
	m := c.metadata
	metadata, err := jsonv1.Marshal(m)
	return registry.Artifact{Name: m.Name, Version: m.Version, File: m.Name + "-" + m.Version + ".tgz", ChartMetadata: metadata}, err
}

// Files returns the chart's files, without any archive of itself that an earlier run left among them.
func (c *Chart) Files() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, file := range c.files {
		if !isOwnArchive(c.metadata.Name, file.Name) {
			files[file.Name] = file.Data
		}
	}
	return files, nil
}

// Upstream returns where the chart's other versions are, or nil.
func (c *Chart) Upstream() fetch.Upstream { return c.upstream }

// IndexEntry returns all of Chart.yaml, which Helm expects in a repository's index.
func (c *Chart) IndexEntry() (*document.Node, error) {
	a, err := c.Artifact()
	if err != nil {
		return nil, err
	}
	return document.FromJSON(a.ChartMetadata)
}

// CRDs returns the files of crds/, with those of the subcharts.
func (c *Chart) CRDs() (texts []string, err error) {
	loaded, err := c.load()
	if err != nil {
		return nil, err
	}
	for _, crd := range loaded.CRDObjects() {
		texts = append(texts, strings.TrimSuffix(string(crd.File.Data), "\n"))
	}
	return texts, nil
}
