package expr

import (
	"errors"

	"github.com/Masterminds/semver/v3"

	"hull.dev/hull/internal/data/document"
)

func versionFunctions() []function {
	return []function{
		{names: "semver", takes: "text", run: normalVersion},
		{names: "semverCompare", takes: "text text", run: checked(isVersion,
			explained(viaSprig("semverCompare"), "the constraint is not valid"))},
	}
}

func normalVersion(c call) (*document.Node, error) {
	version, err := semver.NewVersion(c.text(0))
	if err != nil {
		return nil, errors.New("the subject is not a semantic version")
	}
	return document.NewString(version.String()), nil
}

func isVersion(c call) error {
	_, err := normalVersion(c)
	return err
}
