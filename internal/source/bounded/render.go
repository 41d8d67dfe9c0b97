package bounded

import (
	"context"
	"fmt"
	"reflect"
	"sync/atomic"
	"text/template"
	"text/template/parse"
	"time"

	"hull.dev/hull/internal/source"
)

// abort is set once, before the first render.
var abort = func(error) {}

// OnRunaway names the function that ends the process. It is the last resort, for a template that was told to stop,
// but is inside one call of a function, and has since taken twice the memory that it may.
func OnRunaway(end func(error)) { abort = end }

// Run is one call of Render.
type Run struct {
	name string
	// waiting is set while the template waits for another program.
	waiting atomic.Bool
}

// Render calls render, and returns at once if that passes a limit or the context ends. It then cancels the context
// of render, which must stop at its next checkpoint, and must not change anything that its caller goes on to use.
func Render(ctx context.Context, name string, render func(context.Context, *Run) (string, error)) (string, error) {
	r := &Run{name: name}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var text string
	var err error
	done := make(chan struct{})
	go r.watch(readMemory(), done, stop)
	go func() {
		defer close(done)
		text, err = render(ctx, r)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return "", fmt.Errorf("%s: %w", r.name, context.Cause(ctx))
	}
	return text, err
}

// watch calls stop when a limit is passed. It goes on until the template has really ended.
func (r *Run) watch(before memory, done <-chan struct{}, stop func(error)) {
	var spent time.Duration
	for {
		start := time.Now()
		select {
		case <-done:
			return
		case <-time.After(watchInterval):
		}
		now := readMemory()
		if r.waiting.Load() { // What memory has been taken meanwhile is that of other work.
			before = now
			continue
		}
		spent += time.Since(start)
		if spent > source.MaxDuration {
			stop(ErrTooSlow)
		}
		if err := now.check(before, 1); err != nil {
			stop(err)
		}
		if err := now.check(before, 2); err != nil {
			abort(fmt.Errorf("%s: %w", r.name, err))
		}
	}
}

// Unmetered wraps a template function that runs another program, so that its time does not count as the template's.
func (r *Run) Unmetered(function any) any {
	return around(function, func(_ []reflect.Value, call func()) {
		r.waiting.Store(true)
		defer r.waiting.Store(false)
		call()
	})
}

// AddCheckpoints makes a parsed template and its definitions write an empty text before each step, and in each turn of a loop.
// So its writer can stop it with an error, even if it prints nothing.
func AddCheckpoints(t *template.Template) {
	for _, defined := range t.Templates() {
		addCheckpoints(defined.Root)
	}
}

var checkpoint = &parse.TextNode{NodeType: parse.NodeText}

func addCheckpoints(list *parse.ListNode) {
	if list == nil {
		return
	}
	nodes := append(make([]parse.Node, 0, 2*len(list.Nodes)+1), checkpoint)
	for _, node := range list.Nodes {
		nodes = append(nodes, node, checkpoint)
		if branch := branchOf(node); branch != nil {
			addCheckpoints(branch.List)
			addCheckpoints(branch.ElseList)
		}
	}
	list.Nodes = nodes
}

func branchOf(node parse.Node) *parse.BranchNode {
	switch node := node.(type) {
	case *parse.IfNode:
		return &node.BranchNode
	case *parse.RangeNode:
		return &node.BranchNode
	case *parse.WithNode:
		return &node.BranchNode
	}
	return nil
}
