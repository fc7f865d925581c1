package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"kafka-adapter/adapter"
	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/catchup"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/replay"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// readAhead is what a watch's fetcher may hold. The engine has a queue of its own,
// so this need only keep a fetch on its way.
const readAhead = 8 << 20

// watchFeed is the card.Feed of a topic. Each Turn is one claim.
type watchFeed struct {
	*card.Watch
	settings *commands.Consumer

	env        *card.Env
	feed       *feed.Feed
	file       *adapter.FileStore
	set        *catchup.Set // under -CU
	errorTopic *write.ErrorTopic
	claimed    bool // there has been a claim

	mu       sync.Mutex
	pool     *write.Pool
	missing  error // a topic or partition that is not there yet
	catching catchUpState
	group    *card.Group
}

// Feed implements card.Trigger.
func (in *InputCard) Feed(w *card.Watch) card.Feed {
	return &watchFeed{Watch: w, settings: in.settings}
}

func (f *watchFeed) Open(ctx context.Context, env *card.Env) (err error) {
	if f.feed != nil {
		return nil
	}
	s := sessionOf(env)
	f.env = env
	f.mu.Lock()
	f.pool = s.pool
	f.mu.Unlock()
	options := feed.Options{Watch: true, Name: f.Name, Store: f.Offsets, ReadAhead: readAhead, Ownership: ownership(env)}
	if f.OffsetFile != "" {
		if err := f.openFile(ctx); err != nil {
			return err
		}
		options.Store = f.file
	}
	_, options.StoreLasts = options.Store.(*adapter.FileStore)
	if f.settings.CatchUp != "" {
		f.set, err = s.pool.CatchUpSet(f.settings.Connection, f.settings.CatchUp, f.settings.Topics)
	}
	if err == nil && f.settings.ErrorTopic != "" {
		f.errorTopic, err = s.pool.ErrorTopic(f.settings, f.Name)
	}
	if err == nil {
		f.feed, err = feed.New(s.pool, f.settings, options)
	}
	switch {
	case err != nil:
		return fault.Mark(fault.NeedsPerson, err)
	case f.feed.Grouped():
		s.member = "-" + f.Name + "-" + cmp.Or(f.settings.InstanceID, strings.ToLower(rand.Text()[:12]))
	case f.usesGroup():
		env.Warn("named partitions are not shared with other launchers; give -TP topics alone to join the group")
	}
	return nil
}

// openFile also catches another watch's offset file, or a name mistyped in it,
// either of which would quietly start this watch where -AOR says.
func (f *watchFeed) openFile(ctx context.Context) (err error) {
	f.file, err = adapter.OpenFileStore(f.OffsetFile)
	if err != nil {
		return fault.Mark(fault.NeedsPerson, err)
	}
	stored, _ := f.file.Load(ctx, nil) // it fails only when closed
	for _, topic := range logpos.TopicNames(logpos.Sorted(stored)) {
		if !match.Reads(f.settings, topic) {
			f.env.Log.Warn("the offset file has a topic that this watch does not read", "file", f.OffsetFile, "topic", topic)
		}
	}
	return nil
}

func (f *watchFeed) Next(ctx context.Context, resumers []work.Resumer) (*card.Turn, error) {
	if f.set != nil {
		if err := f.set.Follow(ctx); err != nil {
			return nil, fault.Default(fault.SourceDown, err)
		}
	}
	f.feed.SetResumers(resumers)
	claim, err := f.feed.Claim(ctx)
	if err != nil {
		return nil, err
	}
	missing := claim.Missing(ctx)
	f.mu.Lock()
	f.missing = missing
	f.mu.Unlock()

	turn := &card.Turn{}
	if f.errorTopic != nil {
		turn.Errors, turn.Always = f.errorTopic, true
	}
	var tally *engine.Tally
	logAssigned := func() { f.env.Log.Info("assigned", "partitions", describePartitions(turn.Source.Starts())) }
	rebalanced := wait.NewSignal()
	turn.Source = claim.Source(func() {
		rebalanced.Raise()
		tally.AddRebalance()
		logAssigned()
	})
	turn.Attend = func(ctx context.Context, en *engine.Engine) func() {
		tally = en.Tally
		if f.claimed {
			tally.AddRebalance()
		}
		f.claimed = true
		logAssigned()
		stopCatchingUp := f.catchUp(ctx, claim, en)
		stopDescribing := f.followGroup(ctx, claim, rebalanced)
		return func() {
			stopDescribing()
			stopCatchingUp()
			claim.Release()
		}
	}
	return turn, nil
}

// Fenced starts a member afresh. Its transactional id is its own, so it is fenced only when it has stalled for longer
// than a transaction lasts. But the id follows group.instance.id: if a second launcher has that, to start afresh would fence it in turn.
func (f *watchFeed) Fenced(ctx context.Context, cause error) (time.Duration, error) {
	if !f.feed.Grouped() {
		return 0, cause
	}
	if err := f.feed.CheckFenced(ctx); fault.Classify(err) != fault.InDoubt {
		return 0, err
	}
	return 0, nil
}

// Leave implements card.Leaver. It stores the offsets of failed commits (-OCRC), and leaves the group.
func (f *watchFeed) Leave() (err error) {
	if f.feed != nil {
		err = f.feed.Close()
	}
	f.feed = nil
	return err
}

func (f *watchFeed) Close() error {
	err := f.Leave()
	if f.file != nil {
		err = errors.Join(err, f.file.Close())
	}
	f.file = nil
	return err
}

func (f *watchFeed) Status() card.Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	status := card.Status{Partitioned: true, ErrorTopic: f.settings.ErrorTopic, Restart: "reading on from the stored offsets", CatchUp: f.catchUpStatus()}
	status.Group = f.group
	if f.missing != nil {
		status.Note = "waiting for its input: " + engine.Reason(f.missing)
	}
	return status
}

func (*watchFeed) Describe(p work.Partition, offset int64, reason string) string {
	return fault.ShortPlace(p.Topic, p.Index, offset) + ": " + reason
}

func (*watchFeed) Explain(err error) error { return err }

// SkipTo implements card.Skipper.
func (f *watchFeed) SkipTo(topic string) (engine.SetAsider, error) {
	if err := commands.CheckTopicName(topic); err != nil {
		return nil, fault.New(fault.Usage, "%q is no topic to save the message in: %w", topic, err)
	}
	if match.Reads(f.settings, topic) {
		return nil, fault.Refuse("the watch reads "+topic+", so the message would come back", "name another topic")
	}
	if err := RefuseOutput(f.Deck, topic); err != nil {
		return nil, err
	}
	settings := *f.settings
	settings.ErrorTopic = topic
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.pool.ErrorTopic(&settings, f.Name)
}

// Shelf opens the messages that the watch has set aside.
func (f *watchFeed) Shelf() (*replay.Shelf, error) { return replay.Open(f.Name, f.settings) }
