package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/markup"
)

// How many changed defaults, and how many of the chart's notes, a release shows. A major version can have hundreds.
const (
	newsInText     = 12
	newsInMarkdown = 40
)

// news returns, for each release that has any, the defaults that changed and the chart's own notes.
func (l layout) news(releases []Reviewed, most int) (sections []section) {
	for _, r := range releases {
		s := section{title: document.Printable(fmt.Sprintf("new in %s %s   (release %s)", r.Package.Name, r.Package.Version, r.Label))}
		if len(r.Defaults) > 0 {
			s.blocks = append(s.blocks, l.defaults(r.Defaults, most))
		}
		if len(r.ChartChanges) > 0 {
			s.blocks = append(s.blocks, l.chartNotes(r.ChartChanges, most))
		}
		if len(s.blocks) > 0 {
			sections = append(sections, s)
		}
	}
	return sections
}

func (l layout) defaults(all []plan.Default, most int) block {
	b := block{heading: l.heading(markup.Yellow, "~ changed defaults", fmt.Sprintf("%d that you do not override", len(all)))}
	// A key that had one value and now has another says more than one that comes or goes.
	shown := choose(all, most, func(d plan.Default) bool { return d.From != nil && d.To != nil })
	for _, d := range shown {
		const longestValue = 70
		key := pathIndent + document.Printable(d.Value) + ":"
		change := markup.Clip(outline(d.From), longestValue) + arrow + markup.Clip(outline(d.To), longestValue)
		separator := " "
		if utf8.RuneCountInString(key+separator+change) > terminalWidth {
			separator = "\n" + valueIndent
		}
		b.entries = append(b.entries, key+separator+change+"\n")
	}
	return l.countRest(b, len(all)-len(shown))
}

// mayBreak matches the notes that a reviewer should see first. "feat!:" is how Conventional Commits mark a breaking change.
var mayBreak = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)break|remov|deprecat|security|!:`) })

func (l layout) chartNotes(all []release.ChartChange, most int) block {
	b := block{heading: l.heading(markup.Cyan, "* the chart's notes", markup.Count(len(all), "change"))}
	shown := choose(all, most, func(c release.ChartChange) bool { return mayBreak().MatchString(c.Kind + " " + c.Description) })
	for _, c := range shown {
		const longestNote = 400
		text := strings.TrimSpace(c.Version+" "+c.Kind) + ": " + strings.Join(strings.Fields(c.Description), " ")
		lines := markup.Wrap(document.Printable(markup.Clip(text, longestNote)), terminalWidth-len(valueIndent))
		b.entries = append(b.entries, pathIndent+strings.Join(lines, "\n"+valueIndent)+"\n")
	}
	return l.countRest(b, len(all)-len(shown))
}

func (l layout) countRest(b block, left int) block {
	if left > 0 {
		rest := fmt.Sprintf("and %d more, which -o json and -o html list", left)
		b.entries = append(b.entries, pathIndent+l.Paint(markup.Faint, rest)+"\n")
	}
	return b
}

// choose returns at most so many items, in their order. It drops the important ones last.
func choose[T any](items []T, most int, important func(T) bool) (chosen []T) {
	importantOnes := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !important(item) })
	roomForOthers := most - len(importantOnes)
	for _, item := range items {
		if len(chosen) == most {
			break
		}
		if important(item) {
			chosen = append(chosen, item)
		} else if roomForOthers > 0 {
			chosen = append(chosen, item)
			roomForOthers--
		}
	}
	return chosen
}
