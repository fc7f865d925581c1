package commands

import (
	"slices"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/security"
)

// Unlimited stands for S, or for no limit, in a count.
const Unlimited = -1

// Forever stands for S in -LSN.
const Forever time.Duration = -1

// Connection says how to reach a cluster. It is comparable, and equal values
// share their connections.
type Connection struct {
	Servers  string // -SRV: host:port, joined by commas without spaces
	ClientID string // -CID
	Security security.Settings
	Trace    Trace

	ConnectTimeout  time.Duration // socket.connection.setup.timeout.ms (8 s)
	RequestTimeout  time.Duration // request.timeout.ms (30 s)
	APITimeout      time.Duration // default.api.timeout.ms (60 s)
	RetryBackoff    time.Duration // retry.backoff.ms (100 ms)
	RetryBackoffMax time.Duration // retry.backoff.max.ms (1 s)
	MetadataMaxAge  time.Duration // metadata.max.age.ms (5 s)
	SendBuffer      int           // send.buffer.bytes; 0 leaves it to the system
	ReceiveBuffer   int           // receive.buffer.bytes; 0 leaves it to the system
}

// TraceLevel is how much a trace holds.
type TraceLevel int

// The trace levels.
const (
	TraceOff     TraceLevel = iota
	TraceErrors             // -TE
	TraceNormal             // -T
	TraceVerbose            // -TV: requests and payloads too
)

// Trace is -T, -TE or -TV.
type Trace struct {
	Level  TraceLevel
	Path   string // a file, or "stderr"
	Append bool
}

// Topic is one item of -TP.
type Topic struct {
	Name string
	// Partition is a number, Unnamed or EveryPartition.
	Partition int32
	// Offset is where reading starts, or Unnamed.
	Offset int64
}

// Values of Topic.Partition and Topic.Offset that are not numbers.
const (
	Unnamed        = -1
	EveryPartition = -2 // topic:*
)

// Reset is -AOR: where reading starts when no offset is stored.
type Reset string

// The values of -AOR.
const (
	ResetLatest   Reset = "latest"
	ResetEarliest Reset = "earliest"
	ResetNone     Reset = "none"
	// ResetByDuration starts Consumer.ResetAge ago (KIP-1106).
	ResetByDuration Reset = "by_duration"
)

// CommitStrategy is -OCS.
type CommitStrategy string

// The values of -OCS.
const (
	CommitManual CommitStrategy = "manual"
	CommitAuto   CommitStrategy = "auto"
	CommitNever  CommitStrategy = "never"
)

// GroupProtocol is group.protocol: how the members of a group share its partitions.
type GroupProtocol string

// The values of group.protocol.
const (
	ProtocolClassic  GroupProtocol = "classic"
	ProtocolConsumer GroupProtocol = "consumer" // KIP-848
)

// Consumer holds the settings of a GET, an input card or a watch.
type Consumer struct {
	Connection Connection
	Layout     header.Layout // -HDR, -LMM, -NULLS, -HSZ
	Topics     []Topic       // -TP
	Schemas    Schemas       // -VHM, -KHM and what goes with them

	Quantity int64         // -QTY, or Unlimited
	Listen   time.Duration // -LSN, or Forever
	From     time.Time     // -FROM as a time
	FromAge  time.Duration // -FROM as an age
	Tail     int64         // -TAIL, or 0
	Until    time.Time     // -UNTIL as a time
	UntilAge time.Duration // -UNTIL as an age

	Reset      Reset         // -AOR
	ResetAge   time.Duration // the duration of -AOR by_duration
	ResetGiven bool          // whether -AOR was written out; if not, whatever stores offsets takes latest for earliest

	QuantityGiven bool // whether -QTY was written out
	KeyModeGiven  bool // whether -KHM was written out, even as bytes

	Commit             CommitStrategy // -OCS
	CommitGiven        bool           // whether -OCS was written out
	CommitRetries      int64          // -OCRC, or Unlimited
	AutoCommitInterval time.Duration  // auto.commit.interval.ms (5 s)
	ErrorTopic         string         // -ETP

	Group            string        // -GID
	InstanceID       string        // group.instance.id
	Assignors        []string      // partition.assignment.strategy: "range", "roundrobin", "cooperative-sticky" (the first two, in that order)
	GroupProtocol    GroupProtocol // group.protocol; empty means ProtocolClassic
	RemoteAssignor   string        // group.remote.assignor
	SessionTimeout   time.Duration // session.timeout.ms (10 s)
	Heartbeat        time.Duration // heartbeat.interval.ms (1 s)
	RebalanceTimeout time.Duration // max.poll.interval.ms (5 min)

	ReadUncommitted   bool          // -IL
	FetchMinBytes     int32         // -FMIB
	FetchMaxBytes     int32         // -FMAB
	PartitionMaxBytes int32         // max.partition.fetch.bytes; 0 for no limit beyond -FMAB
	FetchMaxWait      time.Duration // fetch.max.wait.ms (500 ms)
	Rack              string        // client.rack

	LogicalCount int64 // -LMC, or Unlimited
	LogicalSize  int64 // -LMS

	Sync    bool   // -SYNC
	CatchUp string // -CU

	// Warnings holds what the user should hear about the command string.
	Warnings []string
}

// Commits reports whether a GET with these settings stores offsets.
func (c *Consumer) Commits() bool {
	// Looking at chosen messages moves nothing, unless -OCS asks for it.
	spanned := !c.From.IsZero() || c.FromAge > 0 || c.Tail > 0 || !c.Until.IsZero() || c.UntilAge > 0
	chosen := spanned || slices.ContainsFunc(c.Topics, func(t Topic) bool { return t.Offset >= 0 })
	return c.Group != "" && c.Commit != CommitNever && (c.CommitGiven || !chosen)
}

// Delivery says how messages are written. It is comparable, and equal values
// on one Connection share a producer.
type Delivery struct {
	Acks               int16         // -ACK: 0, 1, or -1 for all
	Idempotent         bool          // -EI
	TransactionalID    string        // -TID
	TransactionTimeout time.Duration // transaction.timeout.ms; 0 fits it to the work
	Retries            int64         // -RET, or Unlimited
	Timeout            time.Duration // delivery.timeout.ms (120 s)
	MaxBlock           time.Duration // max.block.ms (60 s)
	Compression        string        // -CT: none, gzip, snappy, lz4 or zstd
	BufferMemory       int64         // -BM
	BatchSize          int           // -BS; 0 for as large as the broker takes
	MaxRequestSize     int           // max.request.size; 0 leaves it to the broker
	MaxInFlight        int           // max.in.flight.requests.per.connection (5)
	Linger             time.Duration // -LM
	RoundRobin         bool          // partitioner.class
	CreateTopics       bool          // allow.auto.create.topics (true)
	Sync               bool          // -SYNC
}

// Producer holds the settings of a PUT or an output card.
type Producer struct {
	Connection Connection
	Delivery   Delivery
	Layout     header.Layout // -HDR, -LMM, -NULLS, -HSZ
	Topics     []Topic       // -TP: one; none under -HDR 2 or 3; several under -CU
	Schemas    Schemas       // -VHM, -KHM and what goes with them

	Key     []byte         // -KEY; nil when not given
	Headers []header.Field // -H
	AckFile string         // -ACKFILE
	CatchUp string         // -CU

	// Warnings holds what the user should hear about the command string.
	Warnings []string
}
