package check

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/wire"
)

// feature is something of ours that a broker can give only if it serves some requests.
type feature struct {
	name     string
	requests []kmsg.Key
	needed   bool // by the commands that are being checked
}

func (p *Plan) features() []feature {
	reads, writes := p.side != commands.ProducerSide, p.side != commands.ConsumerSide
	grouped := reads && p.group != ""
	return []feature{
		{"reading", []kmsg.Key{kmsg.Metadata, kmsg.ListOffsets, kmsg.Fetch}, reads},
		{"writing", []kmsg.Key{kmsg.Metadata, kmsg.Produce}, writes},
		{"idempotent writing", []kmsg.Key{kmsg.InitProducerID}, p.idempotent},
		{"stored offsets (-GID)", []kmsg.Key{kmsg.OffsetFetch, kmsg.OffsetCommit}, grouped},
		{"sharing partitions in a group (-GID)", []kmsg.Key{kmsg.JoinGroup, kmsg.SyncGroup, kmsg.Heartbeat, kmsg.LeaveGroup}, grouped && p.leavesPartitionsOpen()},
		{"transactions (-TID)", []kmsg.Key{kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.EndTxn}, p.transactionalID != ""},
		{"offsets in a transaction (exactly once in a map)", []kmsg.Key{kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit}, false},
		{"noticing a log that a change of leader cut short", []kmsg.Key{kmsg.OffsetForLeaderEpoch}, false},
		{"going on after a transaction has timed out", []kmsg.Key{kmsg.DescribeTransactions}, false},
	}
}

func (p *Plan) leavesPartitionsOpen() bool {
	for _, use := range p.topics {
		if use.side != commands.ProducerSide && use.Partition == commands.Unnamed {
			return true
		}
	}
	return false
}

// checkVersions names what the broker cannot give, and says nothing of a broker that gives all.
func (c *checker) checkVersions(conn *wire.Conn) {
	lacks := func(needed bool, name string, missing string) {
		c.note(failure(!needed), "versions", conn.Addr(), problem(
			fmt.Sprintf("%s does not support %s: it lacks %s in a version that we use", conn.Addr(), name, missing),
			"do without that, or use Kafka 3.0 or later"))
	}
	for _, f := range c.plan.features() {
		var missing []string
		for _, key := range f.requests {
			if !conn.Serves(key) {
				missing = append(missing, key.Name())
			}
		}
		if len(missing) > 0 {
			lacks(f.needed, f.name, list(missing))
		}
	}
	if !conn.ServesTopicIDs() {
		lacks(false, "noticing a topic that was deleted and created again", "Metadata with topic ids")
	}
}
