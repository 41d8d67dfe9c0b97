// Package chart renders Helm charts with Helm's own SDK, so that they come out
// as Helm makes them. It only
// renders: what it returns is applied like any other content.
package chart

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/values/sops"
)

// Manifest is the file that makes a directory a chart.
const Manifest = "Chart.yaml"

const maxFiles = 20_000

// Chart is a chart's files.
type Chart struct {
	// name is how its directory is spelt in messages.
	name     string
	from     release.Origin
	files    []archive.BufferedFile
	dirs     []string
	metadata *helmchart.Metadata
}

// Load reads a chart through its location's file system, and no other.
func Load(at fetch.Location) (source.Source, error) {
	slog.SetLogLoggerLevel(slog.LevelError + 1) // Helm logs values that may be secret.
	c := &Chart{name: at.Name, from: at.From}
	children.warm()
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

// ignoreRules is empty for an archive, which Helm takes with every file that it holds.
func ignoreRules(at fetch.Location) (*ignore.Rules, error) {
	rules := ignore.Empty()
	if at.Packed {
		return rules, nil
	}
	if text, err := fs.ReadFile(at.FS, path.Join(at.Dir, ignore.HelmIgnore)); err == nil {
		if rules, err = ignore.Parse(bytes.NewReader(text)); err != nil {
			return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
		}
	}
	rules.AddDefaults()
	return rules, nil
}

// read walks as Helm does: through links, and past what .helmignore names.
func (c *Chart) read(at fetch.Location) error {
	rules, err := ignoreRules(at)
	if err != nil {
		return err
	}
	fsys, dir := at.FS, at.Dir
	bytesLeft := archive.MaxDecompressedChartSize
	seen := 0
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		entries, err := fs.ReadDir(fsys, path.Join(dir, queue[0]))
		if err != nil {
			return err
		}
		if seen += len(entries); seen > maxFiles {
			return fmt.Errorf("it holds more than the limit of %d files", maxFiles)
		}
		for _, entry := range entries {
			name := path.Join(queue[0], entry.Name())
			info, err := fs.Stat(fsys, path.Join(dir, name))
			switch {
			case err != nil:
				return err
			// A mounted ConfigMap holds each file a second time, under ..data.
			case rules.Ignore(name, info), strings.HasPrefix(entry.Name(), ".."):
			case info.IsDir():
				queue = append(queue, name)
				c.dirs = append(c.dirs, name)
			case !info.Mode().IsRegular():
				return fmt.Errorf("%s is not a regular file", name)
			case info.Size() > bytesLeft:
				return fmt.Errorf("it is larger than the limit of %d MiB", archive.MaxDecompressedChartSize>>20)
			default:
				bytesLeft -= info.Size()
				if err := c.add(fsys, dir, name, info.Size()); err != nil {
					return err
				}
			}
		}
	}
	// The order of templates and crds/ follows from that of a depth-first walk.
	slices.SortFunc(c.files, func(a, b archive.BufferedFile) int {
		return slices.Compare(strings.Split(a.Name, "/"), strings.Split(b.Name, "/"))
	})
	return nil
}

func (c *Chart) add(fsys fs.FS, dir, name string, size int64) error {
	file, err := fsys.Open(path.Join(dir, name))
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, size))
	if err == nil && isSource(name) { // Line ends stay, since a checksum of a template must be the one that Helm gets.
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err == nil && isSource(name) && path.Base(name) == "values.schema.json" { // Helm's validator has no limits.
		_, err = document.ParseJSON(name, data, document.Options{Duplicate: func(error) {}})
	}
	if err == nil && isSource(name) && path.Base(name) == "values.yaml" {
		err = sops.RefuseAsDefaults(name, data)
	}
	c.files = append(c.files, archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
	return err
}

// isSource tells the files that Helm parses from those that are data to the templates.
func isSource(name string) bool {
	for strings.HasPrefix(name, "charts/") && strings.Count(name, "/") > 1 {
		name = strings.SplitN(name, "/", 3)[2]
	}
	return slices.Contains([]string{Manifest, "values.yaml", "values.schema.json"}, name) || strings.HasPrefix(name, "templates/")
}

// load returns a copy of its own, since Helm changes a chart as it renders it.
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
	return release.Package{Name: c.metadata.Name, Version: c.metadata.Version, AppVersion: c.metadata.AppVersion, Chart: true, Source: c.from}
}

// ReleaseName is the chart's name as a DNS label.
func (c *Chart) ReleaseName() string {
	return strings.ToLower(strings.NewReplacer(".", "-", "_", "-").Replace(c.metadata.Name))
}

// Environment refuses any but "".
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
