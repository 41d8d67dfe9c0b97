package mask

import (
	"regexp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// textKind is the kind of text that is searched.
type textKind int

const (
	// inMessage is prose, where "read the token: permission denied" does not set a token.
	inMessage textKind = iota
	// inField may be a whole file of settings.
	inField
)

// shape is a form that only secrets have. The first group of its expression is the secret part.
type shape struct {
	// hints are substrings of which every match has one. A text without any skips the expression.
	hints []string
	re    func() *regexp.Regexp
}

var wellKnown = []shape{
	{[]string{"PRIVATE KEY"}, pattern(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]+-----|$))`)},
	{[]string{"eyJ"}, pattern(`\b(eyJ[\w-]+\.[\w-]+\.[\w-]*)`)},
	{[]string{"earer "}, pattern(`(?i)\bbearer +([\w.~+/=-]*[0-9][\w.~+/=-]*|[\w.~+/=-]{20,})`)},
	{[]string{"Basic "}, pattern(`(?i)authorization"?[:=] *"?Basic +([\w+/=]+)`)},
	// An address with a password, or with a token in the user's place.
	{[]string{"@"}, pattern(`://([^/\s":@]*:(?:[^/\s"]+|\d*[^/\s"\d@][^\s"@]*)|[\w-]{20,})@`)},
	{[]string{"curl "}, pattern(`\bcurl (?:.* )?(?:-u|--user) +["']?([^\s:]+:[^\s"']+)`)},
	{[]string{"@tcp(", "@unix("}, pattern(`([\w.-]+:[^\s"]+)@(?:tcp|unix)\(`)},
	{[]string{"$2"}, pattern(`(\$2[aby]\$\d\d\$[./\w]{53})`)},
	{[]string{"hooks.slack.com"}, pattern(`hooks\.slack\.com/services/([\w/]+)`)},
	// The tokens of GitHub, GitLab, Slack, Stripe, Vault, AWS and age.
	{
		[]string{"gh", "github_pat_", "glpat-", "xox", "k_live_", "hvs.", "AKIA", "AGE-SECRET"},
		pattern(`\b((?:gh[opsur]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_|hvs\.|AKIA|AGE-SECRET-KEY-)[\w-]{16,})`),
	},
}

const quotedOrBare = `(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"&;,]+))`

// The first group of each of these is a name, and one of the others its value.
var (
	assignment = pattern(`([\w.-]+)=` + quotedOrBare)
	jsonMember = pattern(`"([\w.-]+)": *"((?:[^"\\\n]|\\.)*)"`)
	variable   = pattern(`\bname"?: *"?([\w.-]+)"?,?\s*"?value"?: *` + quotedOrBare)
	flag       = pattern(`--([\w-]+) +(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'\\-]\S*))`)
	element    = pattern(`<([\w.-]+)>([^<\n]+)</`)
	// directive is a line such as Redis's requirepass.
	directive = pattern(`(?m)^[ \t]*([a-z_-]+)[ \t]+([^\s=:]\S*)$`)
	// settingLine is one of YAML, TOML, INI or a .env file.
	settingLine = pattern(`(?m)^[ \t#-]*["']?([\w.-]+)["']?(?::[ \t]+|[ \t]*=[ \t]*)(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s{\[].*))`)
	// nextSetting ends a value, where one line has several.
	nextSetting = pattern(`[ ;&,]+[\w .-]+=| --?\w`)
)

// shapes finds what looks like a secret, even though the Masker was never told of it.
func (k *knowledge) shapes(text string, where textKind) []span {
	found := wellKnownSecrets(text)
	if !strings.ContainsAny(text, "=: <") || !mentionsSecret(text) {
		return found
	}
	forms := []*regexp.Regexp{assignment(), jsonMember(), variable()}
	if where == inField {
		forms = append(forms, flag(), element(), directive(), settingLine())
		found = append(found, k.inEmbedded(text)...)
	}
	for _, form := range forms {
		found = append(found, k.namedValues(text, form)...)
	}
	return found
}

