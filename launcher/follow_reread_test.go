package launcher_test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"kafka-adapter/internal/test/kafkatest"
)

// changingTable is a followed table whose topic a test changes. Each customer's name is its id.
type changingTable struct {
	*rig
	proxy        *kafkatest.Proxy
	direct       *kafkatest.Broker
	topic        string
	watch        *running
	asked, found int
}

func newChangingTable(t *testing.T, partitions int) *changingTable {
	r, proxy := newProxiedRig(t, 1)
	return &changingTable{rig: r, proxy: proxy, direct: r.Direct(), topic: r.Topic(t, partitions)}
}

func (c *changingTable) follow(start string) { c.watch = c.lookUp(following(c.topic+start, "$key")) }

func (c *changingTable) add(partition int32, ids string) {
	c.direct.Produce(c.t, namedAfterIDs(c.topic, partition, ids)...)
}

// expect looks up the ids after a miss, which brings the table up to date.
func (c *changingTable) expect(ids, want string) {
	c.t.Helper()
	orders := words("unknown " + ids)
	c.put(0, orders...)
	c.asked += len(orders)
	c.watch.awaitMessages(c.asked)
	outputs := c.values(c.out)
	equal(c.t, "those found of "+ids, strings.Join(outputs[c.found:], " "), want)
	c.found = len(outputs)
}

// replace creates the topic again with one partition, while the adapter cannot reach the broker.
func (c *changingTable) replace(ids string) {
	c.proxy.Refuse()
	c.direct.DeleteTopic(c.t, c.topic)
	c.direct.CreateTopic(c.t, c.topic, 1)
	c.add(0, ids)
	must(c.t, c.proxy.Accept())
}

func TestAFollowedTableKeepsAllOfATopicThatWasCreatedAgain(t *testing.T) {
	for name, start := range map[string]string{"offset": ":0-2", "latest": " -AOR latest", "tail": " -TAIL 1"} {
		t.Run(name, func(t *testing.T) {
			c := newChangingTable(t, 1)
			c.add(0, "u v w")
			c.follow(start)
			c.add(0, "x y z")
			c.expect("u z", "z")
			c.replace("a b c d")
			c.expect("z a b c d", "a b c d")
			c.direct.GrowTopic(t, c.topic, 2)
			c.expect("z a b c d", "a b c d")
		})
	}
}

func TestAFollowedTableNoticesANewTopicWithFewerPartitions(t *testing.T) {
	c := newChangingTable(t, 3)
	c.add(2, "old")
	c.follow("")
	c.replace("a b")
	c.expect("old a b", "a b")
}

func TestAFollowedTableIgnoresWhatItsGroupCommitsLater(t *testing.T) {
	c := newChangingTable(t, 1)
	group := c.group + "-table"
	c.add(0, "a b")
	c.follow(" -OCS never -GID " + group)
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: c.topic, At: 2, LeaderEpoch: -1})
	must(t, c.direct.Admin(t).CommitAllOffsets(kafkatest.Context(t), group, offsets))
	c.direct.GrowTopic(t, c.topic, 2)
	c.expect("a b", "a b")
}

func TestAFollowedTableOutlivesTheOffsetThatItStartedAt(t *testing.T) {
	c := newChangingTable(t, 1)
	c.add(0, "a b c")
	c.follow(":0-1")
	c.direct.DeleteBefore(t, c.topic, 0, 2)
	c.direct.GrowTopic(t, c.topic, 2)
	c.expect("a b c", "c")
}

func TestTailPassesOverNothingInATablesAddedPartition(t *testing.T) {
	c := newChangingTable(t, 1)
	c.add(0, "x y")
	c.follow(" -TAIL 1")
	c.proxy.Refuse()
	c.direct.GrowTopic(t, c.topic, 2)
	c.add(1, "a b c")
	must(t, c.proxy.Accept())
	c.expect("x y a b c", "y a b c")
}
