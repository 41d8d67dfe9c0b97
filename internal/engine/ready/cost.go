package ready

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// This file bounds the time and memory that one expression may take, since the controller runs the rules of all its tenants.
//
// cel-go counts the steps of an evaluation. It knows what a function costs only if the types were checked, and otherwise
// charges 1, even for joining two huge strings. See costCall in https://github.com/google/cel-go/blob/v0.29.2/interpreter/runtimecost.go.

const (
	// maxCost bounds one expression on one object. A step costs about 1.
	maxCost = 500_000
	// bytesPerCost is how many bytes a function may read or write for a cost of 1.
	bytesPerCost = 10
	maxBytes     = maxCost * bytesPerCost
)

var errTooCostly = fmt.Errorf("it costs more than the limit of %d", maxCost)

// costLimits are the options that hold a program to maxCost.
func costLimits() []cel.ProgramOption {
	return []cel.ProgramOption{cel.CostLimit(maxCost), cel.CostTracking(costBySize{}), cel.CustomDecoratorV2(guardGrowth)}
}

func isTooCostly(err error) bool {
	cancelled, ok := errors.AsType[interpreter.EvalCancelledError](err)
	return ok && cancelled.Cause == interpreter.CostLimitExceeded
}

// costBySize charges a call for the size of its arguments and its result.
type costBySize struct{}

func (costBySize) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	bytes := sizeOf(result, maxBytes)
	for _, arg := range args {
		bytes += sizeOf(arg, maxBytes)
	}
	if slices.Contains(multiplying, function) {
		bytes += workOf(args)
	}
	return new(uint64(1 + bytes/bytesPerCost))
}

// multiplying are the functions whose time or result can grow as the product of their arguments' sizes.
var multiplying = []string{"replace", "join", "matches", "indexOf", "lastIndexOf", "sets.contains", "sets.equivalent", "sets.intersects"}

// workOf estimates the bytes that such a function handles. That is mostly far less than the product, so it takes a share of it.
func workOf(args []ref.Val) int {
	const share = 10
	if len(args) == 0 {
		return 0
	}
	others := 0
	for _, arg := range args[1:] {
		others += sizeOf(arg, maxBytes)
	}
	return int(min(int64(sizeOf(args[0], maxBytes))*int64(others)/share, maxBytes+1))
}

// guardGrowth wraps the steps that could use up the memory at once. A call is charged only after it has returned,
// and a list that holds another twice costs the same however large that is.
func guardGrowth(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	switch step := step.(type) {
	case interpreter.InterpretableConstructor:
		return guardedLiteral{step}, nil
	case interpreter.InterpretableCall:
		if slices.Contains(multiplying, step.Function()) {
			return guardedCall{step}, nil
		}
	}
	return step, nil
}

type guardedLiteral struct {
	interpreter.InterpretableConstructor
}

func (g guardedLiteral) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	value := g.InterpretableConstructor.Exec(frame)
	cancelIfAbove(sizeOf(value, maxBytes))
	return value
}

func (g guardedLiteral) Eval(variables interpreter.Activation) ref.Val {
	return g.Exec(interpreter.AsFrame(variables))
}

type guardedCall struct {
	interpreter.InterpretableCall
}

// Exec evaluates the arguments once more than the call does, which is harmless since expressions have no effects.
func (g guardedCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	var args []ref.Val
	for _, arg := range g.Args() {
		args = append(args, arg.Exec(frame))
	}
	cancelIfAbove(workOf(args))
	return g.InterpretableCall.Exec(frame)
}

func (g guardedCall) Eval(variables interpreter.Activation) ref.Val {
	return g.Exec(interpreter.AsFrame(variables))
}

// cancelIfAbove ends the evaluation in the way that cel-go's own limit does. Program.Eval recovers, and returns the error.
func cancelIfAbove(bytes int) {
	if bytes > maxBytes {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded})
	}
}

// sizeOf estimates the bytes of a value. It stops counting once they are above the limit.
func sizeOf(value ref.Val, limit int) int {
	const perItem = 10
	switch value := value.(type) {
	case types.String:
		return len(value)
	case types.Bytes:
		return len(value)
	case *types.Optional:
		if value.HasValue() {
			return sizeOf(value.GetValue(), limit)
		}
	case traits.MutableLister: // It collects the items of a map or filter, and each was charged when it was added.
	case traits.Iterable:
		size := 0
		fields, isMap := value.(traits.Mapper)
		for items := value.Iterator(); size <= limit && items.HasNext() == types.True; {
			item := items.Next()
			size += perItem + sizeOf(item, limit-size)
			if isMap {
				size += sizeOf(fields.Get(item), limit-size)
			}
		}
		return size
	}
	return 0
}
