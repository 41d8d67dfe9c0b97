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

// compareVersions puts what is no version first.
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
	wanted, errWanted := semver.NewConstraint(cmp.Or(constraint, "*"))
	parsed, err := semver.NewVersion(version)
	return version == constraint || errWanted == nil && err == nil && wanted.Check(parsed)
}

// highest returns the version that is spelt as the constraint is or, failing that, the highest that meets it.
func highest(versions []string, constraint string) (string, error) {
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
