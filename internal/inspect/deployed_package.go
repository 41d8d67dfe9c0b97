package inspect

import (
	"context"
	"errors"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// DeployedPackage is the chart or package that a revision was rendered from.
type DeployedPackage struct {
	// Source is nil if Same is set.
	Source source.Source
	// Same says that it has the very files of the package that is to replace it.
	Same bool
	// Missing names the subcharts that the record lacks, by their keys in the values. Source has
	// the next version's in their place, or none, only so that its own templates render.
	Missing []string
}

// DeployedPackage opens the package of a record again. next is the package that is to replace it.
// An error says, in words that follow "since", why it cannot be had.
func (s *Session) DeployedPackage(context.Context, *release.Record, source.Source) (DeployedPackage, error) {
	return DeployedPackage{}, errors.New("its record does not hold it")
}
