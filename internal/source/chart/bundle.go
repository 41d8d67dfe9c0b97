package chart

import (
	"strings"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// Bundle returns the chart's files, with its subcharts. Helm does not tell which files a template reads, so only strays are left out.
func (c *Chart) Bundle(release.Used) (source.Bundle, error) {
	files := map[string][]byte{}
	for _, file := range c.files {
		if !isStray(c.metadata.Name, file.Name) {
			files[file.Name] = file.Data
		}
	}
	return source.Bundle{Files: files}, nil
}

// isStray reports whether a file only lies around in a working copy: a hidden one at the top of
// a chart or subchart, such as .env or what is in .git, or an archive that was made of the chart.
func isStray(chart, file string) bool {
	return strings.HasPrefix(inOwnChart(file), ".") || isOwnArchive(chart, file)
}
