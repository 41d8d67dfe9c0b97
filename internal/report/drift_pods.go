package report

import (
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/sys/markup"
)

// inPodOf adds to the heading of a pod's block whose pod that is. With no workload, it returns the block as it is.
func (l layout) inPodOf(workload *object.Ref, b block) block {
	if workload != nil {
		b.heading += "  " + l.Paint(markup.Faint, "a pod of "+workload.String())
	}
	return b
}

// restarts gives a block to each workload that needs a restart.
func (l layout) restarts(r drift.Release) (blocks []block) {
	for _, restart := range r.NeedsRestart {
		text := pathIndent + "holds an older value of:\n"
		for _, key := range restart.Keys {
			text += valueIndent + document.Printable(key.String()) + "\n"
		}
		if l.showAuthors {
			text += pathIndent + l.Paint(markup.Faint, document.Printable("pods: "+strings.Join(restart.Pods, ", "))) + "\n"
		}
		if restart.Blocked != "" {
			text += pathIndent + "a restart would not help, since " + document.Printable(restart.Blocked) + "\n"
		}
		b := l.block(markup.Yellow, "↻ needs a restart", restart.Ref)
		b.entries = []string{text}
		blocks = append(blocks, b)
	}
	return blocks
}
