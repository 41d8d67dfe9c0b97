package render

import (
	"context"
	"fmt"
	"sync/atomic"

	"hull.dev/hull/internal/source"
)

// These limits come on top of those that hold for every source.
const (
	// MaxComputed bounds the bytes of text and the values that all functions together return.
	MaxComputed = 32 << 20
	// MaxIncludeDepth is how deeply partials may include each other.
	MaxIncludeDepth = 64

	// nodeCost is what a value counts for, beside its text.
	nodeCost = 48
	// expressionCost is what each byte of an expression counts for once it is parsed.
	expressionCost = 12
	// maxInputs is how many values one Origin lists.
	maxInputs = 32
)

var (
	errTooSlow           = fmt.Errorf("the render takes longer than the limit of %s", source.MaxDuration)
	errTooManyIterations = fmt.Errorf("loops run more than the limit of %d iterations", source.MaxIterations)
	errTooMuchOutput     = fmt.Errorf("the render is larger than the limit of %d MiB", source.MaxOutput>>20)
	errTooMuchComputed   = fmt.Errorf("functions return more than the limit of %d million bytes and values", MaxComputed>>20)
)

// A budget is something that a render uses up. Spending is also where it notices that ctx has ended.
type budget struct {
	ctx       context.Context
	limit     int64
	exhausted error
	spent     atomic.Int64
}

func (b *budget) spend(amount int) error {
	spent := b.spent.Add(int64(amount))
	if spent > b.limit {
		return b.exhausted
	}
	if b.ctx.Err() != nil {
		return context.Cause(b.ctx)
	}
	return nil
}
