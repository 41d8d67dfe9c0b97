package effect

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/values/sops"
)

// errStandIns says why a value that seems to have done nothing may have done something: a secret may switch it on.
var errStandIns = errors.New("hull had only stand-ins for some encrypted values")

// sharedSecrets lets the old version see the encrypted files of the new one, as it sees the other values of this run.
// Its own copies are never decrypted, since whoever could write the record may have put them there.
type sharedSecrets struct {
	plain sync.Map
	// decrypted says that the new version has read such a file, and stoodIn that the old one has got stand-ins.
	decrypted, stoodIn atomic.Bool
}

// forNew returns a decrypter that remembers each file's text.
func (s *sharedSecrets) forNew(decrypt sops.Decrypter) sops.Decrypter {
	return func(ctx context.Context, f *sops.File) (sops.Plain, error) {
		plain, err := decrypt(ctx, f)
		if err == nil {
			s.plain.Store(f.Address, plain)
			s.decrypted.Store(true)
		}
		return plain, err
	}
}

// forOld is the old version's decrypter. A file that the new version lacks gets stand-ins.
func (s *sharedSecrets) forOld(ctx context.Context, f *sops.File) (sops.Plain, error) {
	if plain, found := s.plain.Load(f.Address); found {
		return plain.(sops.Plain), nil
	}
	s.stoodIn.Store(true)
	return sops.StandingIn(mask.Keyless)(ctx, f)
}
