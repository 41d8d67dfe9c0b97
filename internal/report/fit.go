package report

import (
	"fmt"
	"sort"
	"strings"

	"hull.dev/hull/internal/sys/markup"
)

// limits say how much of each part a comment shows. All but rows are in bytes. A limit holds for each release
// on its own. So a small release stays whole while a large one is cut, and all that are cut get the same room.
type limits struct {
	// details is for the changes to objects, the defaults and the chart's notes.
	details int
	// minor is for a list of restarts, or of accepted risks.
	minor int
	// sentences is for the messages of one kind of risk. The other risks are only named.
	sentences int
	// names is for a list of risks, images, destroyed objects or releases. The others are only counted.
	names int
	// rows is how many lines the table, or a list of risks, may have.
	rows int
}

// fit returns the fullest comment that has at most room bytes. It gives up details first,
// and lowers a further limit only once the one before it is zero.
func fit(room int, comment func(limits) string) string {
	const all = markup.CommentLimit
	within := limits{all, all, all, all, all}
	fits := func() bool { return len(comment(within)) <= room }
	for _, limit := range []*int{&within.details, &within.minor, &within.sentences, &within.names, &within.rows} {
		if fits() {
			break
		}
		tooLarge := sort.Search(all, func(n int) bool {
			*limit = n
			return !fits()
		})
		*limit = max(tooLarge-1, 0)
	}
	return comment(within)
}

// joinWithin joins the items that fit in so many bytes, and counts the others.
func joinWithin(items []string, separator string, room int) string {
	var shown []string
	for _, item := range items {
		if len(item) <= room {
			shown = append(shown, item)
			room -= len(item) + len(separator)
		}
	}
	switch left := len(items) - len(shown); {
	case left > 0 && len(shown) == 0:
		return fmt.Sprintf("%d not shown", left)
	case left > 0:
		shown = append(shown, fmt.Sprintf("and %d more", left))
	}
	return strings.Join(shown, separator)
}
