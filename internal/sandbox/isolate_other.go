//go:build !linux

package sandbox

import (
	"context"
	"errors"
)

func runIsolated(context.Context) error { return errors.ErrUnsupported }
