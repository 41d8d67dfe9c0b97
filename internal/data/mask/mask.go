// Package mask keeps secrets out of what hull and datadiff print.
//
// A value is secret by its place (in a Secret, or under a name such as password: site.go and names.go),
// by its shape (such as a URL with a password in it: shapes.go), or because the [Masker] was told so.
// Once a secret is known, it is also found inside other texts, in the spellings that a template may give it (known.go).
// A Masker serves one release, so that one release's secrets hide nothing of another's.
//
// A secret that is a short, ordinary word is masked only in the fields that are secret:
// the user name postgres must not hide the image postgres:16. Any other secret is masked wherever it appears.
//
// A hash or another value that a template computes from a secret cannot be found by searching. It is found by
// rendering again with stand-ins for the secrets, and seeing which lines differ (standin.go and derived.go).
package mask

import (
	"sync"

	"hull.dev/hull/internal/data/document"
)

// What is printed in place of a secret. Before and After stand for two that differ.
const (
	Hidden = "***"
	Before = Hidden + before
	After  = Hidden + after

	before = " (before)"
	after  = " (after)"
)

// Masker learns the secrets of one release, and masks them. It is safe for concurrent use, and its zero value is ready.
//
// The Learn methods only queue their work, since most comparisons find nothing to print.
// So a Masker holds on to the documents that it was given until its first use, or until [Masker.Compact].
type Masker struct {
	// ShowSecrets shows everything, for --show-secrets. Set it before the first use.
	ShowSecrets bool

	mu      sync.RWMutex
	pending []func(*knowledge)
	known   knowledge
}

func (m *Masker) learn(update func(*knowledge)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending = append(m.pending, update)
}

// Compact does the queued learning now, so that the Masker keeps only the secrets and lets go of the documents.
func (m *Masker) Compact() {
	m.mu.RLock()
	upToDate := len(m.pending) == 0
	m.mu.RUnlock()
	if upToDate {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.known.init()
	for _, update := range m.pending {
		update(&m.known)
	}
	m.pending = nil
}

// read returns all that was learnt, under a read lock. The caller must call done.
func (m *Masker) read() (k *knowledge, done func()) {
	m.Compact()
	m.mu.RLock()
	return &m.known, m.mu.RUnlock
}

// LearnDocuments learns the values in Secrets and under names such as password, from objects or from values.
func (m *Masker) LearnDocuments(documents ...*document.Node) {
	m.learn(func(k *knowledge) { k.addDocuments(documents) })
}

// LearnTexts learns texts that are secret because of where they came from, such as an encrypted file.
func (m *Masker) LearnTexts(texts ...string) {
	m.learn(func(k *knowledge) {
		for _, text := range texts {
			k.addSecret(text)
		}
		k.decrypted = append(k.decrypted, texts...)
	})
}

// LearnPasswords learns texts that must be masked wherever they appear, even if they are ordinary words.
func (m *Masker) LearnPasswords(texts ...string) {
	m.learn(func(k *knowledge) {
		for _, text := range texts {
			k.addPassword(text)
		}
	})
}

// HideAll masks every field's value from now on. It is for a release whose secrets cannot be traced.
func (m *Masker) HideAll() { m.learn(func(k *knowledge) { k.hidesAll = true }) }

// Texts returns the strings and numbers of a tree.
func Texts(n *document.Node) (texts []string) {
	for inner := range n.All() {
		if canBeSecret(inner) {
			texts = append(texts, inner.Text)
		}
	}
	return texts
}

// canBeSecret reports whether n is a string or a number, other than "" and a boolean in quotes.
func canBeSecret(n *document.Node) bool {
	hasText := n.Is(document.String) || n.Is(document.Number)
	return hasText && !isBooleanOrEmpty(n.Text)
}
