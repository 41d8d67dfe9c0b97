package mask

import (
	"encoding/base64"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/sys/parallel"
)

// reach says where a known text is masked outside its own field. Each level includes those before it.
type reach uint8

const (
	// inQuotes masks a text only as a whole quoted string in a message. It is for ordinary words.
	inQuotes reach = iota + 1
	// inMessages masks it as a word of a message. It is for a piece of a secret in a template's error.
	inMessages
	// asWord masks it as a word of any field too. It is for a password that is an ordinary word.
	asWord
	// everywhere masks it even inside a longer word.
	everywhere
)

// shortest is the length below which a text is not searched for. Masking every "1" and "on" would make a report unreadable.
const shortest = 4

// knowledge is what a Masker has learnt.
type knowledge struct {
	// texts has each spelling of each secret, in lower case.
	texts map[string]reach
	// lengths maps the first bytes of the texts to their lengths, so that a search costs the same however many texts there are.
	lengths map[string][]int
	// names has the names of objects, namespaces and Secrets' keys. Every report prints those, so they are never masked.
	// The value is true for the name of a Secret.
	names map[string]bool
	// decrypted has the texts from LearnTexts, unchanged.
	decrypted []string
	// derived maps each derived line to the start of it that may be shown.
	derived  map[line]string
	hidesAll bool

	// These are for a render with stand-ins: see [Masker.LearnPublic] and [Masker.LearnStandIns].
	ofUntrusted *knowledge
	public      map[*document.Node]bool
	standIns    map[string]string
}

func (k *knowledge) init() {
	if k.texts != nil {
		return
	}
	k.texts = map[string]reach{}
	k.lengths = map[string][]int{}
	k.names = map[string]bool{}
	k.derived = map[line]string{}
	k.public = map[*document.Node]bool{}
	k.standIns = map[string]string{}
}

// addDocuments learns the names first, since they decide whether a value such as tlsSecret: web-tls is a secret or only names one.
func (k *knowledge) addDocuments(documents []*document.Node) {
	for _, d := range documents {
		k.addNames(d)
	}
	found := make([][]placed, len(documents))
	parallel.Compute(documents, func(i int, d *document.Node) { found[i] = k.placedIn(d) })
	for _, secret := range slices.Concat(found...) {
		if secret.isPassword {
			k.addPassword(secret.text)
		} else {
			k.addSecret(secret.text)
		}
	}
}

func (k *knowledge) addNames(d *document.Node) {
	o := object.Object{Node: d}
	if !object.Is(d) {
		return
	}
	names := []string{o.Name(), o.Namespace()}
	if object.Secret.Is(o) {
		k.names[o.Name()] = true
		for _, f := range slices.Concat(o.Get("data").Entries(), o.Get("stringData").Entries()) {
			names = append(names, f.Key)
		}
	}
	for _, name := range names {
		if !k.isName(name) {
			k.names[name] = false
		}
	}
}

func (k *knowledge) isName(text string) bool {
	_, found := k.names[text]
	return found
}

// isKnownSecret reports whether all of text is a known secret, however ordinary, and is not also a name.
func (k *knowledge) isKnownSecret(text string) bool {
	return k.texts[lower(text)] > 0 && !k.isName(text)
}

// placed is a value that is secret because of where it is in its document.
type placed struct {
	text       string
	isPassword bool
}

func (k *knowledge) placedIn(d *document.Node) (found []placed) {
	site{}.eachScalar(d, func(s site, n *document.Node) {
		if !canBeSecret(n) {
			return
		}
		text := n.Text
		if s.encoded {
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
				text = string(decoded)
			}
		}
		if k.isSecretByPlace(s, text) {
			found = append(found, placed{text, k.isNamedSecret(s, text)})
		}
	})
	return found
}

// addPassword masks a password even if it is an ordinary word. A default such as "password" is
// excepted, since it would hide the name of every such setting.
func (k *knowledge) addPassword(text string) {
	k.addSecret(text)
	if word := strings.TrimSpace(text); IsOrdinary(word) && !isSecretName(word) {
		k.add(word, asWord)
	}
}

