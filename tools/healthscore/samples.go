package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/ready"
)

// sample is one test case of Argo CD's, and what hull says of it.
type sample struct {
	file string
	// kind is the folder of its test, such as cert-manager.io/Certificate.
	kind string
	// verdict is Argo CD's.
	verdict string
	health  ready.Health
}

// shippedProjects matches the kinds of the projects that hull ships rules for, including those kinds that have no rule.
var shippedProjects = regexp.MustCompile(`^(cert-manager\.io|certmanager\.k8s\.io|gateway\.networking\.k8s\.io|monitoring\.coreos\.com|` +
	`external-secrets\.io|bitnami\.com|postgresql\.cnpg\.io|acid\.zalan\.do|kafka\.strimzi\.io|.*\.k8s\.elastic\.co|rabbitmq\.com|` +
	`keda\.sh|snapshot\.storage\.k8s\.io|.*\.rook\.io|.*\.fluxcd\.io)/|^argoproj\.io/(Rollout|AnalysisRun|Experiment)$`)

func (s sample) isOfShippedProject() bool { return shippedProjects.MatchString(s.kind) }

// counts is false for Suspended, Unknown and Missing, which say neither that an object works nor that it does not.
func (s sample) counts() bool {
	switch s.verdict {
	case "Healthy", "Progressing", "Degraded":
		return true
	}
	return false
}

// disagrees is true also where hull gives no verdict.
func (s sample) disagrees() bool {
	switch {
	case !s.counts():
		return false
	case s.verdict == "Healthy":
		return s.health.State != ready.Ready
	}
	return s.health.State != ready.Progressing && s.health.State != ready.Failed
}

// readSamples returns the cases of each health_test.yaml in a checkout.
func readSamples(checkout string) (samples []sample, err error) {
	root := filepath.Join(checkout, "resource_customizations")
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "health_test.yaml" {
			return err
		}
		found, err := readTest(root, path)
		samples = append(samples, found...)
		return err
	})
	if err == nil && len(samples) == 0 {
		return nil, fmt.Errorf("%s has no health samples", root)
	}
	return samples, err
}

func readTest(root, path string) (samples []sample, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	documents, err := document.ParseYAML(path, data, document.Options{Duplicate: func(error) {}})
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(path)
	kind, err := filepath.Rel(root, dir)
	for _, d := range documents {
		for _, test := range d.Get("tests").Elements() {
			input := cmp.Or(test.GetText("inputPath"), test.GetText("inputpath")) // Both spellings occur.
			samples = append(samples, sample{
				file: filepath.Join(dir, input), kind: filepath.ToSlash(kind), verdict: test.GetText("healthStatus", "status"),
			})
		}
	}
	return samples, err
}
