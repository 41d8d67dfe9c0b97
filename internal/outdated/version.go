package outdated

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"hull.dev/hull/internal/source/fetch/registry"
)

// newest returns the highest version above current, or else current. A pre-release counts only if current is one.
func newest(current string, versions []string) (string, error) {
	best, err := semver.NewVersion(current)
	if err != nil {
		return "", &noSourceError{fmt.Sprintf("its version %q is not SemVer, so hull cannot tell which are newer", current)}
	}
	takesPrereleases := best.Prerelease() != ""
	anyCounts := false
	for _, text := range versions {
		version, err := semver.NewVersion(text)
		if err != nil {
			continue
		}
		anyCounts = true
		counts := takesPrereleases || version.Prerelease() == ""
		if counts && version.GreaterThan(best) {
			best = version
		}
	}
	if !anyCounts {
		return "", &noSourceError{"none of the versions at its source is SemVer, so hull cannot tell which are newer"}
	}
	return best.Original(), nil
}

// spelling returns a version as a source spells it, or "" if the source lacks it. The two may differ by
// a leading v, or by the build metadata that Flux adds to a chart's version.
func spelling(version string, versions []string) string {
	if slices.Contains(versions, version) {
		return version
	}
	wanted, err := semver.NewVersion(version)
	if err != nil {
		return ""
	}
	for _, text := range versions {
		if listed, err := semver.NewVersion(text); err == nil && listed.Equal(wanted) {
			return text
		}
	}
	return ""
}

// Pin is what a helmfile says of a release's version.
type Pin struct {
	// Version is a version, a constraint, a tag such as stable, or empty for the newest.
	Version string
	// Prereleases lets that newest be a pre-release.
	Prereleases bool
	// Deployed is the version in the cluster, if there is one.
	Deployed string
}

// IsExact reports whether the pin is one version, and no range.
func (p Pin) IsExact() bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(p.Version, "v"))
	return err == nil
}

// Current returns the version that is pinned. For a range it is the deployed one, if that
// is in the range, and otherwise the one that an apply would take.
func (p Pin) Current(versions []string) (string, error) {
	if p.IsExact() || slices.Contains(versions, p.Version) {
		return p.Version, nil
	}
	constraint := p.Version
	if p.Prereleases {
		constraint = cmp.Or(constraint, registry.AnyVersion)
	}
	_, err := semver.NewConstraint(cmp.Or(constraint, "*"))
	isTag := err != nil
	deployedFits := isTag || registry.Meets(p.Deployed, constraint)
	switch {
	case p.Deployed != "" && deployedFits:
		return p.Deployed, nil
	case isTag:
		return "", &noSourceError{fmt.Sprintf("it is not deployed, and %s names no version", p.Version)}
	}
	return registry.Highest(versions, constraint)
}
