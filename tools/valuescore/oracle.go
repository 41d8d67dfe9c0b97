package main

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// chart is the folder of one version.
type chart string

func (c chart) defaults() (*document.Node, error) {
	name := filepath.Join(string(c), "values.yaml")
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	documents, err := document.ParseYAML(name, data, document.Options{Dialect: document.Kubectl, Duplicate: func(error) {}})
	return document.NewList(documents...).At(0), err
}

// template returns the lines that helm prints, or nil if it refuses the values.
func (c chart) template(given *document.Node) []string {
	cmd := exec.Command("helm", "template", "release", string(c), "--kube-version", source.DefaultKubeVersion, "-f", "-")
	cmd.Stdin = bytes.NewReader(given.YAML())
	out, err := cmd.Output()
	if err != nil {
		return nil
	}
	return strings.Split(string(out), "\n")
}

// comparer returns a function that tells whether other values change the output, apart from the lines that differ on every run.
func (c chart) comparer(given *document.Node) func(other *document.Node) bool {
	first, second := c.template(given), c.template(given)
	return func(other *document.Node) bool {
		lines := c.template(other)
		if len(lines) != len(first) {
			return true
		}
		for i, line := range lines {
			if line != first[i] && first[i] == second[i] {
				return true
			}
		}
		return false
	}
}

// deadByHelm returns the values that change the old version's output, and whose content makes no difference to the new one's.
func deadByHelm(old, next chart, given *document.Node) (dead []string, err error) {
	defaults, err := old.defaults()
	if err != nil {
		return nil, err
	}
	changesOld, changesNew := old.comparer(given), next.comparer(given)
	for _, leaf := range values.Leaves(given) {
		others := []*document.Node{nil, another(leaf.Value), defaults.Get(leaf.Keys...)}
		isRead := slices.ContainsFunc(others, func(other *document.Node) bool { return changesNew(given.WithAt(leaf.Keys, other)) })
		if !isRead && changesOld(given.WithAt(leaf.Keys, nil)) {
			dead = append(dead, leaf.Key())
		}
	}
	return dead, nil
}

// draw returns values that differ from the old defaults, and that both versions accept.
func draw(old, next chart, count int, random *rand.Rand) (*document.Node, error) {
	oldDefaults, oldErr := old.defaults()
	newDefaults, newErr := next.defaults()
	if err := cmp.Or(oldErr, newErr); err != nil {
		return nil, err
	}
	leaves := values.Leaves(oldDefaults)
	random.Shuffle(len(leaves), func(i, j int) { leaves[i], leaves[j] = leaves[j], leaves[i] })

	given := document.NewMap()
	add := func(leaf values.Entry, limit int, isWanted func(more *document.Node) bool) {
		more := given.WithAt(leaf.Keys, another(leaf.Value))
		if len(values.Leaves(given)) >= limit || !isWanted(more) {
			return
		}
		if next.template(more) != nil && old.template(more) != nil {
			given = more
		}
	}
	// Most keys lie under a feature that is off, so the first half is of those that do something in the old version.
	changesOld := old.comparer(given)
	for _, leaf := range leaves {
		alone := document.NewMap().WithAt(leaf.Keys, another(leaf.Value))
		if newDefaults.Get(leaf.Keys...) == nil {
			add(leaf, count/2, func(*document.Node) bool { return changesOld(alone) })
		}
	}
	for _, leaf := range leaves {
		// To turn a feature off would hide the values that were drawn before.
		add(leaf, count, func(*document.Node) bool { return !leaf.Value.IsTrue() })
	}
	return given, nil
}

// another returns content of the same type that a user might have set.
func another(n *document.Node) *document.Node {
	switch n.Kind {
	case document.Bool:
		return document.NewBool(!n.IsTrue())
	case document.Number:
		number, _ := n.Int()
		return document.NewInt(number + 2)
	case document.List:
		return document.NewList(append(slices.Clone(n.Items), cmp.Or(n.At(0), document.NewString("extra")))...)
	case document.Map:
		return n.With("team", document.NewString("blue"))
	}
	return document.NewString(n.Text + "x")
}
