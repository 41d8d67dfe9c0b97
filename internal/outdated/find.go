package outdated

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/sys/parallel"
)

// search looks for the source of one release's package.
type search struct {
	catalog *Catalog
	// repositories are the user's own.
	repositories []registry.Repository
	pkg          release.Package
	// matches reports whether a package has the files that the record has. An error says why that cannot be told.
	matches func(source.Source) (bool, error)
	// note is for what the user should know of a source that is taken all the same.
	note func(text string)
}

// source returns the place that the record names or, failing that, the user's repository that has the record's very package.
func (s search) source(ctx context.Context) (Source, error) {
	address := s.pkg.Source.Address
	switch {
	case s.pkg.Manifests:
		return Source{}, &noSourceError{"plain manifests have no versions"}
	case registry.IsGit(address):
		return Source{}, errGit
	case registry.IsOCI(address):
		return SourceAt(address, "", s.pkg.Name), nil
	case !registry.IsRemote(address):
		return s.byContent(ctx)
	}
	home, homeErr := s.besideArchive(ctx, address)
	isDecided := home.Alias != "" || homeErr == nil
	if isDecided {
		return home, homeErr
	}
	// An index may list archives that lie on another host.
	found, err := s.byContent(ctx)
	if isNoSource(err) && !isNoSource(homeErr) {
		return Source{}, homeErr
	}
	return found, err
}

// besideArchive returns the repository that an archive lies in. A record has the archive's address, and not that of its index.
func (s search) besideArchive(ctx context.Context, archive string) (Source, error) {
	folder := folderOf(archive)
	places := []string{folder}
	if path.Base(folder) == "charts" { // ChartMuseum, and the servers that copy its layout, keep the archives one level down.
		places = append(places, folderOf(folder))
	}
	var own, others []Source
	for _, place := range places {
		i := slices.IndexFunc(s.repositories, func(r registry.Repository) bool {
			return strings.TrimSuffix(registry.Redacted(r.URL), "/") == place
		})
		if i >= 0 {
			own = append(own, s.in(s.repositories[i]))
		} else {
			others = append(others, SourceAt(place, "", s.pkg.Name))
		}
	}

	var failure error = &noSourceError{"no index lies beside its archive"}
	for _, candidate := range slices.Concat(own, others) {
		listed, err := s.catalog.list(ctx, candidate)
		switch {
		case slices.ContainsFunc(listed, func(one registry.Listed) bool { return folderOf(one.Archive) == folder }):
			return candidate, nil
		case err != nil && candidate.Alias != "":
			return candidate, err
		case err != nil && !errors.Is(err, registry.ErrNoIndex):
			failure = err
		}
	}
	return Source{}, failure
}

// folderOf is path.Dir for an address, whose two slashes that would halve.
func folderOf(address string) string { return address[:max(strings.LastIndex(address, "/"), 0)] }

func (s search) in(r registry.Repository) Source { return SourceAt(r.URL, r.Name, s.pkg.Name) }

// byContent tries each of the user's repositories, and takes only one whose package of that version matches the record.
func (s search) byContent(ctx context.Context) (Source, error) {
	errs := make([]error, len(s.repositories))
	_ = parallel.Each(s.repositories, func(i int, r registry.Repository) error {
		errs[i] = s.verify(ctx, s.in(r))
		return nil
	})

	var matching []Source
	var differing, unanswered []string
	for i, err := range errs {
		switch {
		case err == nil:
			matching = append(matching, s.in(s.repositories[i]))
		case isUnanswered(err):
			unanswered = append(unanswered, err.Error())
		case !errors.Is(err, errNoSuchVersion):
			differing = append(differing, err.Error())
		}
	}
	switch {
	case len(matching) > 0:
		return s.oneOf(ctx, matching)
	case len(unanswered) > 0:
		return Source{}, fmt.Errorf("no repository that answered has its %s, and %s", s.title(), strings.Join(unanswered, "; "))
	case len(differing) > 0:
		return Source{}, &noSourceError{strings.Join(differing, "; ")}
	}
	return Source{}, &noSourceError{"its record names no repository, and none of yours has " + s.title()}
}

func (s search) title() string { return s.pkg.Name + " " + s.pkg.Version }

var (
	errNoSuchVersion = errors.New("it no longer has that version")
	errDiffers       = errors.New("has other files than the release's record")
)

// verify returns nil if a source's package of the deployed version is the one on record.
func (s search) verify(ctx context.Context, candidate Source) error {
	listed, err := s.catalog.list(ctx, candidate)
	if err != nil {
		return err
	}
	version := spelling(s.pkg.Version, versionsOf(listed))
	if version == "" {
		return errNoSuchVersion
	}
	same := false
	err = s.catalog.With(ctx, candidate, version, func(src source.Source) (err error) {
		same, err = s.matches(src)
		return err
	})
	switch {
	case isUnanswered(err):
		return err
	case err != nil:
		return fmt.Errorf("%s %s cannot be compared with the record: %w", candidate, version, err)
	case !same && version != s.pkg.Version:
		return fmt.Errorf("%s %s cannot be compared with the record, which has the version %s", candidate, version, s.pkg.Version)
	case !same:
		return fmt.Errorf("%s %s %w", candidate, version, errDiffers)
	}
	return nil
}

// named checks the source that the user has named. Where nothing can be compared, the user's word counts.
func (s search) named(ctx context.Context, text string) (Source, error) {
	named, err := s.catalog.Locate(text, s.pkg.Name)
	if err != nil {
		return Source{}, errors.New(err.Error()) // Even an address with no versions is a mistake here.
	}
	if _, err := s.catalog.Versions(ctx, named); err != nil {
		return named, err
	}
	err = s.verify(ctx, named)
	if isUnanswered(err) || errors.Is(err, errDiffers) {
		return named, err
	}
	if err != nil {
		s.note(fmt.Sprintf("hull cannot confirm that %s is the source of %s: %v", named, s.title(), err))
	}
	return named, nil
}

// oneOf chooses among sources that all have the deployed version. Anyone can copy that, and then publish anything
// as the next one. So it takes the first only if they agree on the newest version, file by file.
func (s search) oneOf(ctx context.Context, matching []Source) (Source, error) {
	if len(matching) == 1 {
		return matching[0], nil
	}
	offers := map[string]bool{}
	var said []string
	for _, candidate := range matching {
		version, digest, err := s.offer(ctx, candidate)
		if err != nil {
			return Source{}, err
		}
		offers[digest] = true
		said = append(said, fmt.Sprintf("%s %s", candidate, version))
	}
	if len(offers) > 1 {
		why := fmt.Sprintf("several repositories have its %s, and their newest versions differ (%s)", s.title(), strings.Join(said, ", "))
		return Source{}, &noSourceError{why}
	}
	return matching[0], nil
}

// offer returns a source's newest version and a digest of its files, which is empty if that is the deployed version.
func (s search) offer(ctx context.Context, candidate Source) (version, digest string, err error) {
	versions, err := s.catalog.Versions(ctx, candidate)
	if err != nil {
		return "", "", err
	}
	version, err = newest(s.pkg.Version, versions)
	if err != nil || version == s.pkg.Version {
		return version, "", err
	}
	fetched, err := s.catalog.fetch(ctx, candidate, version)
	if err != nil {
		return "", "", err
	}
	// Unlike the archive's own digest, that of its files stays the same when they are packed again.
	files, err := archive.Files(bytes.NewReader(fetched.Archive))
	return version, source.Bundle{Files: files}.Digest(), err
}
