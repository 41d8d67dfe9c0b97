package release

// Bundle is the chart or package that a revision was rendered from, so that it can be rendered again.
// It is a blob of its own, which only a check of an upgrade reads. A revision is whole without it.
type Bundle struct {
	Used Used `json:"used,omitzero"`
	// Archive has the files, as a gzipped tar file.
	Archive []byte `json:"archive"`
}

// Used names the optional parts of a hull package that a render has read. A bundle holds no others,
// since a package's folder may have anything in it, such as the passwords of another environment.
type Used struct {
	Profile     string `json:"profile,omitzero"`
	Environment string `json:"environment,omitzero"`
	// Files are the paths that templates have read.
	Files []string `json:"files,omitempty"`
	// RemoteLayers are those that were switched on, by their keys in the values.
	RemoteLayers []string `json:"remoteLayers,omitempty"`
}

// BundleRef is what the head says of a revision's bundle. It is zero for a revision that was never meant to have one.
type BundleRef struct {
	// Blob may be that of other revisions too.
	Blob Blob `json:"blob,omitzero"`
	// Digest is a hash of the files, which does not depend on how they are compressed.
	Digest string `json:"digest,omitzero"`
	// Omitted says why there is no blob.
	Omitted string `json:"omitted,omitzero"`
}

// The usual reasons why a revision has no bundle.
const (
	OmittedForQuota = "a ResourceQuota limits the namespace's Secrets"
	OmittedForSize  = "it is too large for a record"
)

// DropBundles gives up the bundle of each revision, to make room under a quota.
func (r *Release) DropBundles() {
	for i := range r.Revisions {
		if ref := &r.Revisions[i].Bundle; ref.Blob.ID != "" {
			ref.Blob, ref.Omitted = Blob{}, OmittedForQuota
		}
	}
}

// BundleWith returns the blob of the newest bundle that has a digest, or the zero Blob.
func (r *Release) BundleWith(digest string) Blob {
	revision := r.last(func(rev Revision) bool { return rev.Bundle.Digest == digest && rev.Bundle.Blob.ID != "" })
	if revision == nil {
		return Blob{}
	}
	return revision.Bundle.Blob
}
