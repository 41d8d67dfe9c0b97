package source

import (
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

// Each copy of a JSON patch can double an object, in a kustomization as in --patch. The library has only this global limit.
func init() { jsonpatch.AccumulatedCopySizeLimit = 1 << 20 }

// The limits keep one package, of whatever kind, from taking a controller's memory or time.
const (
	// MaxRange is how many items until, untilStep and seq may give.
	MaxRange = 65_536
	// MaxIterations is how many times all loops together may go round.
	MaxIterations = 500_000
	// MaxOutput bounds the bytes of all that is built, whether it is kept or
	// not. A value counts each time it is used.
	MaxOutput = 64 << 20
	// MaxDuration ends a render that is slow without being large, such as a loop around bcrypt.
	MaxDuration = time.Minute
)
