package helm

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// Chart is a revision's chart as Helm records it, which is after it has processed the dependencies:
// https://github.com/helm/helm/blob/v4.3.2/pkg/chart/v2/util/dependencies.go
//
// So it has no subcharts. Its metadata lists only those that were enabled, each under its alias,
// and its values include their defaults.
type Chart struct {
	// JSON is in the form of Helm's own type for a chart.
	JSON jsontext.Value `json:"chart"`
	// Given is the JSON of the user's values, which decided what was enabled.
	Given jsontext.Value `json:"config"`
}

// Chart reads the chart of one revision, also from a record that is hidden from Helm.
// It is a request of its own, so that a release that is only compared keeps no templates in memory.
func (s Store) Chart(ctx context.Context, owner object.Owner, revision int) (Chart, error) {
	selector := fmt.Sprintf("owner in (%s,%s),name=%s,version=%d", visible, hidden, owner.Name, revision)
	holders, err := listHolders(ctx, kube.Query{Namespace: owner.Namespace, Labels: selector}, s.Client.List)
	if err != nil {
		return Chart{}, err
	}
	if len(holders) == 0 {
		return Chart{}, fmt.Errorf("the record that Helm made of revision %d is gone", revision)
	}
	chart, err := chartIn(holders[0])
	if err != nil {
		return Chart{}, fmt.Errorf("%s cannot be read: %w", holders[0].Ref(), err)
	}
	return chart, nil
}

func chartIn(holder object.Object) (chart Chart, err error) {
	data, err := payloadOf(holder)
	if err != nil {
		return Chart{}, err
	}
	if err := release.Unmarshal(data, &chart); err != nil {
		return Chart{}, err
	}
	var members struct {
		Templates jsontext.Value `json:"templates"`
	}
	if err := release.Unmarshal(chart.JSON, &members); err != nil {
		return Chart{}, err
	}
	// Helm writes this member even for a chart that has no templates. Export does not.
	if members.Templates == nil {
		return Chart{}, errors.New("hull adopt --undo wrote it, without the chart's templates")
	}
	return chart, nil
}
