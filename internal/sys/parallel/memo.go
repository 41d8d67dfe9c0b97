package parallel

import "sync"

// Memo works each result out once, however many ask for it at a time. A failure is not kept. Its zero value is ready.
type Memo[K comparable, V any] struct {
	results sync.Map
}

// Get returns the result for a key.
func (m *Memo[K, V]) Get(key K, work func() (V, error)) (V, error) {
	once := sync.OnceValues(work)
	entry, _ := m.results.LoadOrStore(key, &once)
	result, err := (*entry.(*func() (V, error)))()
	if err != nil {
		m.results.CompareAndDelete(key, entry)
	}
	return result, err
}
