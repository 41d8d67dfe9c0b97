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
	// repeats is for the objects that the risks of the kind destroy name, since the table names them too.
	repeats int
	// names is for a list of risks, images, destroyed objects or releases. The others are only counted.
	names int
	// rows is how many lines the table, or a list of risks, may have.
	rows int
}

// fit returns the fullest comment that has at most room bytes. It gives up details first,
// and lowers a further limit only once the one before it is zero.
func fit(room int, comment func(limits) string) string {
	const all = markup.CommentLimit
	within := limits{all, all, all, all, all, all}
	fits := func() bool { return len(comment(within)) <= room }
	if whole := comment(within); len(whole) <= room {
		return whole
	}
	for _, limit := range []*int{&within.details, &within.minor, &within.sentences, &within.repeats, &within.names, &within.rows} {
		*limit = 0
		if !fits() {
			continue
		}
		tooLarge := sort.Search(all, func(n int) bool {
			*limit = n
			return !fits()
		})
		*limit = tooLarge - 1
		break
	}
	return comment(within)
}

// joinWithin joins the items that fit in so many bytes, and counts the others.
func joinWithin(items []string, separator string, room int) string {
	shown := takeWithin(items, separator, room)
	return andCount(strings.Join(shown, separator), separator, len(items)-len(shown))
}

// takeWithin skips an item that is too large, and still tries those after it.
func takeWithin(items []string, separator string, room int) (shown []string) {
	for _, item := range items {
		if len(item) <= room {
			shown = append(shown, item)
			room -= len(item) + len(separator)
		}
	}
	return shown
}

func andCount(shown, separator string, left int) string {
	switch {
	case left == 0:
		return shown
	case shown == "":
		return fmt.Sprintf("%d not shown", left)
	}
	return fmt.Sprintf("%s%sand %d more", shown, separator, left)
}
