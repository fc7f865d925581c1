// Package feed owns partitions and their offsets. A Feed turns a consumer's settings into one Claim after another.
package feed

import (
	"cmp"
	"context"
	"sync"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

const (
	defaultReadAhead = 32 << 20
	// closeTime bounds the last try to store offsets.
	closeTime = 5 * time.Second
	// reportTime bounds the report of a failed commit.
	reportTime = 10 * time.Second
)

// Options says who reads a Feed.
type Options struct {
	// Watch applies a watch's rules: missing topics are awaited, and stored offsets beat -TP, -FROM and -TAIL.
	Watch bool
	Name  string // of the watch, for -ETP reports
	// Store replaces the group's offsets, and means that partitions are read directly.
	Store logpos.Store
	// StoreLasts says that Store never forgets an offset, so that unchanged ones need not be stored again.
	StoreLasts bool
	// Mirrors says that the reader keeps what the log holds. It starts afresh if the log loses its position.
	Mirrors   bool
	ReadAhead int // bytes
	Ownership
}

// Feed turns a consumer's settings into claims on partitions, one after another.
type Feed struct {
	pool     *write.Pool
	cluster  *cluster.Cluster
	loan     *conn.Loan // of cluster
	settings *commands.Consumer
	options  Options
	topics   []string
	matches  *match.Matches // -TP with its patterns resolved
	matched  bool           // they have been, at least once
	from     time.Time
	commits  bool
	reset    commands.Reset // -AOR
	grouped  bool
	member   *group.Member

	resumers []work.Resumer
	// outputs is resumers, even where the way of committing leaves those nothing to note. The trail leads to their files.
	outputs       []work.Resumer
	trail         string
	trailComplete bool

	// storing lets one call at a time write offsets, or use the Store.
	storing        sync.Mutex
	refreshed      time.Time // when a claim last began with a refresh
	stopRefreshing func()

	mu sync.Mutex
	// firstCounts is how many partitions each topic had when the group began to read it.
	firstCounts map[string]int
	// progress holds the positions that were committed through this feed. A feed that stores no offsets keeps them only
	// here.
	progress work.Offsets
	// unsaved holds the offsets of failed commits. Under -OCRC, reading goes on and the next commit includes them.
	unsaved  work.Offsets
	failures int64 // of commits, in a row
	current  *Claim
	// kept holds the offsets that are known to be stored.
	kept map[work.Partition]keptOffset

	ids     map[string]cluster.TopicID // as last seen
	deleted map[cluster.TopicID]bool
	// recreated holds the topics whose re-creation no claim has dealt with yet.
	recreated map[string]bool
	// outdated holds the partitions whose stored offset belongs to a deleted topic, unless a topic id is stored with
	// it.
	outdated map[work.Partition]bool
	// newMatch holds the topics that a pattern took after reading had begun, and gone the matches that were deleted.
	newMatch, gone map[string]bool
}

// New returns a feed that connects at its first Claim.
func New(p *write.Pool, s *commands.Consumer, options Options) (*Feed, error) {
	loan, err := p.Borrow(s.Connection)
	if err != nil {
		return nil, err
	}
	options.ReadAhead = cmp.Or(options.ReadAhead, defaultReadAhead)
	f := &Feed{
		pool: p, cluster: loan.Cluster, loan: loan, settings: s, options: options, from: s.From, commits: s.Commits(),
		firstCounts: map[string]int{}, progress: work.Offsets{}, unsaved: work.Offsets{}, kept: map[work.Partition]keptOffset{},
		ids: map[string]cluster.TopicID{}, deleted: map[cluster.TopicID]bool{}, recreated: map[string]bool{}, outdated: map[work.Partition]bool{},
		stopRefreshing: func() {}, matches: match.In(s, nil, nil), newMatch: map[string]bool{}, gone: map[string]bool{},
	}
	if s.FromAge > 0 {
		f.from = time.Now().Add(-s.FromAge)
	}
	if options.Watch {
		f.commits = s.Commit != commands.CommitNever && (s.Group != "" || options.Store != nil)
	}
	f.reset = s.Reset
	if f.commits && !s.ResetGiven && s.Reset == commands.ResetLatest {
		// The commands alone do not show that a watch stores offsets, for it may have a Store.
		f.reset = commands.ResetEarliest
	}
	f.grouped = f.commits && options.Store == nil
	for _, topic := range s.Topics {
		f.grouped = f.grouped && (topic.Partition == commands.Unnamed || options.Watch && topic.Partition == commands.EveryPartition)
	}
	f.topics = f.matches.Names()
	if options.Member != nil {
		f.grouped, f.member = true, options.Member
	} else if f.grouped {
		f.member = group.NewMember(f.cluster, group.Config{
			Group: s.Group, InstanceID: s.InstanceID, Topics: f.topics, Assignors: s.Assignors, Incremental: options.Watch,
			SessionTimeout: s.SessionTimeout, Heartbeat: s.Heartbeat, RebalanceTimeout: s.RebalanceTimeout,
			ConsumerProtocol: s.GroupProtocol == commands.ProtocolConsumer, RemoteAssignor: s.RemoteAssignor, Log: p.Log,
		})
	}
	return f, nil
}

// Grouped reports whether the feed shares its partitions with a group.
func (f *Feed) Grouped() bool { return f.grouped }

// Close tries once more to store the offsets of failed commits (-OCRC), and leaves the group.
func (f *Feed) Close() (err error) {
	defer f.loan.Return()
	f.stopRefreshing()
	if claim := f.current; claim != nil {
		claim.Release()
		if len(f.unsaved) > 0 {
			ctx, cancel := context.WithTimeout(context.Background(), closeTime)
			defer cancel()
			err = claim.save(ctx, nil)
		}
		f.current = nil
	}
	if f.grouped {
		f.member.Leave()
	}
	return err
}

// countPartitions returns how many partitions each of the feed's topics has, and learns their ids.
func (f *Feed) countPartitions(ctx context.Context) (counts map[string]int, err error) {
	limit := f.settings.Connection.APITimeout
	if f.options.Watch { // it tries again by itself, and shows the outage meanwhile
		limit = min(limit, f.settings.Connection.ConnectTimeout)
	}
	var missing string
	err = f.cluster.RetryFor(ctx, limit, func(ctx context.Context) error {
		f.cluster.Forget(f.topics...)
		topics, err := f.cluster.Lookup(ctx, f.topics, false)
		counts, missing = map[string]int{}, ""
		for _, name := range f.topics {
			counts[name] = len(topics[name].Partitions)
			if f.options.Mirrors && f.current != nil && f.current.hasShrunk(topics[name]) {
				f.current.noteShrunk(name)
			}
			if !topics[name].Missing() {
				err = cluster.Worse(err, cmp.Or(topics[name].Err, f.noteTopicID(topics[name])))
			} else if match.IsNamed(f.settings.Topics, name) {
				missing = cmp.Or(missing, name)
			}
		}
		return err
	})
	if err == nil && missing != "" && !f.options.Watch {
		return nil, f.cluster.MissingTopic(ctx, missing)
	}
	return counts, fault.UnlessOutage(err)
}

// namedPartitions returns the partitions that -TP names.
func (f *Feed) namedPartitions(counts map[string]int) ([]work.Partition, error) {
	named := map[work.Partition]bool{}
	for _, topic := range f.matches.Topics {
		count := counts[topic.Name]
		switch {
		case topic.Partition < 0:
			for index := range count {
				named[work.Partition{Topic: topic.Name, Index: int32(index)}] = true
			}
		case int(topic.Partition) < count:
			named[work.Partition{Topic: topic.Name, Index: topic.Partition}] = true
		case !f.options.Watch:
			return nil, cluster.MissingPartition(work.Partition{Topic: topic.Name, Index: topic.Partition}, count)
		}
	}
	return logpos.Sorted(named), nil
}

// everyPartition lists all partitions of the given topics.
func everyPartition(counts map[string]int) []work.Partition {
	partitions := []work.Partition{}
	for topic, count := range counts {
		for index := range count {
			partitions = append(partitions, work.Partition{Topic: topic, Index: int32(index)})
		}
	}
	return partitions
}
