package store

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sandbox"
	"hull.dev/hull/internal/sys/parallel"
)

func TestLiveHolderKeepsTheLock(t *testing.T) {
	s := newSite(t)
	w := s.lock(s.direct, "ann", 2*shortLease)
	s.record(w, release.Pending, release.Content{})

	var told []string
	_, err := s.direct.AwaitFree(t.Context(), s.namespace, "web", 3*shortLease, func(l release.Lock) { told = append(told, l.Holder) })
	if held, ok := errors.AsType[*HeldError](err); !ok || held.Lock.Holder != "ann" || len(told) != 1 {
		t.Fatalf("got error %v after being told of %v, want to hear of ann once", err, told)
	}

	s.must(w.Unlock(t.Context(), func(r *release.Release) { r.Newest().Status = release.Deployed }))
	r, err := s.direct.AwaitFree(t.Context(), s.namespace, "web", 0, nil)
	if s.must(err); r.Lock != nil || r.Deployed() == nil {
		t.Errorf("after Unlock: lock %v, revisions %v", r.Lock, r.Revisions)
	}
	s.fails(w.Update(t.Context(), unchanged), ErrLockLost)
}

func TestDeadHolderIsSucceeded(t *testing.T) {
	s := newSite(t)
	dead := s.lock(s.direct, "ann", shortLease)
	s.record(dead, release.Pending, release.Content{})
	dead.Abandon()

	s.lock(s.direct, "bob", DefaultLease)
	if r := s.head(); r.Lock.Holder != "bob" || r.Newest().Status != release.Interrupted || !r.Unfinished() {
		t.Errorf("lock %v, revisions %v", r.Lock, r.Revisions)
	}
}

func TestLeaseIsOneThatOthersHonour(t *testing.T) {
	s := newSite(t)
	for _, lease := range []time.Duration{0, time.Hour} {
		w := s.lock(s.direct, "ann", lease)
		if got := s.head().Lock.LeaseSeconds; got != DefaultLease.Seconds() || w.lease != DefaultLease {
			t.Errorf("a lease of %v became %v, and is stored as %v s", lease, w.lease, got)
		}
		s.must(w.Unlock(t.Context(), unchanged))
	}
}

func TestOneOfManyWritersWins(t *testing.T) {
	s := newSite(t)
	for round := range 2 { // The first creates the head, and the second updates it.
		r, winners := s.head(), make(chan *Writer, 8)
		s.must(parallel.Each(make([]int, cap(winners)), func(int, int) error {
			w, err := s.direct.Lock(t.Context(), r, "racer", release.Install, DefaultLease)
			if err == nil {
				winners <- w
			} else if !errors.Is(err, ErrChanged) {
				return err
			}
			return nil
		}))
		if len(winners) != 1 {
			t.Fatalf("round %d has %d winners", round, len(winners))
		}
		s.must((<-winners).Unlock(t.Context(), func(r *release.Release) { r.Append(release.Revision{Number: r.NextNumber()}, 0) }))
		if got := len(s.head().Revisions); got != round+1 {
			t.Fatalf("round %d left %d revisions", round, got)
		}
	}
}

func TestLostLockStopsEveryWrite(t *testing.T) {
	s := newSite(t)
	first := s.lock(s.flaky, "ann", DefaultLease)
	revision := s.record(first, release.Pending, release.Content{})
	running := first.While(t.Context())

	// What a second run does once it takes the first for dead.
	for err := ErrChanged; err != nil; {
		var second *Writer
		if second, err = s.direct.Lock(t.Context(), s.head(), "bob", release.Upgrade, DefaultLease); err == nil {
			t.Cleanup(second.Abandon)
		} else {
			s.fails(err, ErrChanged)
		}
	}

	err := first.Unlock(t.Context(), func(r *release.Release) { r.Newest().Status = release.Deployed })
	if s.fails(err, ErrLockLost); !strings.Contains(err.Error(), "bob") {
		t.Errorf("%q does not name the new holder", err)
	}
	<-running.Done()
	s.fails(context.Cause(running), ErrLockLost)
	_, err = first.Put(t.Context(), release.Content{})
	s.fails(err, ErrLockLost)
	s.fails(first.Purge(t.Context()), ErrLockLost)
	if r := s.head(); r.Lock.Holder != "bob" || r.Find(revision.Number).Status != release.Interrupted {
		t.Errorf("lock %v, revisions %v", r.Lock, r.Revisions)
	}
	s.wantSecrets(2)
}

func TestRunThatCannotRenewStops(t *testing.T) {
	s := newSite(t)
	running := s.lock(s.flaky, "ann", shortLease).While(t.Context())
	s.proxy.Before(refuseRenewals)
	<-running.Done()
	s.fails(context.Cause(running), ErrLockLost)
}

