package parallel

import "sync"

// Memo caches one result for each key. Callers that ask for a key at the same time share one computation.
// An error is not cached, so the next caller tries again. The zero value is ready for use.
type Memo[K comparable, V any] struct {
	results sync.Map
}

// Get returns the cached result for a key, and calls work if there is none.
func (m *Memo[K, V]) Get(key K, work func() (V, error)) (V, error) {
	once := sync.OnceValues(work)
	entry, _ := m.results.LoadOrStore(key, &once)
	result, err := (*entry.(*func() (V, error)))()
	if err != nil {
		m.results.CompareAndDelete(key, entry)
	}
	return result, err
}
