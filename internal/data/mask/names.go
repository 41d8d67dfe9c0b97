package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
)

var (
	// secretEndings make a name secret, with or without a plural s.
	secretEndings = []string{
		"password", "passwd", "passphrase", "secret", "token", "credential", "authorization", "requirepass",
		"apikey", "accesskey", "secretkey", "privatekey", "encryptionkey", "signingkey", "masterkey", "licensekey", "accountkey",
	}
	// formWords may follow such an ending, as in PASSWORD_HASH and SECRET_KEY_BASE.
	formWords = []string{"hash", "base", "b", "value", "plain"}
	// secretKinds say what a Secret is for, so that tlsSecret and existingSecret only name one.
	secretKinds = []string{"existing", "pull", "tls", "ssl", "ca", "cert", "certificate", "password", "credentials", "from"}
	// upstreams start nginx directives such as proxy_pass, whose value is an address and not a password.
	upstreams = []string{"proxy", "fastcgi", "uwsgi", "scgi", "grpc", "memcached"}

	nameWord = pattern(`[A-Z]?[a-z]+|[A-Z]+`)
	// A placeholder says where a secret is, and holds none: a variable, a template's field or a file.
	placeholder = pattern(`^(\$\(|\$\{|\{\{|\$[A-Z_][A-Z0-9_]*$|<[\w -]+>$|\[[A-Z_]+\]$|%s$|\*\*\*|(/[a-z0-9._-]+){2,}$)`)
	objectName  = pattern(`^([a-z0-9-]+/)?[a-z0-9][a-z0-9.-]*$`)
	ordinary    = pattern(`^(?:(?:[A-Z]?[a-z]+|[A-Z]+|v?[0-9]{1,5}(?:[smh]|[KMG]i)?)(?:$|[-_.:/ ]))+$`)
)

// pattern compiles on first use, since datadiff is started once for each file.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// IsOrdinary reports whether a text is short and reads as words or a small number: postgres, us-east-1, 5432.
func IsOrdinary(text string) bool {
	const longest = 11
	if len(text) < shortest {
		return true
	}
	return len(text) <= longest && ordinary().MatchString(text)
}

func isBooleanOrEmpty(text string) bool {
	switches := []string{"", "true", "false", "yes", "no", "on", "off"}
	return slices.ContainsFunc(switches, func(word string) bool { return strings.EqualFold(text, word) })
}

// mentionsSecret is a cheap test that lets most texts skip the regular expressions.
func mentionsSecret(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{"pass", "pwd", "secret", "token", "key", "credential", "authorization"},
		func(word string) bool { return strings.Contains(text, word) })
}

// wordsOf cuts dbPassword, DB_PASSWORD_2 and db.password-hash to db and password.
func wordsOf(name string) []string {
	words := nameWord().FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	for len(words) > 1 && slices.Contains(formWords, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	return words
}

// isSecretName reports whether a key, a variable or a flag is named like password or token.
func isSecretName(name string) bool {
	if !mentionsSecret(name) || name == "key" {
		return false
	}
	words := wordsOf(name)
	if len(words) == 0 {
		return false
	}
	switch words[len(words)-1] {
	case "pass":
		return !slices.Contains(upstreams, words[0])
	case "pwd": // Alone, it is the working directory.
		return len(words) > 1
	case "keys": // Charts list the keys of an existing Secret under secretKeys.
		if slices.Contains(words, "secret") {
			return false
		}
	}
	joined := strings.TrimSuffix(strings.Join(words, ""), "s")
	return slices.ContainsFunc(secretEndings, func(ending string) bool {
		return strings.HasSuffix(joined, strings.TrimSuffix(ending, "s"))
	})
}

// isSecretUnder reports whether a text is secret because of the name that it is set under.
// Holder is the map that has that name as a key, or nil.
func (k *knowledge) isSecretUnder(name, text string, holder *document.Node) bool {
	if !isSecretName(name) {
		return false
	}
	if isBooleanOrEmpty(text) || placeholder().MatchString(text) {
		return false
	}
	words := wordsOf(name)
	last := words[len(words)-1]
	switch {
	case slices.Contains(words, "existing"):
		return false
	case last == "tokens": // As in maxTokens: 4096.
		return strings.Trim(text, "0123456789") != ""
	case last == "secret" || last == "secrets":
		saysWhatFor := len(words) > 1 && slices.Contains(secretKinds, words[len(words)-2])
		looksLikeReference := saysWhatFor && objectName().MatchString(text)
		namesKnownSecret := k.names[text]
		return !namesKnownSecret && !looksLikeReference
	case last == "key" && slices.Contains(words, "secret"): // Next to a Secret's name, secretKey names one of that Secret's keys.
		return !hasAny(holder, "secretName", "existingSecret", "remoteRef")
	}
	return true
}

// namesCredentials reports whether the values in a map of this name are secrets, as in passwords or tokens.
// A name such as sealed-secrets belongs to a program, and its map holds ordinary settings.
func namesCredentials(name string) bool {
	if !isSecretName(name) {
		return false
	}
	words := wordsOf(name)
	return len(words) == 1 || !strings.HasPrefix(words[len(words)-1], "secret")
}

// isReference reports whether a map points to a secret, as a Secret's volume and passwordSecret: {name, key} do.
func isReference(n *document.Node) bool {
	return hasAny(n, "name", "secretName", "existingSecret", "path", "secretKeyRef", "valueFrom") && n.Get("value") == nil
}

func hasAny(n *document.Node, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return !n.Get(key).IsZero() })
}

// identifies reports whether a key's value names something, such as an object, a kind or an image.
func identifies(key string) bool {
	return slices.Contains([]string{"apiVersion", "kind", "name", "namespace", "image"}, key) || strings.HasSuffix(key, "Name")
}
