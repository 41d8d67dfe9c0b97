package drift

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
)

// Policy lists the differences between state and running that someone has accepted.
type Policy []*Entry

// Entry accepts some findings. Its JSON is a public format.
type Entry struct {
	Reason string `json:"reason"`
	// Until is its last day in UTC, or empty.
	Until string `json:"until,omitempty"`
	// At is its file and line.
	At string `json:"entry"`

	namespace, release string
	objects            objects
	paths              diff.Patterns
	written            *document.Node
}

func (e *Entry) String() string { return document.Printable(fmt.Sprintf("%s (%s)", e.At, e.Reason)) }

// ParsePolicy reads a policy's file.
func ParsePolicy(file string, data []byte) (Policy, error) {
	documents, err := document.ParseYAML(file, data, document.Options{})
	if err != nil {
		return nil, err
	}
	var policy Policy
	for _, root := range documents {
		accept := root.Get("accept")
		if !root.IsZero() && (len(root.Fields) != 1 || !accept.Is(document.List) && !accept.Is(document.Null)) {
			return nil, document.Errorf(root.Position(), "a policy has one key, accept, which holds a list")
		}
		for _, written := range accept.Elements() {
			entry, err := parseEntry(written)
			if err != nil {
				return nil, err
			}
			policy = append(policy, entry)
		}
	}
	return policy, nil
}

func parseEntry(n *document.Node) (_ *Entry, err error) {
	scopes := []string{"namespace", "release", "object", "path"}
	for _, f := range n.Entries() {
		switch {
		case !slices.Contains(scopes, f.Key) && f.Key != "reason" && f.Key != "until":
			return nil, document.Errorf(f.Value.Position(), "an entry has no field %q, but %s, reason and until", f.Key, strings.Join(scopes, ", "))
		case strings.TrimSpace(f.Value.Text) == "": // An empty variable must not widen an entry.
			return nil, document.Errorf(f.Value.Position(), "%s must be one text, and not empty", f.Key)
		}
		if _, err := path.Match(f.Value.Text, ""); err != nil && slices.Contains(scopes[:3], f.Key) {
			return nil, document.Errorf(f.Value.Position(), "%s: %w", f.Key, err)
		}
	}
	if n.Get("reason") == nil || !slices.ContainsFunc(scopes, func(key string) bool { return n.Get(key) != nil }) {
		return nil, document.Errorf(n.Position(), "an entry needs a reason, and one of %s", strings.Join(scopes, ", "))
	}
	text := func(key string) string { return cmp.Or(n.GetText(key), "*") }
	if parts := strings.Split(text("object"), "/"); len(parts) > 3 || slices.Contains(parts, "") {
		return nil, document.Errorf(n.Get("object").Position(), "object is Kind, Kind/name or Kind/namespace/name, with no part empty")
	}
	e := &Entry{
		Reason: n.GetText("reason"), Until: n.GetText("until"), At: n.Position().String(), written: n,
		namespace: text("namespace"), release: text("release"), objects: parseObjects(text("object")),
	}
	if _, err := time.Parse(time.DateOnly, e.Until); err != nil && e.Until != "" {
		return nil, document.Errorf(n.Get("until").Position(), "until must be a day such as 2027-03-01, not %q", e.Until)
	}
	if e.paths, err = diff.ParsePatterns(text("path")); err != nil {
		return nil, &document.Error{At: n.Get("path").Position(), Err: err}
	}
	return e, nil
}

// Text returns a file that ParsePolicy reads as the same entries, or "" if there are none.
func (p Policy) Text() string {
	if len(p) == 0 {
		return ""
	}
	var entries []*document.Node
	for _, e := range p {
		entries = append(entries, e.written)
	}
	return string(document.NewMap().With("accept", document.NewList(entries...)).YAML())
}

// On splits the entries into those that count at a time, and those that have run out.
func (p Policy) On(now time.Time) (inForce, expired Policy) {
	today := now.UTC().Format(time.DateOnly)
	for _, e := range p {
		if e.Until == "" || today <= e.Until {
			inForce = append(inForce, e)
		} else {
			expired = append(expired, e)
		}
	}
	return inForce, expired
}

func matches(glob, text string) bool {
	matched, _ := path.Match(glob, text) // A broken glob matches nothing.
	return matched
}

// IsFor reports whether the entry can apply to a release.
func (e *Entry) IsFor(namespace, release string) bool {
	return matches(e.namespace, namespace) && matches(e.release, release)
}

// covering returns the entries for an object. An entry's namespace may be the release's or the object's own.
func (p Policy) covering(release object.Owner, id object.ID) Policy {
	var covering Policy
	for _, e := range p {
		if e.objects.covers(id) && (e.IsFor(release.Namespace, release.Name) || e.IsFor(id.Namespace, release.Name)) {
			covering = append(covering, e)
		}
	}
	return covering
}

// entryFor returns the first entry that covers all of a change, or nil. A change with no path and no value is the object's.
func (e *Examination) entryFor(c diff.Change) *Entry {
	for _, entry := range e.policy {
		if _, remains := entry.paths.Cut(c, manifest.Matcher(e.Type)); entry.paths.Match(c.Path) || !remains && len(c.Path) > 0 {
			return entry
		}
	}
	return nil
}

// open returns the changes that no entry accepts.
func (e *Examination) open(changes []diff.Change) []diff.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c diff.Change) bool { return e.entryFor(c) != nil })
}

// AcceptsAbsence returns the entry that accepts the object's absence, or nil.
func (e *Examination) AcceptsAbsence() *Entry { return e.entryFor(diff.Change{Type: diff.Removed}) }
