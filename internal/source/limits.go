package source

import (
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

// Each copy operation of a JSON patch can double the size of an object, in a kustomization
// as in --patch. The library's only way to limit that is this global variable.
func init() { jsonpatch.AccumulatedCopySizeLimit = 1 << 20 }

// The limits keep one package, of whatever kind, from taking a controller's memory or time.
const (
	// MaxRange is how many items until, untilStep and seq may give.
	MaxRange = 65_536
	// MaxIterations is how many iterations all the loops of a render may have together.
	MaxIterations = 500_000
	// MaxOutput limits the bytes of everything that a render builds, even of
	// what it then throws away. A value counts each time it is used.
	MaxOutput = 64 << 20
	// MaxDuration ends a render that is slow without being large, such as a loop around bcrypt.
	MaxDuration = time.Minute
)
