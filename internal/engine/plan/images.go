package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
)

// Image is a container image that changes. From is empty for one that is new, and To for a container that goes.
// Secrets in them are masked.
type Image struct {
	Object object.Ref `json:"object"`
	From   string     `json:"from,omitempty"`
	To     string     `json:"to,omitempty"`
}

// Moves reports whether more changes than the tag or the digest.
func (i Image) Moves() bool {
	isReplaced := i.From != "" && i.To != ""
	return isReplaced && repositoryOf(i.From) != repositoryOf(i.To)
}

// ImagesBetween returns the images that change from one render to another.
func ImagesBetween(old, next []object.Object, m *mask.Masker) []Image {
	var changes imageChanges
	stays := object.Index(next)
	for _, o := range old {
		changes.before = append(changes.before, imagesIn(o, m, !stays[o.ID()].Exists())...)
	}
	for _, o := range next {
		changes.after = append(changes.after, imagesIn(o, m, false)...)
	}
	return changes.list()
}

// ImageSet is the images of a release's objects, without the objects.
type ImageSet []imageUse

// ImageSetOf leaves out the objects' namespaces, so that the sets of two places can be compared.
func ImageSetOf(objects []object.Object, m *mask.Masker) (set ImageSet) {
	for _, o := range objects {
		for _, use := range imagesIn(o, m, false) {
			use.object.Namespace = ""
			set = append(set, use)
		}
	}
	return set
}

// ChangedImages returns the images that differ between two sets.
func ChangedImages(from, to ImageSet) []Image { return imageChanges{from, to}.list() }

// imageUse is one field that names an image.
type imageUse struct {
	object object.Ref
	// place tells the fields of an object apart.
	place       string
	real, shown string
	// deleted says that the whole object goes.
	deleted bool
}

// imageChanges collects the images on either side of a plan's changes.
type imageChanges struct {
	before, after []imageUse
}

// addField notes the images in a field that changes. shown is that field with its secrets masked.
func (c *imageChanges) addField(ref object.Ref, change fieldChange, shown Field) {
	if shown.Order {
		return
	}
	at := imagePlace{ref, shown.keys, change.path.Dotted()}
	c.before = append(c.before, at.images(change.from, shown.From)...)
	c.after = append(c.after, at.images(change.to, shown.To)...)
}

func (c *imageChanges) addCreated(ref object.Ref, whole, shown *document.Node) {
	c.after = append(c.after, imagePlace{object: ref}.images(whole, shown)...)
}

func (c *imageChanges) addDeleted(step *Step, m *mask.Masker) {
	c.before = append(c.before, imagesIn(cmp.Or(step.State, step.Running), m, true)...)
}

func imagesIn(o object.Object, m *mask.Masker, deleted bool) []imageUse {
	at := imagePlace{object: o.Ref()}
	// A masker does its costly learning on first use, so it is not asked about an object with no image.
	if len(at.images(o.Node, o.Node)) == 0 {
		return nil
	}
	shown, _ := m.Document(o.Node)
	uses := at.images(o.Node, shown)
	for i := range uses {
		uses[i].deleted = deleted
	}
	return uses
}

// list pairs each image with the one that it replaces. That is the one in the same field or, where a container
// or its object is renamed, the same image or another tag of it. What a deleted object ran is no change of image.
func (c imageChanges) list() []Image {
	replaced := make([]imageUse, len(c.after))
	gone := slices.Clone(c.before)
	for _, matches := range []func(old, next imageUse) bool{
		func(old, next imageUse) bool { return old.object == next.object && old.place == next.place },
		func(old, next imageUse) bool { return old.real == next.real },
		func(old, next imageUse) bool { return repositoryOf(old.real) == repositoryOf(next.real) },
	} {
		for i, next := range c.after {
			if replaced[i].real != "" {
				continue
			}
			if j := slices.IndexFunc(gone, func(old imageUse) bool { return matches(old, next) }); j >= 0 {
				replaced[i] = gone[j]
				gone = slices.Delete(gone, j, j+1)
			}
		}
	}

	images := []Image{}
	for i, next := range c.after {
		if replaced[i].real != next.real {
			images = append(images, Image{next.object, replaced[i].shown, next.shown})
		}
	}
	for _, old := range gone {
		if !old.deleted {
			images = append(images, Image{Object: old.object, From: old.shown})
		}
	}
	return slices.Compact(images)
}

// repositoryOf drops the tag and the digest.
func repositoryOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}

// imagePlace is a place in an object where images are looked for.
type imagePlace struct {
	object object.Ref
	// keys lead here, without the steps into lists. path has those too.
	keys []string
	path string
}

// images finds those in a value. The real value decides what is an image, and the masked one gives its text.
func (p imagePlace) images(value, shown *document.Node) (found []imageUse) {
	if p.object.ID().GroupKind == object.CRD {
		return nil
	}
	if value.Is(document.String) && p.holdsImage(value.Text) {
		return []imageUse{{object: p.object, place: p.path, real: value.Text, shown: cmp.Or(shown.GetText(), mask.Hidden)}}
	}
	for _, f := range value.Entries() {
		inner := imagePlace{p.object, append(slices.Clip(p.keys), f.Key), p.path + "." + f.Key}
		found = append(found, inner.images(f.Value, shown.Get(f.Key))...)
	}
	for i, item := range value.Elements() {
		inner := imagePlace{p.object, p.keys, p.path + "." + cmp.Or(item.GetText("name"), strconv.Itoa(i))}
		found = append(found, inner.images(item, shown.At(i))...)
	}
	return found
}

// imageReference matches [HOST:PORT/]NAME[:TAG][@DIGEST].
var imageReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([\w.-]+:\d+/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]*)?(@\w+:[0-9a-f]+)?$`)
})

// holdsImage reports whether a text at this place is sure to be a container image.
//
// A custom resource may have a pattern for images, or the image of a virtual machine. So there the text
// must read as a reference, and outside a list of containers it must also have a tag or a digest.
func (p imagePlace) holdsImage(text string) bool {
	if len(p.keys) < 2 || text == "" {
		return false
	}
	holder, key := p.keys[len(p.keys)-2], p.keys[len(p.keys)-1]
	ofContainer := key == "image" && slices.Contains([]string{"containers", "initContainers"}, holder)
	if isBuiltIn := !strings.Contains(p.object.ID().Group, "."); isBuiltIn {
		ofVolume := holder == "image" && key == "reference"
		return ofContainer || ofVolume
	}
	if ofContainer {
		return imageReference().MatchString(text)
	}
	isImageKey := slices.Contains([]string{"image", "imageName"}, key) || strings.HasSuffix(key, "Image")
	isMetadata := slices.Contains([]string{"labels", "annotations"}, holder)
	if !isImageKey || isMetadata {
		return false
	}
	return imageReference().MatchString(text) && repositoryOf(text) != text
}
