// Package mask keeps secrets out of what hull and datadiff print.
//
// A value is secret by its place (in a Secret, or under a name such as password),
// by its shape (an address with a password in it), or because the [Masker] was told so.
// A Masker serves one release, so that one release's secrets hide nothing of another's.
//
// A secret that is a short, ordinary word is masked only in the fields that are secret:
// the user name postgres must not hide the image postgres:16. Any other is masked wherever it stands.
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

// Masker is safe for concurrent use, and its zero value is ready.
//
// Learning only queues work, since most comparisons find nothing to print.
// So a Masker holds on to what it was shown until its first use, or until [Masker.Compact].
type Masker struct {
	// Lifted shows everything, for --show-secrets. Set it before the first use.
	Lifted bool

	mu      sync.RWMutex
	lessons []func(*knowledge)
	known   knowledge
}

func (m *Masker) learn(lesson func(*knowledge)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lessons = append(m.lessons, lesson)
}

// Compact keeps only the secrets of what the Masker was shown.
func (m *Masker) Compact() {
	m.mu.RLock()
	pending := len(m.lessons)
	m.mu.RUnlock()
	if pending == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.known.init()
	for _, lesson := range m.lessons {
		lesson(&m.known)
	}
	m.lessons = nil
}

// read returns all that was learnt. The caller must call done.
func (m *Masker) read() (k *knowledge, done func()) {
	m.Compact()
	m.mu.RLock()
	return &m.known, m.mu.RUnlock
}

// LearnDocuments notes what stands in Secrets and under names such as password, in objects or in values.
func (m *Masker) LearnDocuments(documents ...*document.Node) {
	m.learn(func(k *knowledge) { k.addDocuments(documents) })
}

// LearnTexts notes texts that are secret because of where they came from, such as an encrypted file.
func (m *Masker) LearnTexts(texts ...string) {
	m.learn(func(k *knowledge) {
		for _, text := range texts {
			k.addSecret(text)
		}
		k.decrypted = append(k.decrypted, texts...)
	})
}

// LearnPasswords notes texts that are to be masked wherever they stand, even if they are ordinary words.
func (m *Masker) LearnPasswords(texts ...string) {
	m.learn(func(k *knowledge) {
		for _, text := range texts {
			k.addPassword(text)
		}
	})
}

// HideAll masks every field's value from now on. It is for a release of which nobody can tell what is secret.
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

// canBeSecret leaves out booleans, also those that are spelt as strings, and what is empty.
func canBeSecret(n *document.Node) bool {
	hasText := n.Is(document.String) || n.Is(document.Number)
	return hasText && !isSwitch(n.Text)
}
