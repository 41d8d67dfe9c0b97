package bounded

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"hull.dev/hull/internal/source"
)

var sprigFunctions = sync.OnceValue(sprig.TxtFuncMap)

// Functions guards the functions whose cost is a number that they are
// given, since that is often a value: `until .Values.replicas` must not let
// whoever sets it take all memory. The process has a memory limit too, but the errors from here name a line.
// The functions of one call share one budget.
func Functions() template.FuncMap {
	b := &budget{}
	sprigFuncs := sprigFunctions()
	untilStep, seq := sprigFuncs["untilStep"].(func(int, int, int) []int), sprigFuncs["seq"].(func(...int) string)
	functions := template.FuncMap{
		"until": func(count int) []int {
			b.takeRange(0, count, cmp.Compare(count, 0))
			return untilStep(0, count, cmp.Compare(count, 0))
		},
		"untilStep": func(start, stop, step int) []int {
			b.takeRange(start, stop, step)
			return untilStep(start, stop, step)
		},
		"seq": func(bounds ...int) string {
			switch len(bounds) {
			case 1:
				b.takeRange(1, bounds[0], cmp.Compare(bounds[0], 1))
			case 2:
				b.takeRange(bounds[0], bounds[1], cmp.Compare(bounds[1], bounds[0]))
			case 3:
				b.takeRange(bounds[0], bounds[2], bounds[1])
			}
			return seq(bounds...)
		},
		"repeat": func(count int, text string) string {
			b.takeText(count, len(text))
			return strings.Repeat(text, count)
		},
	}
	for _, name := range []string{"indent", "nindent"} {
		functions[name] = func(spaces int, text string) string {
			b.takeText(spaces, 1+strings.Count(text, "\n"))
			return sprigFuncs[name].(func(int, string) string)(spaces, text)
		}
	}
	for _, name := range []string{"randAlphaNum", "randAlpha", "randAscii", "randNumeric"} {
		functions[name] = func(count int) string {
			b.takeText(count, randomCost)
			return sprigFuncs[name].(func(int) string)(count)
		}
	}
	functions["randBytes"] = func(count int) (string, error) {
		b.takeText(count, randomCost)
		return sprigFuncs["randBytes"].(func(int) (string, error))(count)
	}
	return functions
}

// randomCost makes a random character count for many, since each takes a system call or more.
const randomCost = 64

// budget counts what one render has used. At a limit it panics, which Go's
// templates turn into an error with the file and line of the call.
type budget struct {
	items, bytes float64
}

func (b *budget) takeRange(start, stop, step int) {
	// Near the ends of int, Sprig's counter would wrap around and never stop.
	const farthest = 1 << 53
	from := float64(start)
	to := float64(stop)
	by := float64(step)
	items := 0.0
	if step != 0 {
		items = max((to-from)/by, 0)
	}
	if items > source.MaxRange || max(math.Abs(from), math.Abs(to), math.Abs(by)) > farthest {
		panic(fmt.Errorf("the range is longer than the limit of %d items", source.MaxRange))
	}
	b.items += items
	if b.items > source.MaxIterations {
		panic(fmt.Errorf("ranges give more than the limit of %d items in all", source.MaxIterations))
	}
}

func (b *budget) takeText(count, each int) {
	b.bytes += max(float64(count), 0) * float64(each)
	if b.bytes > source.MaxOutput {
		panic(ErrTooLarge)
	}
}

// CheckArguments returns the same functions, but each refuses texts and lists that together are larger than a render may be.
// A loop that doubles a text gets from harmless to gigabytes between two looks at the memory, and this stops it on the way.
func CheckArguments(functions template.FuncMap) template.FuncMap {
	checked := make(template.FuncMap, len(functions))
	for name, function := range functions {
		checked[name] = around(function, func(args []reflect.Value, call func()) {
			if sizeOfArguments(args, reflect.TypeOf(function).IsVariadic()) > source.MaxOutput {
				panic(ErrTooLarge)
			}
			call()
		})
	}
	return checked
}

// Builtins returns those of Go's own template functions that make a text, so that they can be checked like any other.
func Builtins() template.FuncMap {
	return template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	}
}

// sizeOfArguments adds up the bytes of texts and lists. It does not look into a list, so it takes no time.
func sizeOfArguments(args []reflect.Value, variadic bool) (size int) {
	for _, arg := range args {
		size += sizeOf(arg)
	}
	if variadic {
		for _, arg := range args[len(args)-1].Seq2() {
			size += sizeOf(arg)
		}
	}
	return size
}

func sizeOf(v reflect.Value) int {
	switch v.Kind() {
	case reflect.Interface:
		return sizeOf(v.Elem())
	case reflect.String:
		return v.Len()
	case reflect.Slice:
		return v.Len() * int(v.Type().Elem().Size())
	}
	return 0
}

// around returns a function of the same type, which hands each call to wrapper.
func around(function any, wrapper func(args []reflect.Value, call func())) any {
	original := reflect.ValueOf(function)
	call := original.Call
	if original.Type().IsVariadic() {
		call = original.CallSlice
	}
	return reflect.MakeFunc(original.Type(), func(args []reflect.Value) (results []reflect.Value) {
		wrapper(args, func() { results = call(args) })
		return results
	}).Interface()
}
