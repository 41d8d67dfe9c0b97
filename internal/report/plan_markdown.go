package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"hull.dev/hull/internal/sys/markup"
)

// markdown returns a review as a comment for a pull request. All text from users and from the cluster goes inside code.
func (r Review) markdown(summary []summaryLine) string {
	var l layout
	var details []cuttable
	for _, s := range slices.Concat(l.news(r.Releases, newsInMarkdown), l.plans(r.Releases)) {
		details = append(details, cuttableOf(s))
	}
	return fit(markup.CommentLimit, func(within limits) string {
		var out strings.Builder
		out.WriteString(r.Risks.markdown(within) + markdownTable(r.Table, within))
		shown, total := 0, 0
		for _, section := range details {
			text, findings := section.markdown(within.details)
			out.WriteString(text)
			shown += findings
			total += len(section.pieces)
		}
		if shown < total {
			fmt.Fprintf(&out, leftOutNote, total-shown, total)
		}
		for _, line := range summary {
			out.WriteString(line.markdown(within.names) + "\n\n")
		}
		return strings.TrimSuffix(out.String(), "\n")
	})
}

// cuttable is a section that can be cut to any size.
type cuttable struct {
	section
	// pieces are the findings, in the order in which they get room.
	pieces []piece
	// manifests are the indexes of the blocks that have one, from the smallest to the largest.
	manifests []int
}

// piece is an entry of a block, or the heading of a block that has none.
type piece struct {
	block, entry int
	size         int
	// turn is how many bytes its block has had once it is shown. So the blocks take turns, and a CRD cannot crowd out a Deployment.
	turn int
}

func cuttableOf(s section) cuttable {
	c := cuttable{section: s}
	for i, b := range s.blocks {
		pieces := make([]piece, b.size())
		for j := range pieces {
			pieces[j] = piece{block: i, entry: j}
		}
		for j, entry := range b.entries {
			pieces[j].size = len(entry)
		}
		slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.size, b.size) })
		had := 0
		for _, p := range pieces {
			had += p.size
			if !slices.Contains(b.warnings, p.entry) {
				p.turn = had + 1
			}
			c.pieces = append(c.pieces, p)
		}
		if b.manifest != "" {
			c.manifests = append(c.manifests, i)
		}
	}
	slices.SortStableFunc(c.pieces, func(a, b piece) int { return cmp.Compare(a.turn, b.turn) })
	slices.SortStableFunc(c.manifests, func(a, b int) int { return cmp.Compare(len(s.blocks[a].manifest), len(s.blocks[b].manifest)) })
	return c
}

const manifestLeftOut = pathIndent + "(its content is in the text and JSON formats)\n"

// markdown returns the section in about so many bytes, and how many findings those hold.
func (c cuttable) markdown(room int) (text string, findings int) {
	title := "### " + markup.CodeSpan(c.title) + "\n\n"
	room -= len(title)
	if room < 0 {
		return "", 0
	}
	blocks, findings := c.cut(room)
	if findings == 0 && len(c.blocks) > 0 {
		return "", 0
	}
	code := markup.CodeBlock{MaxBytes: math.MaxInt}
	for _, b := range blocks {
		code.Add(b.String())
	}
	return title + code.String(), findings
}

// cut returns the blocks with the findings that fit. The manifests of new objects get only the room that is left then.
func (c cuttable) cut(room int) (blocks []block, findings int) {
	chosen := make([][]int, len(c.blocks))
	manifests := make([]string, len(c.blocks))
	for _, i := range c.manifests {
		manifests[i] = manifestLeftOut
	}
	for _, p := range c.pieces {
		size := p.size
		if chosen[p.block] == nil {
			size += len(c.blocks[p.block].heading) + len("\n") + len(manifests[p.block])
		}
		if size <= room {
			room -= size
			chosen[p.block] = append(chosen[p.block], p.entry)
			findings++
		}
	}
	for _, i := range c.manifests {
		if more := len(c.blocks[i].manifest) - len(manifestLeftOut); chosen[i] != nil && more <= room {
			room -= more
			manifests[i] = c.blocks[i].manifest
		}
	}

	for i, whole := range c.blocks {
		if chosen[i] == nil {
			continue
		}
		b := block{heading: whole.heading, manifest: manifests[i]}
		slices.Sort(chosen[i])
		for _, entry := range chosen[i][:min(len(chosen[i]), len(whole.entries))] {
			b.entries = append(b.entries, whole.entries[entry])
		}
		blocks = append(blocks, b)
	}
	return blocks, findings
}
