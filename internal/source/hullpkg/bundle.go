package hullpkg

import (
	"errors"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/hullpkg/pack"
)

// Bundle returns the package's files with its layers, and of its optional parts only the used ones.
func (s Source) Bundle(used release.Used) (source.Bundle, error) {
	files, err := s.Pack.Bundle(used)
	return source.Bundle{Used: used, Files: files}, err
}

// Reopen is Load for the files of a bundle.
func Reopen(at fetch.Location, used release.Used) (source.Source, error) {
	p, err := pack.Load(at)
	if err != nil {
		return nil, err
	}
	return Source{Pack: p, from: at.From, stored: &used}, nil
}

// checkStored refuses a profile or an environment that a bundle has left out, which would otherwise be called unknown.
func (s Source) checkStored(in source.Input) error {
	if s.stored == nil || in.Profile+in.Environment == "" {
		return nil
	}
	if in.Profile != s.stored.Profile || in.Environment != s.stored.Environment {
		return errors.New("its record holds only the profile and the environment that it was deployed with")
	}
	return nil
}
