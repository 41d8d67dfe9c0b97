package mask

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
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
	// An address with a password, or with a token in the user's place.
	{[]string{"@"}, pattern(`://([^/\s":]*:[^/\s"]+|[\w-]{20,})@`)},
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
	flowEntry  = pattern(`[{,] *([\w.-]+): +(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s,{}\[]+))`)
	// settingLine is one of YAML, TOML, INI or a .env file.
	settingLine = pattern(`(?m)^[ \t#-]*["']?([\w.-]+)["']?(?::[ \t]+|[ \t]+=[ \t]*)(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s{\[].*))`)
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
	if !strings.ContainsAny(text, "=: ") || !mentionsSecret(text) {
		return found
	}
	forms := []*regexp.Regexp{assignment(), jsonMember(), variable()}
	if where == inField {
		forms = append(forms, flag(), flowEntry(), settingLine())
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
