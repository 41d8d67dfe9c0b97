package standin

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/parallel"
	"hull.dev/hull/internal/values/sops"
)

// reads records the encrypted files and the lookups that the renders of one input have used.
type reads struct {
	mu             sync.Mutex
	files          map[release.EncryptedFile]bool
	texts          []string
	askedForSecret bool
	found          parallel.Memo[object.Ref, *document.Node]
	// held says that the source had secrets before it was rendered.
	held bool
}

func (r *reads) hasSecrets() bool { return r.held || len(r.files) > 0 }

// watch returns in with a Decrypt and a Lookup that record their use.
// Lookups are cached too, so that every render gets the same answers from the cluster.
func (r *reads) watch(in source.Input) source.Input {
	decrypt, lookup := in.Decrypter(), in.Lookup
	r.files = map[release.EncryptedFile]bool{}
	in.Decrypt = func(ctx context.Context, f *sops.File) (sops.Plain, error) {
		plain, err := decrypt(ctx, f)
		r.mu.Lock()
		defer r.mu.Unlock()
		if file := FileOf(f); !r.files[file] {
			r.files[file] = true
			r.texts = append(r.texts, plain.Secrets...)
		}
		return plain, err
	}
	if lookup == nil {
		return in
	}
	in.Lookup = func(apiVersion, kind, namespace, name string) (*document.Node, error) {
		ref := object.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
		r.mu.Lock()
		r.askedForSecret = r.askedForSecret || isSecret(ref)
		r.mu.Unlock()
		return r.found.Get(ref, func() (*document.Node, error) { return lookup(apiVersion, kind, namespace, name) })
	}
	return in
}

func (r *reads) sortedFiles() (files []release.EncryptedFile) {
	for file := range r.files {
		files = append(files, file)
	}
	slices.SortFunc(files, func(a, b release.EncryptedFile) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Digest, b.Digest))
	})
	return files
}

// FileOf returns what a record keeps of an encrypted file.
func FileOf(f *sops.File) release.EncryptedFile {
	return release.EncryptedFile{Name: f.Address, Digest: f.Digest(), Opaque: f.Opaque || f.Nameless}
}
