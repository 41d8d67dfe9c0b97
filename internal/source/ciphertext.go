package source

import (
	"fmt"
	"slices"

	"hull.dev/hull/internal/values/sops"
)

// CheckCiphertext refuses a render that still holds values encrypted by SOPS. Each reader of files checks for
// those too, but ciphertext can also arrive through a flag, a subchart's archive, or a file that a template reads.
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
