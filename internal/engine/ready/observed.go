package ready

import (
	"context"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

// Observed returns a workload once its controller has seen its spec, or as it is after a few seconds.
func Observed(ctx context.Context, client *kube.Client, o object.Object) (object.Object, error) {
	const patience = 10 * time.Second
	start := time.Now()
	for o.Exists() && !o.Observed() {
		if time.Since(start) >= patience {
			break
		}
		err := kube.Sleep(ctx, 100*time.Millisecond)
		if err != nil {
			return o, err
		}
		o, err = client.Get(ctx, o.Ref())
		if err != nil {
			return o, err
		}
	}
	return o, nil
}
