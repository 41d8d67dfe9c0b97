package registry

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// AnyVersion is the constraint that pre-releases meet too.
const AnyVersion = ">=0.0.0-0"

// compareVersions orders by SemVer. A text that is not a version sorts before all that are.
func compareVersions(a, b string) int {
	x, errX := semver.NewVersion(a)
	y, errY := semver.NewVersion(b)
	switch {
	case errX == nil && errY == nil:
		return x.Compare(y)
	case errX == nil:
		return 1
	case errY == nil:
		return -1
	}
	return 0
}

// Meets reports whether a version meets a constraint. The empty one is met by any but a pre-release.
func Meets(version, constraint string) bool {
	if version == constraint {
		return true
	}
	wanted, err := semver.NewConstraint(cmp.Or(constraint, "*"))
	if err != nil {
		return false
	}
	parsed, err := semver.NewVersion(version)
	return err == nil && wanted.Check(parsed)
}

// IsVersion is false for a tag such as 4815162 or 2026.12, which a looser reading would take for a very high version.
func IsVersion(tag string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(tag, "v"))
	return err == nil
}

// An OCI tag cannot hold a +, so Helm writes the + of a version as _.
// See https://github.com/helm/helm/blob/v4.3.2/pkg/registry/client.go#L50.
func versionToTag(version string) string { return strings.ReplaceAll(version, "+", "_") }
func tagToVersion(tag string) string     { return strings.ReplaceAll(tag, "_", "+") }

// versionsIn returns the versions that the tags of an OCI registry stand for, and leaves the other tags out.
func versionsIn(tags []string) []string {
	var versions []string
	for _, tag := range tags {
		if version := tagToVersion(tag); IsVersion(version) {
			versions = append(versions, version)
		}
	}
	return versions
}

// Highest returns the version that is spelt as the constraint is or, failing that, the highest that meets it.
func Highest(versions []string, constraint string) (string, error) {
	if slices.Contains(versions, constraint) {
		return constraint, nil
	}
	if _, err := semver.NewConstraint(cmp.Or(constraint, "*")); err != nil {
		return "", fmt.Errorf("%q is neither one of its versions nor a SemVer constraint", constraint)
	}
	versions = slices.SortedFunc(slices.Values(versions), func(a, b string) int { return compareVersions(b, a) })
	if i := slices.IndexFunc(versions, func(v string) bool { return Meets(v, constraint) }); i >= 0 {
		return versions[i], nil
	}
	if len(versions) == 0 {
		return "", &RefusedError{errors.New("there is no such package, or it has no version")}
	}
	const shown = 5
	newest := strings.Join(versions[:min(len(versions), shown)], ", ")
	return "", &RefusedError{fmt.Errorf("no version meets %q; the newest are: %s", cmp.Or(constraint, "*"), newest)}
}
