package plan

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// Churn is a kind of change that comes with nearly every new version, and tells a reviewer nothing.
type Churn string

// The kinds, as JSON spells them.
const (
	VersionLabel   Churn = "version-label"
	Checksum       Churn = "checksum"
	CRDDescription Churn = "crd-description"
)

// Folded counts the churn that a preview no longer shows.
type Folded struct {
	Fields map[Churn]int
	// Objects is how many objects those fields are in.
	Objects int
}

// WithoutChurn returns the preview as people read it. An object that has nothing but churn is left out.
func (p Preview) WithoutChurn() (Preview, Folded) {
	folded := Folded{Fields: map[Churn]int{}}
	p.Resources = folded.takeFrom(p.Resources)
	p.HookChanges = folded.takeFrom(p.HookChanges)
	return p, folded
}

func (f *Folded) takeFrom(resources []Resource) (left []Resource) {
	for _, whole := range resources {
		r, churn := whole.withoutChurn()
		for kind, n := range churn {
			f.Fields[kind] += n
		}
		if len(churn) > 0 {
			f.Objects++
		}
		onlyChurn := len(whole.Fields) > 0 && len(r.Fields) == 0
		if !onlyChurn || r.Reason != "" {
			left = append(left, r)
		}
	}
	return left
}

// withoutChurn also takes the descriptions out of a new CRD, and out of a part of a schema that comes or goes.
func (r Resource) withoutChurn() (Resource, map[Churn]int) {
	churn := map[Churn]int{}
	undescribed := func(keys []string, part *document.Node) *document.Node {
		part, n := withoutDescriptions(keys, part)
		if n > 0 {
			churn[CRDDescription] += n
		}
		return part
	}
	isCRD := r.ID().GroupKind == object.CRD
	if isCRD && r.Refused == "" {
		r.Object = undescribed(nil, r.Object)
	}
	var fields []Field
	for _, field := range r.Fields {
		if field.Churn != "" {
			churn[field.Churn]++
			continue
		}
		if isCRD && r.mayFold(field) {
			field.From, field.To = undescribed(field.keys, field.From), undescribed(field.keys, field.To)
		}
		fields = append(fields, field)
	}
	r.Fields = fields
	return r, churn
}

// fieldChange is a change to one field, with its real values. A side that lacks the field has nil.
type fieldChange struct {
	kind     object.GroupKind
	path     diff.Path
	from, to *document.Node
}

// keys returns the path without its steps into lists.
func (c fieldChange) keys() (keys []string) {
	for _, step := range c.path {
		if !step.IsItem {
			keys = append(keys, step.Key)
		}
	}
	return keys
}

// churn returns "" for a change that may matter. old and next are the packages on either side of it.
func (c fieldChange) churn(old, next release.Package) Churn {
	keys := c.keys()
	if c.kind == object.CRD && c.onlyDescriptions() {
		return CRDDescription
	}
	bothTexts := c.from.Is(document.String) && c.to.Is(document.String)
	if !bothTexts || !isMetadataEntry(keys) {
		return ""
	}
	section, key := keys[len(keys)-2], keys[len(keys)-1]
	switch {
	case section == "annotations" && c.isChecksum(key):
		return Checksum
	case c.isVersion(key, old, next):
		return VersionLabel
	}
	return ""
}

func (c fieldChange) onlyDescriptions() bool {
	from, before := withoutDescriptions(c.keys(), c.from)
	to, after := withoutDescriptions(c.keys(), c.to)
	return before+after > 0 && document.Equal(from, to)
}

// isMetadataEntry reports whether the keys lead to a label or an annotation of an object, or of a template in it.
// A selector's labels are not among them, and nor are those of volumeClaimTemplates, which cannot change.
func isMetadataEntry(keys []string) bool {
	if len(keys) < 3 || slices.Contains(keys, "volumeClaimTemplates") {
		return false
	}
	holder, section := keys[len(keys)-3], keys[len(keys)-2]
	inMetadata := holder == "metadata" || holder == "podMetadata"
	return inMetadata && slices.Contains([]string{"labels", "annotations"}, section)
}

var (
	checksumKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)checksum|hash|sha(1|256|512)`) })
	hexDigest   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{8,}$`) })
	// chartLabel matches NAME-VERSION, and captures the name.
	chartLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+?)-v?\d+\.\d+`) })
)

// isChecksum goes by the values too, since a key such as upstream-hash-by is a setting.
func (c fieldChange) isChecksum(key string) bool {
	if strings.HasPrefix(key, "checksum/") {
		return true
	}
	bothDigests := hexDigest().MatchString(c.from.Text) && hexDigest().MatchString(c.to.Text)
	return bothDigests && checksumKey().MatchString(key)
}

// isVersion reports whether a label or an annotation only repeats a version.
func (c fieldChange) isVersion(key string, old, next release.Package) bool {
	lower := strings.ToLower(key)
	switch {
	case key == "app.kubernetes.io/version":
		return true
	case key == "helm.sh/chart", key == "chart":
		before, after := chartLabel().FindStringSubmatch(c.from.Text), chartLabel().FindStringSubmatch(c.to.Text)
		if before == nil || after == nil {
			return false
		}
		return before[1] == after[1]
	case c.kind == object.CRD && strings.HasSuffix(key, "version"): // It is that of the generator, the operator or the bundle.
		return true
	case strings.Contains(lower, "version"), strings.Contains(lower, "chart"):
		// A label such as version: v1 may steer traffic. So any other key must follow the package's own version.
		return c.follows(old.Version, next.Version) || c.follows(old.AppVersion, next.AppVersion)
	}
	return false
}

// follows reports whether the change is just that from one version to another.
func (c fieldChange) follows(old, next string) bool {
	if old == "" || old == next {
		return false
	}
	return strings.Replace(c.from.Text, old, next, 1) == c.to.Text
}
