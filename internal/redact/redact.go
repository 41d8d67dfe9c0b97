// Package redact takes secrets out of messages.
//
// The API server echoes the values that it refuses, and a message ends up in
// terminals, CI logs, release history and events. A Redactor removes the values
// that it was told are secret, and whatever has the shape of a secret.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/object"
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
			r.Add(f.Value.Text, string(plain))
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
		if secretKey().MatchString(f.Key) || f.Key == "value" && secretKey().MatchString(values.GetText("name")) {
			r.All(f.Value)
		} else {
			r.Values(f.Value)
		}
	}
}

// All notes every string and number in a tree.
func (r *Redactor) All(n *document.Node) {
	if n.Is(document.String) || n.Is(document.Number) {
		r.Add(n.Text, base64.StdEncoding.EncodeToString([]byte(n.Text)))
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
		asJSON, _ := json.Marshal(secret)
		for _, quoted := range []string{`"` + secret + `"`, strconv.Quote(secret), string(asJSON), `"` + document.Printable(secret) + `"`} {
			message = strings.ReplaceAll(message, quoted, `"`+mask+`"`)
			if bare := quoted[1 : len(quoted)-1]; len(secret) >= shortest && strings.Contains(message, bare) && !r.inName(secret) {
				message = strings.ReplaceAll(message, bare, mask)
			}
		}
	}
	return message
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
