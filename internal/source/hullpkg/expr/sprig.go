package expr

import (
	"errors"
	"fmt"
	"reflect"
	"regexp/syntax"
	"sync"

	"github.com/Masterminds/sprig/v3"

	"hull.dev/hull/internal/data/document"
)

var sprigFunctions = sync.OnceValue(sprig.GenericFuncMap)

// errRefused replaces Sprig's errors and panics, since those quote their input, which may be a password.
var errRefused = errors.New("the arguments are not valid")

// viaSprig is Sprig's function of that name with the subject first, not last.
// Its parameters must all be text or int.
func viaSprig(name string) body {
	return func(c call) (_ *document.Node, err error) {
		defer refuseOnPanic(&err)
		f := sprigFunctions()[name]
		// The common signatures are called directly, since reflection is slow.
		switch f := f.(type) {
		case func(string) string:
			return document.NewString(f(c.text(0))), nil
		case func(string, string) bool:
			return boolean(f(c.text(1), c.text(0))), nil
		case func(string, string) string:
			return document.NewString(f(c.text(1), c.text(0))), nil
		case func(string, string, string) string:
			return document.NewString(f(c.text(1), c.text(2), c.text(0))), nil
		case func(int, string) string:
			return document.NewString(f(c.int(1), c.text(0))), nil
		}
		args := make([]any, len(c.args))
		for i := range args {
			from := (i + 1) % len(args)
			args[i] = c.text(from)
			if reflect.TypeOf(f).In(i).Kind() == reflect.Int {
				args[i] = c.int(from)
			}
		}
		return callSprig(name, args...)
	}
}

// callSprig takes the arguments in Sprig's own order.
func callSprig(name string, args ...any) (*document.Node, error) {
	result, err := callSprigNative(name, args...)
	if err != nil {
		return nil, err
	}
	switch result := result.(type) {
	case string:
		return document.NewString(result), nil
	case bool:
		return boolean(result), nil
	case []string:
		return listOf(result, document.NewString), nil
	}
	return document.FromNative(result)
}

func callSprigNative(name string, args ...any) (result any, err error) {
	defer refuseOnPanic(&err)
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		in[i] = reflect.ValueOf(arg)
	}
	out := reflect.ValueOf(sprigFunctions()[name]).Call(in)
	if failed, ok := out[len(out)-1].Interface().(error); ok {
		return nil, withoutInput(failed)
	}
	return out[0].Interface(), nil
}

func refuseOnPanic(err *error) {
	if recover() != nil {
		*err = errRefused
	}
}

// withoutInput keeps as much of a library's error as is sure to quote nothing.
func withoutInput(err error) error {
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf("invalid regular expression: %s", bad.Code)
	}
	return errRefused
}

// explained says what it means when Sprig refuses a call.
func explained(run body, cause string) body {
	return func(c call) (*document.Node, error) {
		result, err := run(c)
		if errors.Is(err, errRefused) {
			return nil, errors.New(cause)
		}
		return result, err
	}
}

// checked runs a function only if its arguments pass.
func checked(check func(c call) error, run body) body {
	return func(c call) (*document.Node, error) {
		if err := check(c); err != nil {
			return nil, err
		}
		return run(c)
	}
}

func listOf[T any](values []T, convert func(T) *document.Node) *document.Node {
	items := make([]*document.Node, len(values))
	for i, value := range values {
		items[i] = convert(value)
	}
	return document.NewList(items...)
}
