// Package redact takes secrets out of messages.
//
// The API server echoes the values that it refuses, and a message ends up in
// terminals, CI logs, release history and events. A Redactor removes the values
// that it was told are secret, and whatever has the shape of a secret.
package redact

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

const (
	mask = "***"
	// A shorter value is removed only where it stands in quotes, or "1" and "on" would shred the message.
	shortest = 4

	secretWords = `passw(?:or)?d|passphrase|secret(?:[-_]?key)?|token|api[-_]?key|access[-_]?key|private[-_]?key|credentials?`
)

var (
	secretKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(` + secretWords + `)s?$`) })
	// What a shape captures stays.
	shapes = sync.OnceValue(func() []*regexp.Regexp {
		return []*regexp.Regexp{
			regexp.MustCompile(`(?s)()-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|$)()`),
			regexp.MustCompile(`()\beyJ[\w-]+\.[\w-]+\.[\w-]*()`),
			regexp.MustCompile(`(?i)(\bbearer\s+)[\w.~+/=-]{8,}()`),
			regexp.MustCompile(`(://)[^/\s"]+(@)`),
			regexp.MustCompile(`(?i)((?:` + secretWords + `)=)(?:"[^"]*"|'[^']*'|[^\s"&;,]+)()`),
			regexp.MustCompile(`(?i)((?:` + secretWords + `)":\s*")(?:[^"\\]|\\.)+(")`),
		}
	})
)

// Redactor is safe for concurrent use, and its zero value is ready.
type Redactor struct {
	mu      sync.Mutex
	secrets map[string]bool
	// names are the objects' names, which anyone who can list them knows.
	names map[string]bool
	marks Marks
}

// Objects notes the data of the Secrets among objects.
func (r *Redactor) Objects(objects []object.Object) {
	for _, o := range objects {
		r.note(&r.names, o.Name(), o.Namespace())
		if !object.Secret.Is(o) {
			continue
		}
		for _, f := range o.Get("data").Entries() {
			plain, _ := base64.StdEncoding.DecodeString(f.Value.Text)
			r.Add(f.Value.Text, string(plain), url.QueryEscape(string(plain)))
		}
		r.All(o.Get("stringData"))
	}
}

// Values notes what stands under keys such as password or token.
func (r *Redactor) Values(values *document.Node) {
	for _, item := range values.Elements() {
		r.Values(item)
	}
	for _, f := range values.Entries() {
		if holdsSecret(values, f.Key) {
			r.All(f.Value)
		} else {
			r.Values(f.Value)
		}
	}
}

// All notes every string and number in a tree.
func (r *Redactor) All(n *document.Node) {
	if n.Is(document.String) || n.Is(document.Number) {
		r.Add(n.Text, base64.StdEncoding.EncodeToString([]byte(n.Text)), url.QueryEscape(n.Text))
	}
	for _, item := range n.Elements() {
		r.All(item)
	}
	for _, f := range n.Entries() {
		r.All(f.Value)
	}
}

// Add notes secret texts.
func (r *Redactor) Add(texts ...string) { r.note(&r.secrets, texts...) }

func (r *Redactor) note(set *map[string]bool, texts ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if *set == nil {
		*set = map[string]bool{}
	}
	for _, text := range texts {
		if trimmed := strings.TrimSpace(text); trimmed != "" {
			(*set)[trimmed] = true
			if len(trimmed) < shortest { // It is found only between quotes, so with its white space.
				(*set)[text] = true
			}
		}
	}
}

// String returns the message without secrets.
func (r *Redactor) String(message string) string {
	message = r.Known(message)
	for _, shape := range shapes() {
		message = shape.ReplaceAllString(message, "${1}"+mask+"${2}")
	}
	return message
}

// Known removes only the values that were noted. It suits instructions, where
// PASSWORD=$(kubectl get secret …) has the shape of a secret and is none.
func (r *Redactor) Known(message string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	// The longest goes first, so that a secret inside another leaves nothing of that one.
	for _, secret := range slices.SortedFunc(maps.Keys(r.secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if len(secret) > len(message) {
			continue
		}
		asJSON, _ := jsonv1.Marshal(secret)
		for _, quoted := range []string{`"` + secret + `"`, strconv.Quote(secret), string(asJSON), `"` + document.Printable(secret) + `"`} {
			message = strings.ReplaceAll(message, quoted, `"`+mask+`"`)
			if bare := quoted[1 : len(quoted)-1]; len(secret) >= shortest && strings.Contains(message, bare) && !r.inName(secret) {
				message = strings.ReplaceAll(message, bare, mask)
			}
		}
	}
	return message
}

// Tree returns an object without the values that were noted, and without those that stand under keys such as password.
func (r *Redactor) Tree(n *document.Node) *document.Node {
	if n.Is(document.List) {
		items := make([]*document.Node, len(n.Items))
		for i, item := range n.Items {
			items[i] = r.Tree(item)
		}
		return n.WithItems(items)
	}
	if !n.Is(document.Map) {
		return r.Scalars(n)
	}
	fields := slices.Clone(n.Fields)
	for i, f := range fields {
		switch {
		case f.Value.Is(document.String) && f.Value.Text != "" && holdsSecret(n, f.Key):
			fields[i].Value = f.Value.WithText(mask)
		case f.Key == "data":
			fields[i].Value = r.Scalars(r.Tree(f.Value))
		// Such a name may well equal a Secret's user name.
		case !slices.Contains([]string{"apiVersion", "kind", "name", "image"}, f.Key) || !f.Value.IsScalar():
			fields[i].Value = r.Tree(f.Value)
		}
	}
	return n.WithFields(fields)
}

// Scalars returns a document without the values that were noted.
func (r *Redactor) Scalars(n *document.Node) *document.Node {
	return n.MapScalars(func(scalar *document.Node) *document.Node {
		if !scalar.Is(document.String) || scalar.Text == "true" || scalar.Text == "false" {
			return scalar
		}
		return scalar.WithText(r.Known(scalar.Text))
	})
}

// NamesSecret reports whether a path ends in a key such as password, or in the value of a variable of such a name.
func NamesSecret(path string) bool {
	return secretKey().MatchString(strings.TrimSuffix(path, "].value"))
}

func holdsSecret(parent *document.Node, key string) bool {
	return secretKey().MatchString(key) || key == "value" && secretKey().MatchString(parent.GetText("name"))
}

// inName keeps "Deployment/postgres" readable when a Secret's username is postgres.
func (r *Redactor) inName(secret string) bool {
	for name := range r.names {
		if strings.Contains(name, secret) && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-.") == "" {
			return true
		}
	}
	return false
}

// Error returns an error that reads as err without its secrets, and still unwraps to it.
func (r *Redactor) Error(err error) error {
	if err == nil {
		return nil
	}
	return redacted{r.String(err.Error()), err}
}

type redacted struct {
	message string
	cause   error
}

func (e redacted) Error() string { return e.message }
func (e redacted) Unwrap() error { return e.cause }
