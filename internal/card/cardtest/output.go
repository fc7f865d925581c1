package cardtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"kafka-adapter/internal/work"
)

// Subject is a new, empty place to write to.
type Subject struct {
	// Add queues a line of text for it.
	Add func(u *work.Unit, line string) error
	// Read returns the lines that a reader sees, in order.
	Read func() []string
	// Keeps says that Abort cannot take back what Prepare wrote, and Repeats
	// that another commit of the same units then writes it again.
	Keeps, Repeats bool
}

var (
	errInjected = errors.New("injected failure")
	offsets     = work.Offsets{{Topic: "orders"}: {Offset: 7}}
)

// RunOutput checks, through work.Commit, what every output promises.
func RunOutput(t *testing.T, subject func(*testing.T) Subject) {
	run := func(name string, test func(*trial)) {
		t.Run(name, func(t *testing.T) { test(&trial{T: t, Subject: subject(t)}) })
	}
	run("is visible before the offsets are stored", (*trial).visibleFirst)
	run("shows nothing after an early failure", (*trial).earlyFailure)
	run("takes back what it can after a late failure", (*trial).lateFailure)
	run("is not written again when only the offsets failed", (*trial).offsetsFailure)
	run("keeps concurrent commits whole", (*trial).concurrent)
}

type trial struct {
	*testing.T
	Subject
	group Group
}

func (t *trial) unit(lines ...string) *work.Unit {
	u := new(work.Unit)
	t.Cleanup(u.Rollback)
	for _, line := range lines {
		t.must(t.Add(u, line))
	}
	u.Enlist(t.group.Done(offsets))
	return u
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) fails(ctx context.Context, u *work.Unit) {
	t.Helper()
	if err := u.Commit(ctx); !errors.Is(err, errInjected) {
		t.Fatalf("the commit returned %v, want the injected failure", err)
	}
	if stored := t.group.Stored(); len(stored) > 0 {
		t.Errorf("the failed commit stored %v", stored)
	}
}

func (t *trial) shows(want ...string) {
	t.Helper()
	if got := t.Read(); !slices.Equal(got, want) {
		t.Errorf("a reader sees %q, want %q", got, want)
	}
}

func (t *trial) visibleFirst() {
	t.group.Hook = func(_ context.Context, step Step) error {
		if step == Commit {
			t.shows("a", "b", "c")
		} else {
			t.shows()
		}
		return nil
	}
	t.must(work.Commit(t.Context(), t.unit("a", "b"), t.unit("c")))
	if len(t.group.Stored()) == 0 {
		t.Error("no offset was stored")
	}
	t.group.Hook = nil
	t.must(t.unit("d").Commit(t.Context()))
	t.shows("a", "b", "c", "d")
}

func (t *trial) earlyFailure() {
	u, other := t.unit("a"), &Memory{}
	t.must(u.Write(other, work.Partition{}, nil))
	for _, step := range []Step{Check, Open, Begin, Write, Prepare, Publish} {
		if step == Publish && t.Keeps {
			continue // by then it is prepared
		}
		t.group.Hook, other.Hook = FailAt(step, errInjected), FailAt(step, errInjected)
		t.fails(t.Context(), u)
		t.shows()
	}
	t.group.Hook, other.Hook = nil, nil
	t.must(u.Commit(t.Context()))
	t.shows("a")
}

// lateFailure fails an output that is prepared after the subject. It ends the context too, as a signal would.
func (t *trial) lateFailure() {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	u, other := t.unit("a"), &Memory{Label: "~last", Late: true}
	other.Hook = func(_ context.Context, step Step) error {
		if step != Prepare {
			return nil
		}
		cancel()
		return errInjected
	}
	t.must(u.Write(other, work.Partition{}, nil))
	t.fails(ctx, u)
	if t.Keeps {
		t.shows("a")
	} else {
		t.shows()
	}
	other.Hook = nil
	t.must(u.Commit(t.Context()))
	if t.Repeats {
		t.shows("a", "a")
	} else {
		t.shows("a")
	}
}

func (t *trial) offsetsFailure() {
	u := t.unit("a")
	t.group.Hook = FailAt(Commit, errInjected)
	t.fails(t.Context(), u)
	t.shows("a")
	t.group.Hook = nil
	t.must(t.Add(u, "b"))
	t.must(u.Commit(t.Context()))
	t.shows("a", "b")
}

func (t *trial) concurrent() {
	var want []string
	var commits sync.WaitGroup
	for i := range 4 {
		first, second := fmt.Sprint(i, " first"), fmt.Sprint(i, " second")
		want = append(want, first, second)
		u := t.unit(first, second)
		commits.Go(func() {
			if err := u.Commit(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	commits.Wait()
	got := t.Read()
	// Commits may pass each other, but each keeps its own order.
	slices.SortStableFunc(got, func(a, b string) int { return int(a[0]) - int(b[0]) })
	if !slices.Equal(got, want) {
		t.Errorf("a reader sees %q, want %q", got, want)
	}
}
