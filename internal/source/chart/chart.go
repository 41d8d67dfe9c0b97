// Package chart renders Helm charts with Helm's own SDK, so that they come out as Helm
// makes them. It only renders: what it returns is applied like any other content.
//
// Two things set a chart apart from hull's own packages. Its templates can take any amount
// of time and memory, so they run as a job in a child process (see [RenderInChildren]).
// And its random values cannot be replayed from a record, so [Chart.RenderLike] renders
// it several times to tell those from real changes.
package chart

import (
	"fmt"
	"io"
	"log"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/sys/parallel"
)

// Manifest is the file that makes a directory a chart.
const Manifest = "Chart.yaml"

// Chart is a chart's files.
type Chart struct {
	// name is how its directory is spelt in messages.
	name     string
	from     release.Origin
	upstream fetch.Upstream
	files    []archive.BufferedFile
	dirs     []string
	metadata *helmchart.Metadata
	// parsedCRDs has the documents of crds/, which are large, and the same in every render.
	// parsedOutput is set only for trials, and has those of each text that the templates have given.
	parsedCRDs, parsedOutput *parsedFiles
}

type parsedFiles = parallel.Memo[file, []helm.Document]

// Load reads a chart through its location's file system, and no other.
func Load(at fetch.Location) (source.Source, error) {
	runner.prestart()
	c, err := open(at)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func open(at fetch.Location) (*Chart, error) {
	silenceHelm()
	c := &Chart{name: at.Name, from: at.From, parsedCRDs: &parsedFiles{}, upstream: at.Upstream}
	if err := c.read(at); err != nil {
		return nil, fmt.Errorf("%s: %w", at.Name, err)
	}
	loaded, err := c.load()
	if err != nil {
		return nil, err
	}
	c.metadata = loaded.Metadata
	return c, nil
}

// silenceHelm turns Helm's log off, since it quotes values that may be secret. slog writes through that logger too.
func silenceHelm() { log.SetOutput(io.Discard) }

// load parses the files anew on each call, since Helm changes a chart as it renders it.
func (c *Chart) load() (*helmchart.Chart, error) {
	files := make([]*archive.BufferedFile, len(c.files))
	for i, file := range c.files {
		files[i] = &file
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.name, err)
	}
	return loaded, nil
}

// Package says which chart this is.
func (c *Chart) Package() release.Package {
	m := c.metadata
	return release.Package{Name: m.Name, Version: m.Version, AppVersion: m.AppVersion, Chart: true, Source: c.from}
}

// Bare returns the chart itself.
func (c *Chart) Bare() source.Source { return c }

// ReleaseName is the chart's name as a DNS label.
func (c *Chart) ReleaseName() string {
	return strings.ToLower(strings.NewReplacer(".", "-", "_", "-").Replace(c.metadata.Name))
}

// Environment refuses any name but "", since a chart has no environments.
func (c *Chart) Environment(name string) (source.Environment, error) {
	if name != "" {
		return source.Environment{}, lacks(c.metadata.Name, "environments")
	}
	return source.Environment{}, nil
}

func lacks(chart, what string) error {
	return fmt.Errorf("%s is a Helm chart, and has no %s; pass a file of values with -f", chart, what)
}

// CheckInstallable refuses a library chart, and a cluster outside the chart's kubeVersion.
func (c *Chart) CheckInstallable(kubeVersion string) error {
	if c.metadata.Type == "library" {
		return fmt.Errorf("%s is a library chart, and cannot be installed alone", c.metadata.Name)
	}
	version, err := common.ParseKubeVersion(kubeVersion)
	if err != nil {
		return fmt.Errorf("read the cluster's version %q: %w", kubeVersion, err)
	}
	if c.metadata.KubeVersion != "" && !chartutil.IsCompatibleRange(c.metadata.KubeVersion, version.String()) {
		return fmt.Errorf("%s needs Kubernetes %s (its kubeVersion), and the cluster runs %s", c.metadata.Name,
			c.metadata.KubeVersion, kubeVersion)
	}
	return nil
}
