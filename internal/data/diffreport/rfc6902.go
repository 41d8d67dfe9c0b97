package diffreport

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// asPatch returns the replacements, then the removals, then the additions.
func asPatch(report compare.Report) (*document.Node, error) {
	if report.Directories || len(report.Sections) != 1 || report.Sections[0].Document != "" {
		return nil, errors.New("a JSON patch is for one document, so it takes neither directories nor several documents; use --output json")
	}
	section := report.Sections[0]
	byType := map[diff.Type][]diff.Change{}
	moved := map[string]bool{}
	for _, c := range section.Changes {
		if c.Masked && c.Type != diff.Unchanged {
			return nil, fmt.Errorf("%s holds a secret; a JSON patch of it needs --show-secrets", c.Path)
		}
		if c = *cmp.Or(c.Move, &c); c.Order {
			moved[pointerOf(c.Path)] = true
		}
	}
	for _, c := range section.Changes {
		if c = *cmp.Or(c.Move, &c); within(c.Path, moved) {
			continue
		}
		if c.Order {
			c.New = c.Path.InNew(section.New)
		}
		if last := c.Path.Last(); c.Type == diff.Added && last.IsItem && last.Old != diff.None {
			c.Type = diff.Modified // All of the old item was ignored, but it is there.
		}
		byType[c.Type] = append(byType[c.Type], c)
	}

	p := patchWriter{section: section, lists: map[string]*listEdits{}}
	for _, c := range byType[diff.Modified] {
		p.write("replace", p.pointer(c.Path), c.New)
	}
	for _, c := range highestFirst(byType[diff.Removed]) {
		p.remove(c.Path)
	}
	p.addAll(byType[diff.Added])
	return document.NewList(p.operations...), nil
}

// pointerOf names a place by its old indexes.
func pointerOf(path diff.Path) string { return (&patchWriter{}).pointer(path) }

func parentOf(path diff.Path) diff.Path { return path[:max(len(path)-1, 0)] }

func within(path diff.Path, lists map[string]bool) bool {
	for i := range path {
		if len(lists) > 0 && path[i].IsItem && lists[pointerOf(path[:i])] {
			return true
		}
	}
	return false
}

// highestFirst reorders the removals from each list among the places that they hold.
func highestFirst(removals []diff.Change) []diff.Change {
	places := map[string][]int{}
	for i, c := range removals {
		if list := pointerOf(parentOf(c.Path)); c.Path.Last().IsItem {
			places[list] = append(places[list], i)
		}
	}
	sorted := slices.Clone(removals)
	for _, at := range places {
		descending := slices.SortedFunc(slices.Values(at), func(a, b int) int {
			return cmp.Compare(removals[b].Path.Last().Old, removals[a].Path.Last().Old)
		})
		for i, place := range at {
			sorted[place] = removals[descending[i]]
		}
	}
	return sorted
}

// patchWriter keeps track of how its operations have shifted each list.
type patchWriter struct {
	section    compare.Section
	operations []*document.Node
	// lists is keyed by pointerOf.
	lists map[string]*listEdits
}

func (p *patchWriter) edits(list diff.Path) *listEdits {
	key := pointerOf(list)
	if p.lists[key] == nil {
		p.lists[key] = &listEdits{length: len(list.InOld(p.section.Old).Elements())}
	}
	return p.lists[key]
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (p *patchWriter) pointer(path diff.Path) string {
	before, now := "", ""
	for _, step := range path {
		if step.IsItem {
			before, now = before+"/"+strconv.Itoa(step.Old), now+"/"+strconv.Itoa(p.lists[before].now(step.Old))
		} else {
			key := "/" + pointerEscapes.Replace(step.Key)
			before, now = before+key, now+key
		}
	}
	return now
}

func (p *patchWriter) write(op, pointer string, value *document.Node) {
	p.operations = append(p.operations,
		members{}.with("op", document.NewString(op)).with("path", document.NewString(pointer)).with("value", value).node())
}

func (p *patchWriter) remove(path diff.Path) {
	p.write("remove", p.pointer(path), nil)
	if last := path.Last(); last.IsItem {
		edits := p.edits(parentOf(path))
		edits.removed = append(edits.removed, last.Old)
	}
}

func (p *patchWriter) addAll(additions []diff.Change) {
	for _, c := range additions {
		if p.goesToIndex(c.Path) {
			edits := p.edits(parentOf(c.Path))
			edits.additions = append(edits.additions, c.Path.Last().New)
		}
	}
	for _, edits := range p.lists {
		slices.Sort(edits.additions)
		edits.inserted = make(tally, len(edits.additions))
	}
	for _, c := range additions {
		switch last, list := c.Path.Last(), parentOf(c.Path); {
		case p.goesToIndex(c.Path):
			p.write("add", p.pointer(list)+"/"+strconv.Itoa(p.edits(list).insert(last.New)), c.New)
		case last.IsItem:
			p.write("add", p.pointer(list)+"/-", c.New)
		default:
			p.write("add", p.pointer(c.Path), c.New)
		}
	}
}

func (p *patchWriter) goesToIndex(path diff.Path) bool {
	return path.Last().IsItem && (path.Last().ID == nil || parentOf(path).OrderMatters(p.section.Old, p.section.New))
}
