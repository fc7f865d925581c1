package launcher

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
)

// Order says which events of a watch must run one after another.
type Order string

// The orders. Whichever is chosen, outputs are committed in the order of their
// partition's offsets.
const (
	// ByPartition runs a partition's events one at a time. It is the default.
	ByPartition Order = "partition"
	// ByKey runs different keys of a partition at once. Messages without a
	// key count as one key.
	ByKey Order = "key"
	// Unordered runs any events at once.
	Unordered Order = "none"
)

var engineOrders = map[Order]engine.Order{ByPartition: engine.ByPartition, ByKey: engine.ByKey, Unordered: engine.Unordered}

// PerPartition as Watch.Workers gives a watch as many workers as it has partitions.
const PerPartition = 0

// Retry says how a failed event is tried again before it goes to the error
// topic or, without -ETP, blocks its partition.
type Retry struct {
	// Attempts counts the first run too. The default is 3.
	Attempts int
	// Backoff is the wait between two attempts. The default is 1 s.
	Backoff time.Duration
}

// Watch runs a map for each event of the map's input: a message, a logical
// message under -LMM, or a file of a folder. Only Name and Map are required.
type Watch struct {
	// Name is made of letters, digits, dots, dashes and underscores.
	Name string
	// Map serves this watch alone.
	Map *Map
	// Schedule, unless it is empty, runs the map over all its input at set times, such as "0 18 * * *" or "@every 5m".
	// Zone is where those are, by default UTC. Workers and Order then have no effect, since runs never overlap.
	Schedule string
	Zone     string
	Missed   Missed
	// Workers is how many events may run at once. Under ByPartition the
	// partitions are dealt to the workers in turn.
	Workers int
	Order   Order
	Retry   Retry
	// CatchUp applies when the input has -CU.
	CatchUp CatchUp

	// Offsets keeps the watch's offsets in place of Kafka. The watch then
	// joins no group, and its outputs cannot have a -TID.
	Offsets adapter.OffsetStore
	// OffsetFile is short for an adapter.FileStore that is open while the watch runs.
	OffsetFile string

	// CommitInterval is the longest that finished events are gathered for one
	// commit. The default is 100 ms.
	CommitInterval time.Duration
	// ShutdownTimeout is how long running events get to finish and commit
	// when the watch is stopped. The default is 25 s.
	ShutdownTimeout time.Duration
}

func (w Watch) withDefaults() Watch {
	w.Order = cmp.Or(w.Order, ByPartition)
	w.Retry.Attempts = cmp.Or(w.Retry.Attempts, 3)
	w.Retry.Backoff = cmp.Or(w.Retry.Backoff, time.Second)
	w.CommitInterval = cmp.Or(w.CommitInterval, 100*time.Millisecond)
	w.ShutdownTimeout = cmp.Or(w.ShutdownTimeout, 25*time.Second)
	return w
}

func (w Watch) forTrigger() *card.Watch {
	return &card.Watch{
		Name: w.Name, Deck: w.loaded().Deck(true), Offsets: w.Offsets, OffsetFile: w.OffsetFile,
		ByKey: w.Order == ByKey, CatchUp: card.CatchUp(w.CatchUp),
	}
}

// newFeed returns a feed that serves only to check the watch.
func (w Watch) newFeed() card.Feed { return w.trigger().Feed(w.forTrigger()) }

func validName(name string) bool {
	return name != "" && utf8.RuneCountInString(name) <= 100 && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number) && !strings.ContainsRune("._-", r)
	})
}

func (w Watch) check() error {
	if !validName(w.Name) {
		return fault.Refuse(fmt.Sprintf("%q is not a name for a watch", w.Name), "use up to 100 letters, digits, dots, dashes and underscores")
	}
	if w.trigger() == nil {
		return fault.Refuse("watch "+w.Name+" has no Kafka input to listen on", "give input 1 of its map a command string, or a pattern such as file: inbox/*.csv, or give the watch a schedule")
	}
	w = w.withDefaults()
	if err := cmp.Or(w.checkWork(), w.newFeed().Check(), w.checkSchedule(), w.loaded().CheckState(true)); err != nil {
		return fmt.Errorf("watch %s: %w", w.Name, err)
	}
	return nil
}

func (w Watch) checkWork() error {
	_, known := engineOrders[w.Order]
	switch {
	case !known:
		return fault.Refuse(fmt.Sprintf("unknown order %q", w.Order), "use partition, key or none")
	case w.Workers < 0 || w.Retry.Attempts < 0 || min(w.Retry.Backoff, w.CommitInterval, w.ShutdownTimeout) < 0:
		return fault.Refuse("a count or a time is negative", "leave it out to get the default")
	case w.CatchUp.Checks < 0 || min(w.CatchUp.Lag, w.CatchUp.Interval) < 0:
		return fault.Refuse("a count or a time of catch-up is negative", "leave it out to get the default")
	}
	return nil
}

// checkAll checks watches that are to run side by side.
func checkAll(watches []Watch) error {
	if len(watches) == 0 {
		return fault.Refuse("there are no watches", "add one")
	}
	for i, w := range watches {
		if err := w.check(); err != nil {
			return err
		}
		for _, earlier := range watches[:i] {
			if err := checkPair(earlier, w); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkPair(a, b Watch) error {
	both := "watches " + a.Name + " and " + b.Name
	switch {
	case a.Name == b.Name:
		return fault.Refuse("two watches are named "+a.Name, "rename one")
	case a.Map == b.Map:
		return fault.Refuse(both+" share one Map", "make one for each")
	case a.Map.loaded.State != "" && a.Map.loaded.State == b.Map.loaded.State:
		return fault.Refuse(both+" both have state: "+a.Map.loaded.State+", which only one can own", "give each map's state a name of its own")
	}
	return a.newFeed().Rival(b.newFeed(), both)
}

// same reports whether a reload may leave w running in place of other.
func (w Watch) same(other Watch) bool {
	if !w.Map.same(other.Map) || !sameStore(w.Offsets, other.Offsets) {
		return false
	}
	w.Map, other.Map, w.Offsets, other.Offsets = nil, nil, nil, nil
	return w == other
}

func sameStore(a, b adapter.OffsetStore) bool {
	// Comparing two values of a type such as a map would panic.
	return (a == nil || reflect.ValueOf(a).Comparable()) && a == b
}
