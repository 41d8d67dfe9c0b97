package diffreport

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// asPatch returns an RFC 6902 patch: the replacements, then the removals, then the additions.
// Each operation shifts the indexes that the later ones must use, which patchWriter keeps track of.
func asPatch(report compare.Report) (*document.Node, error) {
	if !isOneDocument(report) {
		return nil, errors.New("a JSON patch is for one document, so it takes neither directories nor several documents; use --output json")
	}
	section := report.Sections[0]
	for _, c := range section.Changes {
		if c.Masked && c.Type != diff.Unchanged {
			return nil, fmt.Errorf("%s holds a secret; a JSON patch of it needs --show-secrets", c.Path)
		}
	}
	byType := changesByType(section)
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

func isOneDocument(report compare.Report) bool {
	if report.Directories || len(report.Sections) != 1 {
		return false
	}
	return report.Sections[0].Document == ""
}

// changesByType groups the changes by the operation that they need.
// A reordered list is replaced whole, so the changes inside it are dropped.
func changesByType(section compare.Section) map[diff.Type][]diff.Change {
	changes := slices.Clone(section.Changes)
	reordered := map[string]bool{}
	for i, c := range changes {
		if c.Move != nil {
			changes[i] = *c.Move
		}
		if changes[i].Order {
			reordered[changes[i].Path.OldPointer()] = true
		}
	}
	byType := map[diff.Type][]diff.Change{}
	for _, c := range changes {
		if within(c.Path, reordered) {
			continue
		}
		if c.Order {
			c.New = c.Path.InNew(section.New)
		}
		last := c.Path.Last()
		itemExists := last.IsItem && last.Old != diff.None
		if c.Type == diff.Added && itemExists {
			c.Type = diff.Modified // It only looks added, because --ignore has cut all of the old item.
		}
		byType[c.Type] = append(byType[c.Type], c)
	}
	return byType
}

func parentOf(path diff.Path) diff.Path { return path[:max(len(path)-1, 0)] }

// within reports whether path leads into one of the lists, which are keyed by OldPointer.
func within(path diff.Path, lists map[string]bool) bool {
	if len(lists) == 0 {
		return false
	}
	for i, step := range path {
		if step.IsItem && lists[path[:i].OldPointer()] {
			return true
		}
	}
	return false
}

// highestFirst orders the removals from each list by descending index, so that none shifts the next.
// All other removals keep their positions.
func highestFirst(removals []diff.Change) []diff.Change {
	places := map[string][]int{}
	for i, c := range removals {
		if c.Path.Last().IsItem {
			list := parentOf(c.Path).OldPointer()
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
	// lists is keyed by OldPointer.
	lists map[string]*listEdits
}

func (p *patchWriter) edits(list diff.Path) *listEdits {
	key := list.OldPointer()
	if p.lists[key] == nil {
		p.lists[key] = &listEdits{length: len(list.InOld(p.section.Old).Elements())}
	}
	return p.lists[key]
}

// pointer returns the JSON Pointer of a path after the operations so far.
func (p *patchWriter) pointer(path diff.Path) string {
	original, current := "", ""
	for _, step := range path {
		if step.IsItem {
			current += "/" + strconv.Itoa(p.lists[original].currentIndex(step.Old))
			original += "/" + strconv.Itoa(step.Old)
		} else {
			key := diff.Pointer(step.Key)
			current += key
			original += key
		}
	}
	return current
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
		last, list := c.Path.Last(), parentOf(c.Path)
		switch {
		case p.goesToIndex(c.Path):
			index := p.edits(list).insert(last.New)
			p.write("add", p.pointer(list)+"/"+strconv.Itoa(index), c.New)
		case last.IsItem:
			p.write("add", p.pointer(list)+"/-", c.New)
		default:
			p.write("add", p.pointer(c.Path), c.New)
		}
	}
}

// goesToIndex reports whether an addition is an item whose position matters. Any other item is appended.
func (p *patchWriter) goesToIndex(path diff.Path) bool {
	last := path.Last()
	if !last.IsItem {
		return false
	}
	return last.ID == nil || parentOf(path).OrderMatters(p.section.Old, p.section.New)
}
