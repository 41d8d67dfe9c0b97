package source

import (
	"fmt"
	"slices"

	"hull.dev/hull/internal/values/sops"
)

// CheckCiphertext is the last guard, for what no reader of files has seen: a flag, a subchart's archive, or a template's own reading.
func (r *Rendered) CheckCiphertext() error {
	objects := slices.Concat(r.Lists()...)
	for _, o := range objects {
		if err := sops.CheckObject(o); err != nil {
			return fmt.Errorf("%s: %w", o.ID(), err)
		}
	}
	if err := sops.CheckValues(r.Values, objects); err != nil {
		return fmt.Errorf("the values: %w", err)
	}
	return nil
}
