package wire

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/fault"
)

type versionRange struct{ oldest, newest int16 }

// ourVersions lists the versions that our use of each kmsg request is right for.
var ourVersions = map[kmsg.Key]versionRange{
	kmsg.Produce:                {7, 11}, // 12 would opt in to transactions V2 (KIP-890)
	kmsg.Fetch:                  {4, 13}, // 4 brings transactions (KIP-98), and 13 names topics by id (KIP-516)
	kmsg.ListOffsets:            {2, 7},  // 2 brings transactions (KIP-98)
	kmsg.Metadata:               {4, 12}, // 10 brings topic ids (KIP-516)
	kmsg.OffsetCommit:           {7, 9},
	kmsg.OffsetFetch:            {7, 7}, // 7 brings require_stable (KIP-447); 8 has another shape
	kmsg.JoinGroup:              {5, 9},
	kmsg.Heartbeat:              {3, 4},
	kmsg.LeaveGroup:             {3, 5},
	kmsg.SyncGroup:              {3, 5},
	kmsg.ListGroups:             {0, 5}, // 4 brings the state (KIP-518), and 5 the type (KIP-848)
	kmsg.DescribeGroups:         {0, 5},
	kmsg.ConsumerGroupHeartbeat: {0, 1}, // 1 has the member make up its id (KIP-1082)
	kmsg.ConsumerGroupDescribe:  {0, 0},
	kmsg.StreamsGroupDescribe:   {0, 0},
	kmsg.OffsetForLeaderEpoch:   {3, 4},
	kmsg.TxnOffsetCommit:        {3, 4}, // 3 brings the generation (KIP-447); 5 would opt in to transactions V2
	kmsg.DescribeTransactions:   {0, 0},
}

// learnVersions asks with version 0, which every broker answers, even before SASL.
func (c *Conn) learnVersions(ctx context.Context) error {
	// The first id is a line feed, so that a server of some text protocol answers at once.
	c.lastID = max(c.lastID+1, '\n')
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID(c.config.ClientID))
	if err := c.write(ctx, formatter.AppendRequest(nil, &kmsg.ApiVersionsRequest{}, c.lastID)); err != nil {
		return err
	}
	reply, err := c.read(ctx, c.lastID, 0, 1<<20)
	if err != nil {
		return err
	}
	defer reply.Release()
	var response kmsg.ApiVersionsResponse
	if err := response.ReadFrom(reply.Bytes[replyPrefix:]); err != nil {
		return c.fail(ctx, &garbledError{start: string(reply.Bytes[:replyPrefix])})
	}
	if err := Code(response.ErrorCode); err != nil {
		return fmt.Errorf("%s does not list its versions: %w", c.addr, err)
	}
	c.versions = make(map[int16]versionRange, len(response.ApiKeys))
	for _, api := range response.ApiKeys {
		c.versions[api.ApiKey] = versionRange{api.MinVersion, api.MaxVersion}
	}
	return nil
}

// Serves reports whether the broker knows a request that older ones lack.
// One that ourVersions does not list is sent in version 0.
func (c *Conn) Serves(key kmsg.Key) bool {
	_, err := c.pickVersion(int16(key), ourVersions[key])
	return err == nil
}

// ServesTopicIDs reports whether the broker's metadata can tell a topic from an earlier one of its name (KIP-516).
func (c *Conn) ServesTopicIDs() bool { return c.versions[int16(kmsg.Metadata)].newest >= 10 }

// VerifiesTransactions reports whether the broker refuses batches and offsets whose transaction
// has ended (KIP-890). That was complete in Kafka 3.7, which also brought version 10 of Produce.
func (c *Conn) VerifiesTransactions() bool { return c.versions[int16(kmsg.Produce)].newest >= 10 }

func (c *Conn) pickVersion(key int16, ours versionRange) (int16, error) {
	theirs, served := c.versions[key]
	version := min(ours.newest, theirs.newest)
	if !served || version < max(ours.oldest, theirs.oldest) {
		err := fmt.Errorf("%s does not serve %s in versions %d to %d", c.addr, kmsg.NameForKey(key), ours.oldest, ours.newest)
		return 0, fault.Hint(err, "use a broker's client port, not a controller's, on Kafka 2.5 or later")
	}
	return version, nil
}
