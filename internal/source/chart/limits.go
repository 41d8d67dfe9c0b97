package chart

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// boundedFunctions guards the functions whose cost is a number that they are
// given, since that is often a value: `until .Values.replicas` must not let
// whoever sets it take all memory. Unlike the limits of the process, these name a line.
func boundedFunctions() template.FuncMap {
	a := &allowance{}
	own := sprig.TxtFuncMap()
	untilStep, seq := own["untilStep"].(func(int, int, int) []int), own["seq"].(func(...int) string)
	functions := template.FuncMap{
		"until": func(count int) []int {
			a.takeRange(0, count, cmp.Compare(count, 0))
			return untilStep(0, count, cmp.Compare(count, 0))
		},
		"untilStep": func(start, stop, step int) []int {
			a.takeRange(start, stop, step)
			return untilStep(start, stop, step)
		},
		"seq": func(bounds ...int) string {
			switch len(bounds) {
			case 1:
				a.takeRange(1, bounds[0], cmp.Compare(bounds[0], 1))
			case 2:
				a.takeRange(bounds[0], bounds[1], cmp.Compare(bounds[1], bounds[0]))
			case 3:
				a.takeRange(bounds[0], bounds[2], bounds[1])
			}
			return seq(bounds...)
		},
		"repeat": func(count int, text string) string {
			a.takeText(count, len(text))
			return strings.Repeat(text, count)
		},
	}
	for _, name := range []string{"indent", "nindent"} {
		functions[name] = func(spaces int, text string) string {
			a.takeText(spaces, 1+strings.Count(text, "\n"))
			return own[name].(func(int, string) string)(spaces, text)
		}
	}
	for _, name := range []string{"randAlphaNum", "randAlpha", "randAscii", "randNumeric"} {
		functions[name] = func(count int) string {
			a.takeText(count, randomCost)
			return own[name].(func(int) string)(count)
		}
	}
	functions["randBytes"] = func(count int) (string, error) {
		a.takeText(count, randomCost)
		return own["randBytes"].(func(int) (string, error))(count)
	}
	return functions
}

// randomCost makes a random character count for many, since each takes a system call or more.
const randomCost = 64

// allowance is what one render has used. It refuses by a panic, which Go's
// templates turn into an error with the file and line of the call.
type allowance struct {
	items, bytes float64
}

func (a *allowance) takeRange(start, stop, step int) {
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
	if a.items += items; a.items > source.MaxIterations {
		panic(fmt.Errorf("ranges give more than the limit of %d items in all", source.MaxIterations))
	}
}

func (a *allowance) takeText(count, each int) {
	if a.bytes += max(float64(count), 0) * float64(each); a.bytes > source.MaxOutput {
		panic(errTooLarge)
	}
}

var errTooLarge = fmt.Errorf("the render is larger than the limit of %d MiB", source.MaxOutput>>20)

// checkSize comes between rendering and parsing, which takes many times the memory.
func checkSize(texts map[string]string) error {
	size, values := 0, 0
	for _, text := range texts {
		if size += len(text); size > source.MaxOutput {
			return errTooLarge
		}
		if values += document.EstimateValues([]byte(text)); values > release.MaxRecordValues {
			return fmt.Errorf("the render has more than the limit of %d values", release.MaxRecordValues)
		}
	}
	return nil
}
