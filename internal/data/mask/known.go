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

// reach is how far from its own field a known text is masked. Each includes those before it.
type reach uint8

const (
	// inQuotes is for an ordinary word: the API server quotes the values that it refuses.
	inQuotes reach = iota + 1
	// inMessages is for a piece of a secret in a template's error.
	inMessages
	// asWord is for a password that is an ordinary word.
	asWord
	everywhere
)

// shortest is the length below which a text is not searched for, or "1" and "on" would shred a report.
const shortest = 4

// knowledge is what a Masker has learnt.
type knowledge struct {
	// texts has each spelling of each secret, in lower case.
	texts map[string]reach
	// lengths has those of the texts, by their first bytes. So a search costs the same however many there are.
	lengths map[string][]int
	// names are those of the objects and of the Secrets' keys, which every report prints. The value says that a Secret has the name.
	names map[string]bool
	// decrypted has the texts that were learnt as such, as they were given.
	decrypted []string
	// derived has, for each line, the start of it that may be shown.
	derived  map[line]string
	hidesAll bool

	// These are for a render with stand-ins: see [Masker.LearnPublic] and [Masker.LearnStandIns].
	ofStranger *knowledge
	public     map[*document.Node]bool
	standIns   map[string]string
}

func (k *knowledge) init() {
	if k.texts == nil {
		k.texts, k.lengths, k.names, k.derived = map[string]reach{}, map[string][]int{}, map[string]bool{}, map[line]string{}
		k.public, k.standIns = map[*document.Node]bool{}, map[string]string{}
	}
}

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

// placed is a value whose place says that it is secret.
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

// addPassword spares a default such as "password", which would hide each setting of that name.
func (k *knowledge) addPassword(text string) {
	k.addSecret(text)
	if text = strings.TrimSpace(text); IsOrdinary(text) && !isSecretName(text) {
		k.add(text, asWord)
	}
}

// addSecret also learns the parts of a text that may turn up alone: a password in an address, or a line of a key.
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
		if l = strings.TrimSpace(l); len(l) >= shortestLine && !strings.ContainsAny(l, " :") {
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
	if number, err := strconv.ParseFloat(text, 64); err == nil { // Helm prints 48151623 as 4.8151623e+07.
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
		url.QueryEscape(text), url.PathEscape(text), html.EscapeString(text), document.Printable(text), strings.ReplaceAll(text, "'", "''"),
	} {
		k.add(respelt, everywhere)
	}
}

func (k *knowledge) add(text string, r reach) {
	if strings.TrimSpace(text) == "" || isSwitch(text) {
		return
	}
	text = lower(text)
	k.texts[text] = max(k.texts[text], r)
	if len(text) >= shortest && r > inQuotes && !slices.Contains(k.lengths[text[:shortest]], len(text)) {
		k.lengths[text[:shortest]] = append(k.lengths[text[:shortest]], len(text))
	}
}

// search finds the known texts of at least some reach, in upper or lower case.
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
			if r >= least && !k.isName(text[at.start:at.end]) && (r == everywhere || at.isWordOf(text)) {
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

func isAlphanumeric(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// decodeText reads base64 that holds printable text.
func decodeText(text string) (string, bool) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\n"))
	if err != nil || len(data) < shortest || !utf8.Valid(data) {
		return "", false
	}
	isBinary := func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	return string(data), !strings.ContainsFunc(string(data), isBinary)
}
