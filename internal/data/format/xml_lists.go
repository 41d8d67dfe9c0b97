package format

import (
	"slices"

	"hull.dev/hull/internal/data/document"
)

// shape is a tree of element names. It records which of them are a list in at least one place of any file.
type shape struct {
	isList   bool
	children map[string]*shape
}

// wrapLists turns a lone element into a list of one, wherever the same element is a list elsewhere in the files.
func wrapLists(xmlFiles, all []*File) {
	if len(xmlFiles) == 0 {
		return
	}
	var s shape
	for _, file := range all {
		for _, n := range file.Documents {
			s.learn(n)
		}
	}
	for _, file := range xmlFiles {
		file.Documents[0] = s.wrap(file.Documents[0])
	}
}

func (s *shape) learn(n *document.Node) {
	s.isList = s.isList || n.Kind == document.List
	for _, item := range n.Items {
		s.learn(item)
	}
	for _, f := range n.Fields {
		if s.children == nil {
			s.children = map[string]*shape{}
		}
		if s.children[f.Key] == nil {
			s.children[f.Key] = &shape{}
		}
		s.children[f.Key].learn(f.Value)
	}
}

func (s *shape) wrap(element *document.Node) *document.Node {
	if element.Kind != document.Map {
		return element
	}
	fields := slices.Clone(element.Fields)
	for i, f := range fields {
		child := s.children[f.Key]
		fields[i].Value = child.wrap(f.Value)
		if !child.isList || f.Value.IsScalar() {
			continue
		}
		items := []*document.Node{fields[i].Value}
		if f.Value.Kind == document.List {
			items = slices.Clone(f.Value.Items)
			for j, item := range items {
				items[j] = child.wrap(item)
			}
		}
		fields[i].Value = document.NewList(items...)
	}
	return document.NewMap(fields...)
}
