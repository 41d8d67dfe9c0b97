package watch

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
)

// A task is something that a follower has to do. Only compareOne and recheckOne have a key.
type task struct {
	kind taskKind
	key  Key
}

type taskKind int

const (
	// startRound does nothing but wake the follower, which reads its inbox and retries what has failed.
	startRound taskKind = iota
	// compareAll makes every release and group due.
	compareAll
	// recheckOne makes a release or a group due, if it is still waiting for that. See follower.recheckAfter.
	recheckOne
	// discoverKinds runs the discovery of the cluster's APIs again.
	discoverKinds
	// compareOne compares a release or a group.
	compareOne
	// searchRecords looks for the releases that objects name, and that do not have them.
	searchRecords
	// regroup sorts the objects that are in no release into groups.
	regroup
)

// debounce lets the writes of one command arrive, so that they cost one comparison.
const debounce = 20 * time.Millisecond

// workQueue holds a follower's tasks, each at most once.
//
// A controller takes one task at a time from client-go's queue. A follower takes all that are ready, since it reads many
// releases in fewer requests than one by one, and must publish no findings that a task of the same round would take back.
type workQueue struct {
	// incoming is for tasks from other goroutines, and for those with a delay.
	incoming workqueue.TypedDelayingInterface[task]
	// due has the tasks of the present round. One task may add another for later in the round,
	// and one that fails stays for the next. Only the follower's own goroutine uses it.
	due sets.Set[task]
}

func newWorkQueue(due ...task) workQueue {
	return workQueue{incoming: workqueue.NewTypedDelayingQueue[task](), due: sets.New(due...)}
}

// wait blocks until a task comes in, and then makes it due, with all that follow it at once.
// It returns false when the queue has been shut down.
func (q workQueue) wait() bool {
	if !q.takeOne() {
		return false
	}
	time.Sleep(debounce)
	for range q.incoming.Len() {
		q.takeOne()
	}
	return true
}

func (q workQueue) takeOne() bool {
	t, shutDown := q.incoming.Get()
	if shutDown {
		return false
	}
	q.incoming.Done(t)
	q.due.Insert(t)
	return true
}

// add, isDue and done are for the tasks that have no key.
func (q workQueue) add(kind taskKind)        { q.due.Insert(task{kind: kind}) }
func (q workQueue) isDue(kind taskKind) bool { return q.due.Has(task{kind: kind}) }
func (q workQueue) done(kind taskKind)       { q.due.Delete(task{kind: kind}) }

// compare makes a comparison due.
func (q workQueue) compare(key Key) { q.due.Insert(task{compareOne, key}) }

// keys returns the keys of the due tasks of one kind.
func (q workQueue) keys(kind taskKind) (keys []Key) {
	for t := range q.due {
		if t.kind == kind {
			keys = append(keys, t.key)
		}
	}
	return keys
}
