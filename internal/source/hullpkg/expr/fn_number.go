package expr

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Arithmetic is done on fractions, since Sprig's drops decimals, wraps around
// at 64 bits and reads whatever is not a number as 0.
func numberFunctions() []function {
	return []function{
		{names: "add addf", takes: "number number...", run: fold(total((*big.Rat).Add))},
		{names: "sub subf", takes: "number number...", run: subtract},
		{names: "mul mulf", takes: "number number...", run: fold(total((*big.Rat).Mul))},
		{names: "div divf", takes: "number number...", run: fold(divide)},
		{names: "mod", takes: "number number", run: fold(remainder)},
		{names: "max biggest", takes: "number number...", run: fold(extreme(1))},
		{names: "min", takes: "number number...", run: fold(extreme(-1))},
		{names: "abs", takes: "number", run: unary(func(x *big.Rat) *big.Rat { return x.Abs(x) })},
		{names: "floor", takes: "number", run: unary(floor)},
		{names: "ceil", takes: "number", run: unary(func(x *big.Rat) *big.Rat { return negate(floor(negate(x))) })},
		{names: "round", takes: "number int?", run: round},
	}
}

var (
	errDivisionByZero = errors.New("division by zero")
	errTooManyDigits  = fmt.Errorf("exceeds the limit of %d digits", maxDigits)
)

// exact returns the value of a number or a numeric string. Its error completes
// a sentence that starts with the operand's name.
func exact(n *document.Node) (*big.Rat, error) {
	n, err := asNumber(n)
	if err != nil {
		return nil, err
	}
	if len(n.Text) > maxDigits {
		return nil, errTooManyDigits
	}
	if i, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
		return new(big.Rat).SetInt64(i), nil
	}
	if e := strings.IndexAny(n.Text, "eE"); e >= 0 && !strings.HasPrefix(n.Text, "0x") {
		if exponent, err := strconv.Atoi(unsigned(n.Text[e+1:])); err != nil || exponent > maxDigits {
			return nil, errTooManyDigits
		}
	}
	value, ok := new(big.Rat).SetString(n.Text)
	if !ok {
		return nil, errors.New("must be a finite number")
	}
	return value, nil
}

func (c call) number(i int) (*big.Rat, error) {
	value, err := exact(c.args[i])
	if err != nil {
		return nil, fmt.Errorf("%s %w", argumentName(i), err)
	}
	return value, nil
}

// numberNode keeps a whole number exact, and gives any other the precision of a float64.
func numberNode(x *big.Rat) (*document.Node, error) {
	if !x.IsInt() {
		nearest, _ := x.Float64()
		if !math.IsInf(nearest, 0) {
			return document.NewFloat(nearest), nil
		}
	} else if digits := x.Num().String(); len(digits) <= maxDigits {
		return document.NewNumber(digits), nil
	}
	return nil, fmt.Errorf("the result %w", errTooManyDigits)
}

// operation may overwrite its operands.
type operation func(x, y *big.Rat) (*big.Rat, error)

func fold(combine operation) body {
	return func(c call) (*document.Node, error) {
		result, err := c.number(0)
		if err != nil {
			return nil, err
		}
		for i := 1; c.has(i); i++ {
			operand, err := c.number(i)
			if err != nil {
				return nil, err
			}
			if result, err = combine(result, operand); err != nil {
				return nil, err
			}
			// A digit takes less than four bits, and the numerator and the denominator may each have maxDigits.
			if result.Num().BitLen()+result.Denom().BitLen() > 8*maxDigits {
				return nil, fmt.Errorf("the result %w", errTooManyDigits)
			}
		}
		return numberNode(result)
	}
}

func unary(apply func(x *big.Rat) *big.Rat) body {
	return func(c call) (*document.Node, error) {
		x, err := c.number(0)
		if err != nil {
			return nil, err
		}
		return numberNode(apply(x))
	}
}

// total is an operation that cannot fail.
func total(method func(z, x, y *big.Rat) *big.Rat) operation {
	return func(x, y *big.Rat) (*big.Rat, error) { return method(x, x, y), nil }
}

func subtract(c call) (*document.Node, error) {
	if !c.has(1) {
		return unary(negate)(c)
	}
	return fold(total((*big.Rat).Sub))(c)
}

func divide(x, y *big.Rat) (*big.Rat, error) {
	if y.Sign() == 0 {
		return nil, errDivisionByZero
	}
	return x.Quo(x, y), nil
}

// remainder has the sign of x.
func remainder(x, y *big.Rat) (*big.Rat, error) {
	if y.Sign() == 0 {
		return nil, errDivisionByZero
	}
	times := towardZero(new(big.Rat).Quo(x, y))
	return x.Sub(x, times.Mul(times, y)), nil
}

func extreme(sign int) operation {
	return func(x, y *big.Rat) (*big.Rat, error) {
		if y.Cmp(x) == sign {
			return y, nil
		}
		return x, nil
	}
}

func negate(x *big.Rat) *big.Rat     { return x.Neg(x) }
func floor(x *big.Rat) *big.Rat      { return x.SetInt(new(big.Int).Div(x.Num(), x.Denom())) }
func towardZero(x *big.Rat) *big.Rat { return x.SetInt(new(big.Int).Quo(x.Num(), x.Denom())) }

// round takes halves away from zero.
func round(c call) (*document.Node, error) {
	scale, err := exact(document.NewNumber("1e" + strconv.Itoa(c.intOr(1, 0))))
	if err != nil {
		return nil, fmt.Errorf("the precision %w", err)
	}
	return unary(func(x *big.Rat) *big.Rat {
		half := big.NewRat(int64(x.Sign()), 2)
		return x.Quo(towardZero(x.Add(x.Mul(x, scale), half)), scale)
	})(c)
}
