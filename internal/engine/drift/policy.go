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
	"hull.dev/hull/internal/engine/drift/ignore"
	"hull.dev/hull/internal/kube/manifest"
)

// Policy lists the differences between state and running that someone has accepted.
type Policy []*Entry

// Entry accepts some findings. Its JSON is a public format.
type Entry struct {
	Reason string `json:"reason"`
	// Until is its last day in UTC, or empty.
	Until string `json:"until,omitempty"`
	// At is its file and line or, for a rule of Argo CD or Flux, its path in their object.
	At string `json:"entry"`

	namespace, release string
	objects            objects
	paths              diff.Patterns
	// written is the entry as the file has it.
	written *document.Node
	// rule is set for an entry that stands for a rule of Argo CD or Flux, and takes the place of objects and paths.
	rule *ignore.Rule
}

func (e *Entry) String() string { return document.Printable(fmt.Sprintf("%s (%s)", e.At, e.Reason)) }

// PolicyFile is what a policy's file holds. Any part may be empty.
type PolicyFile struct {
	// Accept has the entries for drift, and Risks those for the risks of a plan.
	Accept, Risks Policy
	// Health is the list of health rules as they were written. engine/ready checks and compiles them.
	Health *document.Node
}

// ParsePolicyFile reads a policy's file. The lists of several documents add up.
func ParsePolicyFile(file string, data []byte) (PolicyFile, error) {
	documents, err := document.ParseYAML(file, data, document.Options{})
	if err != nil {
		return PolicyFile{}, err
	}
	var accept, risks Policy
	var health []*document.Node
	for _, root := range documents {
		if err := checkPolicyKeys(root); err != nil {
			return PolicyFile{}, err
		}
		for _, written := range root.Get("accept").Elements() {
			entry, err := parseEntry(written)
			if err != nil {
				return PolicyFile{}, err
			}
			if entry.Risk() != nil {
				risks = append(risks, entry)
			} else {
				accept = append(accept, entry)
			}
		}
		health = append(health, root.Get("health").Elements()...)
	}
	return PolicyFile{Accept: accept, Risks: risks, Health: document.NewList(health...)}, nil
}

// ParsePolicy reads only the drift that a policy's file accepts.
func ParsePolicy(file string, data []byte) (Policy, error) {
	parsed, err := ParsePolicyFile(file, data)
	return parsed.Accept, err
}

func checkPolicyKeys(root *document.Node) error {
	const form = "a policy has the keys accept and health, and each holds a list"
	if !root.IsZero() && !root.Is(document.Map) {
		return document.Errorf(root.Position(), form)
	}
	for _, f := range root.Entries() {
		isList := f.Value.Is(document.List) || f.Value.Is(document.Null)
		switch {
		case f.Key != "accept" && f.Key != "health":
			return document.Errorf(f.Value.Position(), "unknown key %q: %s", f.Key, form)
		case !isList:
			return document.Errorf(f.Value.Position(), "%s must hold a list", f.Key)
		}
	}
	return nil
}

// scopes are the keys of an entry that say what it accepts. The first three are globs.
var scopes = []string{"namespace", "release", "object", "path", "risk"}

func parseEntry(n *document.Node) (*Entry, error) {
	for _, f := range n.Entries() {
		if err := checkEntryField(f); err != nil {
			return nil, err
		}
	}
	if err := checkRiskFields(n); err != nil {
		return nil, err
	}
	hasScope := slices.ContainsFunc(scopes, func(key string) bool { return n.Get(key) != nil })
	if n.Get("reason") == nil || !hasScope {
		return nil, document.Errorf(n.Position(), "an entry needs a reason, and one of %s", strings.Join(scopes, ", "))
	}
	scope := func(key string) string { return cmp.Or(n.GetText(key), "*") }
	if parts := strings.Split(scope("object"), "/"); len(parts) > 3 || slices.Contains(parts, "") {
		return nil, document.Errorf(n.Get("object").Position(), "object is Kind, Kind/name or Kind/namespace/name, with no part empty")
	}
	until := n.GetText("until")
	if until != "" && !isDay(until) {
		return nil, document.Errorf(n.Get("until").Position(), "until must be a day such as 2027-03-01, not %q", until)
	}
	paths, err := diff.ParsePatterns(scope("path"))
	if err != nil {
		return nil, &document.Error{At: n.Get("path").Position(), Err: err}
	}
	return &Entry{
		Reason: n.GetText("reason"), Until: until, At: n.Position().String(), written: n,
		namespace: scope("namespace"), release: scope("release"), objects: parseObjects(scope("object")), paths: paths,
	}, nil
}

func checkEntryField(f document.Field) error {
	at := f.Value.Position()
	isScope := slices.Contains(scopes, f.Key)
	if !isScope && !slices.Contains([]string{"value", "reason", "until"}, f.Key) {
		return document.Errorf(at, "an entry has no field %q, but %s, value, reason and until", f.Key, strings.Join(scopes, ", "))
	}
	// A scope that is left out stands for everything, and a variable that was empty in a generated file must not mean the same.
	if strings.TrimSpace(f.Value.Text) == "" {
		return document.Errorf(at, "%s must be one text, and not empty", f.Key)
	}
	if isScope && f.Key != "path" {
		if _, err := path.Match(f.Value.Text, ""); err != nil {
			return document.Errorf(at, "%s: %w", f.Key, err)
		}
	}
	return nil
}

func isDay(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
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
		isForRelease := e.IsFor(release.Namespace, release.Name) || e.IsFor(id.Namespace, release.Name)
		if isForRelease && e.objects.covers(id) {
			covering = append(covering, e)
		}
	}
	return covering
}

// entryFor returns the first entry that covers all of a change, or nil. A change with no path is about the whole object.
func (e *Examination) entryFor(c diff.Change) *Entry {
	for _, entry := range e.policy {
		if e.covers(entry, c) {
			return entry
		}
	}
	return nil
}

func (e *Examination) covers(entry *Entry, c diff.Change) bool {
	if entry.rule != nil {
		return e.ruleCovers(entry.rule, c)
	}
	if entry.paths.Match(c.Path) {
		return true
	}
	// The entry's paths may also lie inside the changed value, and together cover all of it.
	_, remains := entry.paths.Cut(c, manifest.Matcher(e.Type))
	return !remains && len(c.Path) > 0
}

// notAccepted returns the changes that no entry of the policy accepts.
func (e *Examination) notAccepted(changes []diff.Change) []diff.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c diff.Change) bool { return e.entryFor(c) != nil })
}

// AcceptsAbsence returns the entry that accepts the object's absence, or nil.
func (e *Examination) AcceptsAbsence() *Entry { return e.entryFor(diff.Change{Type: diff.Removed}) }
