package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"hull.dev/hull/internal/data/document"
)

// function is one entry of a family's table.
type function struct {
	// names are the function's name and its aliases, separated by spaces.
	names string
	// takes lists the parameters, subject first, by the names in parameterKinds.
	// A ? marks one as optional, and ... lets the last be given any number of times.
	takes string
	// run gets arguments that have been checked against takes.
	run body
	// choose replaces run in a function that evaluates only the arguments it needs.
	choose func(s *Scope, args []term) (*document.Node, error)
	// selects says that the result is an existing tree, which needs no measuring.
	selects bool
	// inPairs says that the number of arguments must be even.
	inPairs bool

	signature
}

type body func(c call) (*document.Node, error)

// call is a function's view of one use of it. Argument 0 is the subject.
type call struct {
	scope *Scope
	name  string
	args  []*document.Node
}

func (c call) has(i int) bool    { return i < len(c.args) }
func (c call) text(i int) string { return c.args[i].Text }

func (c call) int(i int) int {
	n, _ := c.args[i].Int()
	return int(n)
}

// intOr reads an optional argument.
func (c call) intOr(i, otherwise int) int {
	if c.has(i) {
		return c.int(i)
	}
	return otherwise
}

var functions = sync.OnceValue(func() map[string]*function {
	byName := map[string]*function{}
	add := func(prefixes []string, families ...[]function) {
		for _, family := range families {
			for i := range family {
				f := &family[i]
				f.signature = parseSignature(f.takes)
				for name := range strings.FieldsSeq(f.names) {
					byName[name] = f
					for _, prefix := range prefixes {
						byName[prefix+strings.ToUpper(name[:1])+name[1:]] = f
					}
				}
			}
		}
	}
	add([]string{"must"}, listFunctions(), mapFunctions(), serialisingFunctions(), timeFunctions(), regexFunctions())
	add(nil, logicFunctions(), caseFunctions(), textFunctions(), numberFunctions(), rangeFunctions(),
		typeFunctions(), encodingFunctions(), pathFunctions(), versionFunctions(), digestFunctions(),
		randomFunctions(), keyFunctions(), hostFunctions(), fileFunctions())
	return byName
})

func (f *function) checkCount(n int) error {
	var wanted string
	most := len(f.parameters)
	tooMany := n > most && !f.variadic
	switch {
	case f.inPairs && n%2 != 0:
		wanted = "an even number of arguments"
	case n >= f.required && !tooMany:
		return nil
	case f.variadic:
		wanted = "at least " + arguments(f.required)
	case f.required < most:
		wanted = fmt.Sprintf("%d to %s", f.required, arguments(most))
	default:
		wanted = arguments(most)
	}
	return fmt.Errorf("takes %s, counting the subject, and has %d", wanted, n)
}

func arguments(n int) string {
	if n == 1 {
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", n)
}

// invocation is a call in the syntax tree, whichever way it was written.
type invocation struct {
	name     string
	function *function
	args     []term
}

func (t *invocation) addsQuotes() bool { return t.name == "quote" || t.name == "squote" }

// eval calls the function, and charges the size of its result to the host.
func (t *invocation) eval(s *Scope) (*document.Node, error) {
	result, err := t.result(s)
	if err != nil || result == nil {
		return nil, err
	}
	units := len(result.Text) + len(result.Items) + len(result.Fields)
	if t.function.choose == nil && !t.function.selects {
		var size extent
		if err := size.add(result, 0); err != nil {
			return nil, fmt.Errorf("%s: %w", t.name, err)
		}
		units = len(result.Text) + size.values - 1
	}
	if err := s.host.Spend(units); err != nil {
		return nil, err
	}
	return result, nil
}

func (t *invocation) result(s *Scope) (*document.Node, error) {
	if t.function.choose != nil {
		return t.function.choose(s, t.args)
	}
	args := make([]*document.Node, len(t.args))
	for i, arg := range t.args {
		value, err := arg.eval(s)
		if err != nil {
			return nil, err
		}
		if kind := t.function.parameter(i); kind != anItem {
			// What is omitted stays so for the rest of the pipeline.
			if value == nil && i == 0 {
				return nil, nil
			}
			if value, err = kind.accept(orNull(value)); err != nil {
				return nil, fmt.Errorf("%s: %s %w", t.name, argumentName(i), err)
			}
		}
		args[i] = value
	}
	result, err := t.function.run(call{s, t.name, args})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.name, err)
	}
	// A function that works on characters replaces each byte that is not UTF-8 by U+FFFD, which would corrupt binary data in silence.
	replaced := strings.ContainsRune(strings.ToValidUTF8(result.GetText(), ""), utf8.RuneError)
	if replaced && slices.ContainsFunc(args, (*document.Node).HasBytes) {
		return nil, fmt.Errorf("%s: %w", t.name, ErrNotText)
	}
	return result, nil
}

// ErrNotText refuses what would replace bytes that are not UTF-8.
var ErrNotText = errors.New("this holds bytes that are not UTF-8; " +
	"put them through b64enc, into a ConfigMap's binaryData or a Secret's data")

func argumentName(i int) string {
	if i == 0 {
		return "the subject"
	}
	return fmt.Sprintf("argument %d after the subject", i)
}
