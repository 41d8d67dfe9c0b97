package helmfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"hull.dev/hull/internal/values"
)

// errReference refuses an address such as ref+vault://, which helmfile would replace with the secret that it names.
var errReference = errors.New("hull does not resolve ref+ addresses; use a SOPS file")

// reference matches such an address outside a comment.
var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[^#\n]*\b(?:secret)?ref\+[a-z0-9]+://`) })

// checkReferences keeps the address of a secret from being deployed as if it were the secret.
func checkReferences(o values.Override) error {
	if o.Flag != values.File {
		if reference().MatchString(o.Arg) {
			return fmt.Errorf("set: %w", errReference)
		}
		return nil
	}
	if at := reference().FindStringIndex(o.Content); at != nil {
		line := 1 + strings.Count(o.Content[:at[0]], "\n")
		return fmt.Errorf("%s:%d: %w", o.Arg, line, errReference)
	}
	return nil
}