// addSecret learns a text, and the parts of it that may appear alone: the password in a URL, or a line of a private key.
func (k *knowledge) addSecret(text string) {
	const shortestLine = 20
	if isStandIn(text) {
		return
	}
	k.add(text, inQuotes)
	k.addSpellings(strings.TrimSpace(text))
	if decoded, ok := decodeText(text); ok {
		k.addSpellings(strings.TrimSpace(decoded))
	}
	for _, found := range k.shapes(text, inField) {
		part := strings.Trim(text[found.start:found.end], `"'`)
		k.addSpellings(part)
		if _, password, isLogin := strings.Cut(part, ":"); isLogin {
			k.addSpellings(password)
		}
	}
	for l := range strings.Lines(text) {
		l = strings.TrimSpace(l)
		if len(l) >= shortestLine && !strings.ContainsAny(l, " :") {
			k.add(l, everywhere)
		}
	}
}

// addSpellings learns a text in each form that a template or an error is likely to give it.
func (k *knowledge) addSpellings(text string) {
	const longestRespelt = 4096
	if IsOrdinary(text) {
		k.add(text, inQuotes)
		return
	}
	k.add(text, everywhere)
	k.add(base64.StdEncoding.EncodeToString([]byte(text)), everywhere)
	// Helm reads numbers as floats, and so prints 48151623 as 4.8151623e+07. See https://github.com/helm/helm/issues/6431.
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		k.add(fmt.Sprint(number), everywhere)
	}
	if len(text) > longestRespelt || !strings.ContainsFunc(text, isPunctuation) {
		return
	}
	asHelmsJSON, _ := jsonv1.Marshal(text) // It escapes <, > and &.
	for _, quoted := range []string{string(asHelmsJSON), string(document.NewString(text).JSON()), strconv.Quote(text)} {
		k.add(quoted[1:len(quoted)-1], everywhere)
	}
	for _, respelt := range []string{
		url.QueryEscape(text), url.PathEscape(text), html.EscapeString(text), document.Printable(text),
		strings.ReplaceAll(text, "'", "''"), // As in SQL, and in YAML's single quotes.
	} {
		k.add(respelt, everywhere)
	}
}

// add learns exactly one spelling.
func (k *knowledge) add(text string, r reach) {
	if strings.TrimSpace(text) == "" || isBooleanOrEmpty(text) {
		return
	}
	text = lower(text)
	k.texts[text] = max(k.texts[text], r)
	searchedFor := len(text) >= shortest && r > inQuotes
	if !searchedFor {
		return
	}
	prefix := text[:shortest]
	if !slices.Contains(k.lengths[prefix], len(text)) {
		k.lengths[prefix] = append(k.lengths[prefix], len(text))
	}
}

// search finds the known texts whose reach is at least the given one, ignoring case.
func (k *knowledge) search(text string, least reach) (found []span) {
	if len(k.lengths) == 0 {
		return nil
	}
	folded := lower(text)
	for start := 0; start+shortest <= len(text); start++ {
		for _, length := range k.lengths[folded[start:start+shortest]] {
			at := span{start, start + length}
			if at.end > len(text) {
				continue
			}
			r := k.texts[folded[at.start:at.end]]
			if r < least || k.isName(text[at.start:at.end]) {
				continue
			}
			if r == everywhere || at.isWordOf(text) {
				found = append(found, at)
			}
		}
	}
	return found
}

// lower changes only ASCII, so that each byte keeps its offset.
func lower(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

func isPunctuation(r rune) bool { return r >= utf8.RuneSelf || !isAlphanumeric(byte(r)) }

func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }

func isLetter(c byte) bool {
	lower := c | 0x20
	return 'a' <= lower && lower <= 'z'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// decodeText reads base64 that holds printable text.
func decodeText(text string) (string, bool) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\n"))
	if err != nil {
		return "", false
	}
	if len(data) < shortest || !utf8.Valid(data) {
		return "", false
	}
	isBinary := func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	return string(data), !strings.ContainsFunc(string(data), isBinary)
}
