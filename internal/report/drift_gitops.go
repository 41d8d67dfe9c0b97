package report

import (
	"fmt"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/sys/markup"
)

// outdated says that Argo CD or Flux has applied objects of the release since it was recorded.
func (l layout) outdated(t *drift.Takeover) block {
	const meaning = "Those are not compared with the record. hull drift --all --everything checks them as %s's objects.\n"
	return block{
		heading: l.heading(markup.Yellow, "? outdated record", t.String()),
		entries: []string{pathIndent + fmt.Sprintf(meaning, t.Tool.Title)},
	}
}

// outOfSync gives a block to each verdict of Argo CD or Flux.
func (l layout) outOfSync(verdicts []drift.Verdict) (blocks []block) {
	for _, v := range verdicts {
		b := l.block(markup.Yellow, "? out of sync", v.Ref)
		b.entries = []string{pathIndent + v.Text + "\n"}
		blocks = append(blocks, b)
	}
	return blocks
}

// unevaluated names the ignore rules of Argo CD or Flux that hull could not evaluate.
func (l layout) unevaluated(rules []string) []block {
	if len(rules) == 0 {
		return nil
	}
	b := block{heading: l.heading(markup.Yellow, "? cannot evaluate", "these rules accept nothing")}
	for _, rule := range rules {
		b.entries = append(b.entries, pathIndent+document.Printable(rule)+"\n")
	}
	return []block{b}
}
