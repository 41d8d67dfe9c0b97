// Package offer builds the command lines that hull offers for pasting.
//
// A line may be pasted hours later, into a shell whose current context is
// another. So each one names the cluster as the user named it to hull.
package offer

import (
	"errors"
	"slices"
	"strings"

	"hull.dev/hull/internal/sys/markup"
)

// Target is the cluster and namespace that a line must act on. It has no token, since a line is shown.
// With the zero Target, a line uses the shell's current context.
type Target struct {
	Namespace, Context, Kubeconfig string
	// The rest override what the kubeconfig says.
	Server, CAFile, TLSServerName, User string
	Groups                              []string
	Insecure                            bool
}

// In returns the target in a namespace.
func (t Target) In(namespace string) Target {
	t.Namespace = namespace
	return t
}

// Line returns a command of hull, helm or kubectl for a POSIX shell. The target's flags go before the command's own.
func (t Target) Line(program string, words ...string) string {
	firstFlag := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") })
	if firstFlag < 0 {
		firstFlag = len(words)
	}
	line := slices.Concat([]string{program}, words[:firstFlag], t.flags(program), words[firstFlag:])
	for i, word := range line {
		line[i] = markup.ShellWord(word)
	}
	return strings.Join(line, " ")
}

// flags returns the flags that select the target. hull and helm spell them alike, and kubectl in its own way.
func (t Target) flags(program string) []string {
	name := func(helm, kubectl string) string {
		if program == "kubectl" {
			return kubectl
		}
		return helm
	}
	return slices.Concat(
		Flag("-n", t.Namespace),
		Flag(name("--kube-context", "--context"), t.Context),
		Flag("--kubeconfig", t.Kubeconfig),
		Flag(name("--kube-apiserver", "--server"), t.Server),
		Flag(name("--kube-ca-file", "--certificate-authority"), t.CAFile),
		Flag(name("--kube-tls-server-name", "--tls-server-name"), t.TLSServerName),
		Flag(name("--kube-as-user", "--as"), t.User),
		Flag(name("--kube-as-group", "--as-group"), t.Groups...),
		Switch(name("--kube-insecure-skip-tls-verify", "--insecure-skip-tls-verify"), t.Insecure),
	)
}

// Flag returns the words that give a flag each value that is not empty.
func Flag(name string, values ...string) (words []string) {
	for _, value := range values {
		if value != "" {
			words = append(words, name, value)
		}
	}
	return words
}

// Switch returns the word for a flag that takes no value, if it is on.
func Switch(name string, on bool) []string {
	if !on {
		return nil
	}
	return []string{name}
}

// Error is an error that knows its cluster, so that a hint can name it. A run over a stack meets several.
type Error struct {
	Target Target
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Wrap notes the target on an error that has none yet. It returns nil for nil.
func (t Target) Wrap(err error) error {
	if _, noted := errors.AsType[*Error](err); err == nil || noted {
		return err
	}
	return &Error{t, err}
}