func TestSuspendedRunRenewsBeforeItWrites(t *testing.T) {
	s := newSite(t)
	w := s.lock(s.flaky, "ann", DefaultLease)
	s.proxy.Before(refuseRenewals)
	w.renewed.Store(new(time.Now().Add(-DefaultLease)))
	_, err := w.Put(t.Context(), release.Content{})
	s.fails(err, ErrLockLost)
	s.wantSecrets(1)
}

func TestLostAnswers(t *testing.T) {
	s := newSite(t)
	s.proxy.After(cutEveryOtherWrite())
	w := s.lock(s.flaky, "ann", DefaultLease)
	revision := s.record(w, release.Deployed, release.Content{Notes: "hello"})
	s.must(w.Unlock(t.Context(), unchanged))

	r := s.head()
	record, err := s.direct.Load(t.Context(), r, revision)
	if s.must(err); r.Lock != nil || len(r.Revisions) != 1 || record.Content.Notes != "hello" {
		t.Errorf("lock %v, revisions %v, notes %q", r.Lock, r.Revisions, record.Content.Notes)
	}
	s.must(s.lock(s.flaky, "ann", DefaultLease).Purge(t.Context()))
	s.wantSecrets(0)
}

func TestSweepAfterAWriteInDoubt(t *testing.T) {
	s := newSite(t)
	w := s.lock(s.flaky, "ann", DefaultLease)
	blob, err := w.Put(t.Context(), release.Content{})
	s.must(err)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s.fails(w.Update(ctx, func(r *release.Release) {
		r.Append(release.Revision{Number: 1, Content: blob}, 0)
		s.proxy.After(func(sandbox.Request) sandbox.Fault {
			s.proxy.After(nil)
			interrupt()
			return sandbox.Fault{Cut: true}
		})
	}), context.Canceled)

	s.must(w.Sweep(t.Context()))
	if r := s.head(); len(r.Revisions) != 0 {
		t.Errorf("the head still names the swept blob: %v", r.Revisions)
	}
	s.wantSecrets(1)
}

func TestLabelOnTheHeadIsNoRival(t *testing.T) {
	s := newSite(t)
	w := s.lock(s.direct, "ann", DefaultLease)
	label := kube.Secrets.Ref(s.namespace, namePrefix+"web").Object().SetText("daily", "metadata", "labels", "backup")
	_, err := s.direct.Client.Apply(t.Context(), label, writeOptions)
	s.must(err)
	s.record(w, release.Deployed, release.Content{})
	if r := s.head(); r.Deployed() == nil || r.Secret.Label("backup") != "daily" {
		t.Errorf("revisions %v, labels %v", r.Revisions, r.Secret.Get("metadata", "labels"))
	}
}

func TestLatePurgeSparesTheNextRun(t *testing.T) {
	s := newSite(t)
	w := s.lock(s.flaky, "ann", shortLease)
	arrived, pass := make(chan struct{}), make(chan struct{})
	var once atomic.Bool
	s.proxy.Before(func(r sandbox.Request) sandbox.Fault {
		if r.Method == http.MethodDelete && once.CompareAndSwap(false, true) {
			close(arrived)
			<-pass
		}
		return sandbox.Fault{}
	})
	letPass := sync.OnceFunc(func() { close(pass) })
	defer letPass()
	purged := make(chan error, 1)
	go func() { purged <- w.Purge(t.Context()) }()
	select {
	case <-arrived:
	case err := <-purged:
		t.Fatalf("Purge sent no DELETE: %v", err)
	}

	s.record(s.lock(s.direct, "bob", DefaultLease), release.Deployed, release.Content{})
	letPass()
	if s.must(<-purged); s.head().Deployed() == nil {
		t.Error("the next run's record was deleted")
	}
}

func TestLongTextsDoNotBlockARelease(t *testing.T) {
	s := newSite(t)
	long := strings.Repeat("é\x1b", 2000)
	logs := []release.Log{{Pod: "web", Container: "main", Text: long}}
	s.must(s.lock(s.direct, "ann", DefaultLease).Unlock(t.Context(), func(r *release.Release) {
		for range release.MaxHistory {
			r.Append(release.Revision{Number: r.NextNumber(), Status: release.Failed, Reason: long, Description: long, Logs: logs}, 0)
		}
	}))
	if r := s.head(); len(r.Revisions) != release.MaxHistory || !strings.HasSuffix(r.Newest().Reason, "é…") {
		t.Errorf("%d revisions, newest %v", len(r.Revisions), r.Newest())
	}
	if r := s.head(); len(r.Newest().Logs) != 1 || r.Revisions[0].Logs != nil {
		t.Errorf("the newest revision has %d logs, and the oldest %d", len(r.Newest().Logs), len(r.Revisions[0].Logs))
	}
}
