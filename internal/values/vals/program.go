package vals

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
)

// Resolver returns the secret of each address. Relative paths in them start at dir.
type Resolver func(ctx context.Context, dir string, addresses []Address) (Secrets, error)

// Program returns a Resolver that runs vals, once for all the addresses of a call that no earlier call has had.
// So an address gives one secret for the whole run.
func Program() Resolver {
	type place struct {
		dir     string
		address Address
	}
	var mu sync.Mutex
	runs := map[place]func() (Secrets, error){}

	// runsFor returns the run that fetches each address. Callers that share an address wait for the same run.
	runsFor := func(ctx context.Context, dir string, addresses []Address) (each []func() (Secrets, error)) {
		mu.Lock()
		defer mu.Unlock()
		var fresh []Address
		run := sync.OnceValues(func() (Secrets, error) { return eval(ctx, dir, fresh) })
		for _, address := range addresses {
			at := place{dir, address}
			if runs[at] == nil {
				runs[at] = run
				fresh = append(fresh, address)
			}
			each = append(each, runs[at])
		}
		return each
	}
	return func(ctx context.Context, dir string, addresses []Address) (Secrets, error) {
		secrets := Secrets{}
		for i, run := range runsFor(ctx, dir, addresses) {
			fetched, err := run()
			if err != nil {
				return nil, err
			}
			secrets[addresses[i]] = fetched[addresses[i]]
		}
		return secrets, nil
	}
}

var errNotInstalled = errors.New("it needs the program vals, which is not installed; see https://github.com/helmfile/vals")

// eval runs vals with the addresses on its standard input, so that they are in no command line and no file.
func eval(ctx context.Context, dir string, addresses []Address) (Secrets, error) {
	questions := map[string]question{}
	for i, address := range addresses {
		questions[strconv.Itoa(i)] = question{Typed: string(address), Text: textPrefix + string(address)}
	}
	input, err := yaml.Marshal(questions)
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	// -s turns off the providers' logs, which can hold credentials. The output is YAML, since JSON would damage binary secrets.
	cmd := exec.CommandContext(ctx, "vals", "eval", "-s", "-f", "-")
	cmd.Dir = dir
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second // When vals is killed, a command of ref+exec may live on and keep the pipes open.
	output, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, &Error{addresses[0], errNotInstalled}
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, failure(addresses, cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}

	return secretsIn(output, addresses)
}

// question has one address twice, and vals fetches it once. Alone, it gives the secret with its type. But vals' own YAML
// then drops the empty line that a text starts with, so a text is taken from behind a prefix.
// See https://github.com/helmfile/vals/blob/v0.44.0/vals.go#L744.
type question struct {
	Typed any
	Text  string
}

const textPrefix = "="

// secretsIn reads the output of vals.
func secretsIn(output []byte, addresses []Address) (Secrets, error) {
	var answers map[string]question
	if yaml.Unmarshal(output, &answers) != nil { // The library's error would quote a secret.
		return nil, &Error{addresses[0], errors.New("vals has printed something other than the secrets")}
	}
	secrets := Secrets{}
	for i, address := range addresses {
		switch answer := answers[strconv.Itoa(i)]; answer.Typed.(type) {
		case nil: // helmfile refuses a null too. Inside a text it would be deployed as "<nil>".
			return nil, &Error{address, errors.New("the secret has no value under that key")}
		case string:
			secrets[address] = strings.TrimPrefix(answer.Text, textPrefix)
		default:
			secrets[address] = answer.Typed
		}
	}
	return secrets, nil
}

// revealingErrors matches the errors of vals that go on to quote a secret: one of an unexpected type, or one that is not YAML.
// See https://github.com/helmfile/vals/blob/v0.44.0/vals.go#L486.
var revealingErrors = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)(^| )(unexpected type of value|unsupported type for key|yaml: |json: |invalid character ').*`)
})

// failure finds the address that an error of vals is about, and takes the secrets out of that error.
func failure(addresses []Address, message string) error {
	for _, address := range addresses {
		if _, cause, found := strings.Cut(message, "expand "+address.URL()+": "); found {
			return &Error{address, withoutSecrets(cause)}
		}
	}
	for _, address := range addresses {
		if address.IsNested() {
			return &Error{address, errors.New("vals has failed on a nested address, and its error may quote the inner secret; " +
				"run vals get to see it")}
		}
	}
	return withoutSecrets(message)
}

// loginOrQuery matches the parts of a URL that may hold a token.
var loginOrQuery = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://)[^/\s]*@|\?[^\s"]*=[^\s"]*`) })

func withoutSecrets(message string) error {
	message = revealingErrors().ReplaceAllString(message, "${1}the secret has no usable value under that key")
	return fmt.Errorf("vals: %s", loginOrQuery().ReplaceAllString(message, "$1"))
}
