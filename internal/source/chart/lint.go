package chart

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing/fstest"

	"helm.sh/helm/v4/pkg/chart/common"
	helmlint "helm.sh/helm/v4/pkg/chart/v2/lint"
	"helm.sh/helm/v4/pkg/chart/v2/lint/support"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
)

// Lint runs Helm's own rules. They can only read a directory, so the chart is copied to a temporary one.
func (c *Chart) Lint(ctx context.Context, in source.Input) ([]source.LintFinding, error) {
	// Helm's rules render with no limits, so a render under hull's limits comes first.
	// Its error is matched by text, since that is all that Helm keeps of a template function's error.
	_, _, err := c.run(ctx, in)
	if err != nil && strings.Contains(err.Error(), "than the limit of") {
		return nil, err
	}
	given, err := mergeOverrides(in.Overrides)
	if err != nil {
		return nil, err
	}
	secrets, _ := document.FromNative(given)
	version, err := common.ParseKubeVersion(cmp.Or(in.Capabilities.KubeVersion, source.DefaultKubeVersion))
	if err != nil {
		return nil, fmt.Errorf("read the Kubernetes version: %w", err)
	}
	dir, err := os.MkdirTemp("", "hull-lint-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // The system clears what is left.
	if err := os.CopyFS(dir, c.asFiles()); err != nil {
		return nil, err
	}

	severities := map[int]string{support.InfoSev: "info", support.WarningSev: "warning", support.ErrorSev: "error"}
	var findings []source.LintFinding
	found := helmlint.RunAll(dir, given, in.Namespace, helmlint.WithKubeVersion(version), helmlint.WithSkipSchemaValidation(in.SkipSchema))
	for _, m := range found.Messages {
		findings = append(findings, source.LintFinding{
			Severity: cmp.Or(severities[m.Severity], "info"), File: path.Join(c.name, strings.TrimPrefix(m.Path, dir)),
			Message: strings.TrimSpace(strings.ReplaceAll(withoutValues(m.Err, secrets).Error(), dir, c.name)),
		})
	}
	return findings, nil
}

func (c *Chart) asFiles() fs.FS {
	files := fstest.MapFS{}
	for _, dir := range c.dirs {
		files[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o755}
	}
	for _, file := range c.files {
		files[file.Name] = &fstest.MapFile{Data: file.Data, Mode: 0o644}
	}
	return files
}
