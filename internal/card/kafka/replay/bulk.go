package replay

import (
	"context"
	"log/slog"
	"sync"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/work"
)

// Bulk keeps the replay of a whole topic and the replay of single messages (Shelf) from sending the same message twice.
// Between two replays of a whole topic, only their -GID records what was sent, so that users can set its offsets back.
type Bulk struct {
	cluster *cluster.Cluster
	log     *slog.Logger
	warned  sync.Once
	loaded  map[work.Partition]marks
	sending map[work.Partition][]mark // the last few of each partition
}

// NewBulk returns a Bulk for error topics on a cluster.
func NewBulk(c *cluster.Cluster, log *slog.Logger) *Bulk {
	return &Bulk{cluster: c, log: log, loaded: map[work.Partition]marks{}, sending: map[work.Partition][]mark{}}
}

// Chosen says whether a Shelf has sent m back.
func (b *Bulk) Chosen(ctx context.Context, m *header.Message) (State, error) {
	ms, known := b.loaded[partitionOf(m)]
	if !known {
		var err error
		// A user who may replay need not have a right to the marks.
		if ms, err = loadMarks(ctx, b.cluster, partitionOf(m)); wire.Is(err, kafka.GroupAuthorizationFailed) {
			b.warn(err)
		} else if err != nil {
			return Unsure, err
		}
		b.loaded[partitionOf(m)] = ms
	}
	if k, _ := ms.find(markOf(m, inBulk)); k.sign == inBulk {
		return Waiting, nil
	}
	return ms.state(m), nil
}

// Sending notes that m is in the next commit.
func (b *Bulk) Sending(m *header.Message) {
	earlier := b.sending[partitionOf(m)]
	b.sending[partitionOf(m)] = append(earlier[max(len(earlier)+1-searched, 0):], markOf(m, inBulk))
}

// Sent is called after that commit, and marks as many of its messages as a Shelf can list. A failure is only a warning,
// because the messages are sent, and an error would make the user send them again.
func (b *Bulk) Sent(ctx context.Context) {
	for p, sent := range b.sending {
		err := editMarks(ctx, b.cluster, p, sent[len(sent)-1], func(ms marks) marks {
			for _, k := range sent {
				if old, found := ms.find(k); found && old.sign != inBulk {
					k.sign = chosen
				}
				ms = ms.with(k)
			}
			return ms
		})
		if err != nil {
			b.warn(err)
		}
	}
	clear(b.sending)
	clear(b.loaded) // a long replay sees what is chosen while it runs
}

func (b *Bulk) warn(err error) {
	b.warned.Do(func() {
		b.log.Warn("this replay and those from a launcher's page may send a message twice: " + err.Error())
	})
}