func wellKnownSecrets(text string) (found []span) {
	for _, s := range wellKnown {
		if !slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(text, hint) }) {
			continue
		}
		for _, match := range s.re().FindAllStringSubmatchIndex(text, -1) {
			secret := text[match[2]:match[3]]
			password := secret[strings.Index(secret, ":")+1:] // That is all of it, unless it is user:password.
			if len(secret) >= shortest && !placeholder().MatchString(password) {
				found = append(found, span{match[2], match[3]})
			}
		}
	}
	return found
}

// namedValues finds the values that a form sets under secret names.
func (k *knowledge) namedValues(text string, form *regexp.Regexp) (found []span) {
	for _, match := range form.FindAllStringSubmatchIndex(text, -1) {
		name := text[match[2]:match[3]]
		group := 4 // The value is in the first group after the name that took part in the match.
		for match[group] < 0 {
			group += 2
		}
		value := span{match[group], match[group+1]}
		unquoted := group == len(match)-2
		if form == settingLine() && unquoted {
			if next := nextSetting().FindStringIndex(text[value.start:value.end]); next != nil {
				value.end = value.start + next[0]
			}
		}
		switch {
		case k.isSecretUnder(name, strings.TrimSpace(text[value.start:value.end]), nil):
			if form == settingLine() {
				value.end = max(value.end, endOfBlock(text, match[2]))
			}
			found = append(found, value)
		case form == assignment(): // As in --set=db.password=x, or an address's query.
			for _, inner := range k.namedValues(text[value.start:value.end], form) {
				found = append(found, span{value.start + inner.start, value.start + inner.end})
			}
		}
	}
	return found
}

// inEmbedded finds the secrets of a text that is YAML or JSON itself, where a value need not be on its name's line.
func (k *knowledge) inEmbedded(text string) (found []span) {
	const longest = 1 << 20
	mayBeDocument := strings.Contains(text, ":") && strings.ContainsAny(text, "\n{[")
	if len(text) > longest || !mayBeDocument {
		return nil
	}
	documents, _ := document.ParseYAML("", []byte(text), document.Options{Duplicate: func(error) {}}) // Most texts are no YAML.
	lineStarts := []int{0, 0}                                                                         // Lines count from 1.
	for l := range strings.Lines(text) {
		lineStarts = append(lineStarts, lineStarts[len(lineStarts)-1]+len(l))
	}
	site{}.eachScalar(document.NewList(documents...), func(s site, n *document.Node) {
		if !canBeSecret(n) || !k.isSecretByPlace(s, n.Text) {
			return
		}
		// A node has a line but no column, so take the first whole-word match from that line on.
		for start := lineStarts[min(int(n.Line), len(lineStarts)-1)]; ; start++ {
			offset := strings.Index(text[start:], n.Text)
			if offset < 0 {
				return
			}
			start += offset
			if at := (span{start, start + len(n.Text)}); at.isWordOf(text) {
				found = append(found, at)
				return
			}
		}
	})
	return found
}

// endOfBlock returns the end of the lines that are indented below the key at an offset, as in a folded
// YAML value. It returns 0 if there are none.
func endOfBlock(text string, key int) (end int) {
	lineStart := strings.LastIndexByte(text[:key], '\n') + 1
	offset := lineStart
	for l := range strings.Lines(text[lineStart:]) {
		indent := len(l) - len(strings.TrimLeft(l, " "))
		if offset > lineStart && indent <= key-lineStart {
			break
		}
		if offset > lineStart {
			end = offset + len(strings.TrimRight(l, "\n"))
		}
		offset += len(l)
	}
	return end
}

var base64Word = pattern(`[A-Za-z0-9+/]{8,}={0,2}`)

// secretsIn finds the known texts and the shapes, also inside base64.
func (k *knowledge) secretsIn(text string, where textKind, least reach) []span {
	found := slices.Concat(k.search(text, least), k.shapes(text, where))
	const shortestEncoded = 8
	if len(text) < shortestEncoded {
		return found
	}
	for _, word := range base64Word().FindAllStringIndex(text, -1) {
		decoded, isText := decodeText(text[word[0]:word[1]])
		if isText && len(k.secretsIn(decoded, inField, least)) > 0 {
			found = append(found, span{word[0], word[1]})
		}
	}
	return found
}
