package mask

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// span is a secret stretch of a text.
type span struct{ start, end int }

func (s span) isWordOf(text string) bool {
	startsWord := s.start == 0 || !isAlphanumeric(text[s.start-1])
	endsWord := s.end == len(text) || !isAlphanumeric(text[s.end])
	return startsWord && endsWord
}

// merged orders spans, and joins those that overlap.
func merged(spans []span) (joined []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.start <= joined[last].end {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func without(text string, spans []span) string {
	var out strings.Builder
	done := 0
	for _, s := range merged(spans) {
		out.WriteString(text[done:s.start] + Hidden)
		done = s.end
	}
	return out.String() + text[done:]
}

// setting is the kind of text that is searched.
type setting int

const (
	// inMessage is prose, where "read the token: permission denied" sets nothing.
	inMessage setting = iota
	// inField may be a whole file of settings.
	inField
)

// shape is a form that only secrets have. Its group is the secret part.
type shape struct {
	// hints spare the expression most texts: one of them is in each match.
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

// shapes finds what looks like a secret, with no need to know it.
func (k *knowledge) shapes(text string, where setting) (found []span) {
	for _, s := range wellKnown {
		if !slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(text, hint) }) {
			continue
		}
		for _, match := range s.re().FindAllStringSubmatchIndex(text, -1) {
			secret := text[match[2]:match[3]]
			password := secret[strings.Index(secret, ":")+1:]
			if len(secret) >= shortest && !placeholder().MatchString(password) {
				found = append(found, span{match[2], match[3]})
			}
		}
	}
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

// namedValues finds the values that a form sets under secret names.
func (k *knowledge) namedValues(text string, form *regexp.Regexp) (found []span) {
	for _, match := range form.FindAllStringSubmatchIndex(text, -1) {
		name := text[match[2]:match[3]]
		group := 4
		for match[group] < 0 {
			group += 2
		}
		value := span{match[group], match[group+1]}
		if form == settingLine() && group == len(match)-2 { // It has no quotes.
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
	if len(text) > longest || !strings.Contains(text, ":") || !strings.ContainsAny(text, "\n{[") {
		return nil
	}
	documents, _ := document.ParseYAML("", []byte(text), document.Options{Duplicate: func(error) {}}) // Most texts are neither.
	lineStarts := []int{0, 0}
	for l := range strings.Lines(text) {
		lineStarts = append(lineStarts, lineStarts[len(lineStarts)-1]+len(l))
	}
	site{}.eachScalar(document.NewList(documents...), func(s site, n *document.Node) {
		if !canBeSecret(n) || !k.isSecretByPlace(s, n.Text) {
			return
		}
		// The value is the first such word from its line on, which for a map's value is that of its key.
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

// endOfBlock returns the end of the lines that are indented below a key, as those of a folded value are, or 0.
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
func (k *knowledge) secretsIn(text string, where setting, least reach) []span {
	found := slices.Concat(k.search(text, least), k.shapes(text, where))
	const shortestEncoded = 8
	if len(text) < shortestEncoded {
		return found
	}
	for _, word := range base64Word().FindAllStringIndex(text, -1) {
		if decoded, ok := decodeText(text[word[0]:word[1]]); ok && len(k.secretsIn(decoded, inField, least)) > 0 {
			found = append(found, span{word[0], word[1]})
		}
	}
	return found
}
