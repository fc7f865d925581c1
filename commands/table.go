package commands

import (
	"math"
	"time"
)

var commonCommands = []*setting{
	{
		name: "-SRV", long: "-SERVER", property: "bootstrap.servers", aliases: []string{"metadata.broker.list"},
		value: "host:port,...", absent: "required", arity: manyValues, computed: serverPiece,
		summary: "The brokers to connect to first. The port defaults to 9092.",
		apply:   addServers,
	},
	{
		name: "-TP", long: "-TOPIC", value: "topic...", absent: "required", arity: manyValues, addsUp: true, computed: topicPiece,
		summary: "Topics to read or write, with partitions and offsets if wanted. A consumer may give patterns.",
		apply:   addTopics,
	},
	{
		name: "-CID", long: "-CLIENTID", property: "client.id", value: "text", initial: "kafka-adapter", computed: anyPiece,
		summary: "The client's name in the brokers' logs and quotas.",
		apply:   identifier(func(d *draft) *string { return &d.connection.ClientID }),
	},
	{
		name: "-SYNC", long: "-SYNCHRONIZED", arity: noValue, implied: "on", absent: "off",
		summary: "A watch runs one burst at a time. A producer keeps one message in flight.",
		apply:   switchOn(func(d *draft) *bool { return &d.sync }),
	},
	{
		name: "-CU", long: "-CATCHUP", value: "name",
		summary: "Makes the topics of -TP a catch-up set of this name.",
		apply:   topicName(func(d *draft) *string { return &d.catchUp }),
	},
	{
		name: "-APF", long: "-ADDPROPERTIESFILE", value: "path", path: true,
		summary: "A Java properties file. It overrides other commands.",
		apply:   accept,
	},
	{
		name: "-AP", long: "-ADDPROPERTIES", value: "key=value...", arity: manyValues, addsUp: true, computed: anyPiece,
		summary: "Kafka properties. They override other commands and -APF.",
		apply:   accept,
	},
}

var consumerCommands = []*setting{
	{
		name: "-GID", long: "-GROUPID", property: "group.id", side: ConsumerSide, value: "text", computed: anyPiece,
		summary: "The consumer group. Without one, no offset is stored.",
		apply:   identifier(func(d *draft) *string { return &d.consumer.Group }),
	},
	{
		name: "-QTY", long: "-QUANTITY", side: ConsumerSide, value: "count|S", initial: "1", computed: anyPiece,
		summary: "How many messages to read. S reads all.",
		apply:   countOrAll(1, func(d *draft) *int64 { return &d.consumer.Quantity }),
	},
	{
		name: "-LSN", long: "-LISTEN", side: ConsumerSide, value: "seconds|S", initial: "S", computed: anyPiece,
		summary: "The total time to wait for messages. 0 reads only what is there; S waits for ever.",
		apply:   setListen,
	},
	{
		name: "-AOR", long: "-AUTOOFFSETRESET", property: "auto.offset.reset", side: ConsumerSide,
		value: "latest|earliest|none|by_duration:PT1H", initial: "latest", absent: "earliest if offsets are stored, or under -LSN 0; otherwise latest", computed: anyPiece,
		summary: "Where to start when no offset is stored. none makes that an error, and by_duration goes back by an ISO 8601 duration.",
		apply:   setReset,
	},
	{
		name: "-FROM", side: ConsumerSide, value: "time|age", computed: anyPiece,
		summary: "Starts at a time (2026-03-01T08:00:00Z), a date (00:00 UTC) or an age (90s, 15m, 2h, 7d).",
		apply:   timeOrAge(func(d *draft) (*time.Time, *time.Duration) { return &d.consumer.From, &d.consumer.FromAge }),
	},
	{
		name: "-TAIL", side: ConsumerSide, value: "count", rival: "-FROM", computed: anyPiece,
		summary: "Starts at the last messages of each partition. -QTY then defaults to S, and -LSN to 0.",
		apply:   number(1, math.MaxInt64, func(d *draft) *int64 { return &d.consumer.Tail }),
	},
	{
		name: "-UNTIL", side: ConsumerSide, value: "time|age", computed: anyPiece,
		summary: "Stops before each partition's first message at or after a time, a date or an age. -QTY then defaults to S, and -LSN to 0.",
		apply:   timeOrAge(func(d *draft) (*time.Time, *time.Duration) { return &d.consumer.Until, &d.consumer.UntilAge }),
	},
	{
		name: "-OCS", long: "-OFFSETCOMMITSTRATEGY", side: ConsumerSide, value: "manual|auto|never", initial: "manual",
		summary: "When offsets are stored: manual is after the work has succeeded, and auto is on a timer.",
		apply:   keyword(func(d *draft) *CommitStrategy { return &d.consumer.Commit }, CommitManual, CommitAuto, CommitNever),
	},
	{
		name: "-OCRC", long: "-OFFSETCOMMITRETRYCOUNT", side: ConsumerSide, value: "count|S", initial: "0",
		summary: "How many commits in a row may fail while reading goes on.",
		apply:   countOrAll(0, func(d *draft) *int64 { return &d.consumer.CommitRetries }),
	},
	{
		name: "-IL", long: "-ISOLATIONLEVEL", property: "isolation.level", side: ConsumerSide,
		value: "read_committed|read_uncommitted", initial: "read_committed",
		summary: "Whether messages of open and aborted transactions are read.",
		apply: choice(func(d *draft) *bool { return &d.consumer.ReadUncommitted }, "read_committed or read_uncommitted",
			map[string]bool{"read_committed": false, "read_uncommitted": true}),
	},
	{
		name: "-ETP", long: "-ERRORTOPIC", side: ConsumerSide, value: "topic", computed: topicPiece,
		summary: "The error topic, for messages that a map fails on and reports of failed commits.",
		apply:   topicName(func(d *draft) *string { return &d.consumer.ErrorTopic }),
	},
	{
		name: "-FMIB", long: "-FETCHMINBYTES", property: "fetch.min.bytes", side: ConsumerSide, value: "bytes", initial: "1",
		summary: "How much a broker gathers before it answers a fetch.",
		apply:   number(0, math.MaxInt32, func(d *draft) *int32 { return &d.consumer.FetchMinBytes }),
	},
	{
		name: "-FMAB", long: "-FETCHMAXBYTES", property: "fetch.max.bytes", side: ConsumerSide, value: "bytes", initial: "52428800",
		summary: "The most that one fetch asks for. A larger message still arrives.",
		apply:   number(1, math.MaxInt32, func(d *draft) *int32 { return &d.consumer.FetchMaxBytes }),
	},
}

var producerCommands = []*setting{
	{
		name: "-KEY", side: ProducerSide, value: "text", mayBeEmpty: true, computed: anyPiece,
		summary: "The key for messages that have none.",
		apply:   func(d *draft, value string) error { d.producer.Key = []byte(value); return nil },
	},
	{
		name: "-H", side: ProducerSide, value: "name=value...", arity: manyValues, addsUp: true, computed: headerPiece,
		summary: "Kafka headers for messages that have none.",
		apply:   addHeader,
	},
	{
		name: "-ACK", long: "-ACKNOWLEDGEMENTS", property: "acks", aliases: []string{"request.required.acks"},
		side: ProducerSide, value: "0|1|-1|all", initial: "all",
		summary: "Who must have stored a message: nobody, the leader, or all replicas in sync.",
		apply: choice(func(d *draft) *int16 { return &d.producer.Delivery.Acks }, "0, 1, -1 or all",
			map[string]int16{"0": 0, "1": 1, "-1": -1, "all": -1}),
	},
	{
		name: "-ACKFILE", long: "-ACKNOWLEDGMENTFILE", side: ProducerSide, value: "path", path: true, computed: pathPiece,
		summary: "A file that lists each stored message's topic, partition and offset, as JSON Lines.",
		apply:   text(func(d *draft) *string { return &d.producer.AckFile }),
	},
	{
		name: "-RET", long: "-RETRIES", property: "retries", aliases: []string{"message.send.max.retries"},
		side: ProducerSide, value: "count|S", initial: "S", absent: "until delivery.timeout.ms",
		summary: "How often a failed send is tried again.",
		apply:   countOrAll(0, func(d *draft) *int64 { return &d.producer.Delivery.Retries }),
	},
	{
		name: "-EI", long: "-ENABLEIDEMPOTENCE", property: "enable.idempotence", side: ProducerSide,
		value: "[true|false]", arity: optionalValue, implied: "true", initial: "true", absent: "true, unless -ACK is 0 or 1 or -RET is 0",
		summary: "Keeps a retry from doubling or reordering messages.",
		apply:   boolean(func(d *draft) *bool { return &d.producer.Delivery.Idempotent }),
	},
	{
		name: "-TID", long: "-TRANSACTIONALID", property: "transactional.id", side: ProducerSide, value: "text", computed: anyPiece,
		summary: "Writes in a transaction, so that all messages become visible or none.",
		apply:   identifier(func(d *draft) *string { return &d.producer.Delivery.TransactionalID }),
	},
	{
		name: "-CT", long: "-COMPRESSIONTYPE", property: "compression.type", aliases: []string{"compression.codec"},
		side: ProducerSide, value: "none|gzip|snappy|lz4|zstd", initial: "none", computed: anyPiece,
		summary: "How batches are compressed.",
		apply:   keyword(func(d *draft) *string { return &d.producer.Delivery.Compression }, "none", "gzip", "snappy", "lz4", "zstd"),
	},
	{
		name: "-BM", long: "-BUFFERMEMORY", property: "buffer.memory", aliases: []string{kibibytesKey},
		side: ProducerSide, value: "bytes", initial: "33554432",
		summary: "How much may await acknowledgement before the PUT pauses its input.",
		apply:   number(1, math.MaxInt64, func(d *draft) *int64 { return &d.producer.Delivery.BufferMemory }),
	},
	{
		name: "-BS", long: "-BATCHSIZE", property: "batch.size", side: ProducerSide, value: "bytes", absent: "as large as the broker takes",
		summary: "The largest batch. 0 sends each message alone.",
		apply:   setBatchSize,
	},
	{
		name: "-LM", long: "-LINGERMILLISECONDS", property: "linger.ms", aliases: []string{"queue.buffering.max.ms"},
		side: ProducerSide, value: "ms", initial: "0",
		summary: "How long a batch waits for more messages.",
		apply:   millis(0, func(d *draft) *time.Duration { return &d.producer.Delivery.Linger }),
	},
}

var layoutCommands = []*setting{
	{
		name: "-HDR", long: "-HEADER", value: "1|2|3",
		summary: "Frames each message. 1 holds the key; 2 adds topic, partition, offset and time; 3 adds Kafka headers.",
		apply:   choice(func(d *draft) *int { return &d.layout.Version }, "1, 2 or 3", map[string]int{"1": 1, "2": 2, "3": 3}),
	},
	{
		name: "-NULLS", value: "[true|false]", arity: optionalValue, implied: "true", absent: "payloads only",
		summary: "Writes length -1 for null keys and header values too, as for a null payload. With false, every null has length 0.",
		apply:   setNulls,
	},
	{
		name: "-HSZ", value: "actual|formula", initial: "actual",
		summary: "The size written in a version 3 header. ITX's formula gives 4 bytes less.",
		apply: choice(func(d *draft) *bool { return &d.layout.FormulaTotal }, "actual or formula",
			map[string]bool{"actual": false, "formula": true}),
	},
	{
		name: "-LMM", long: "-LOGICALMESSAGEMODE", arity: noValue, implied: "on", absent: "off",
		summary: "Several Kafka messages travel as one logical message.",
		apply:   switchOn(func(d *draft) *bool { return &d.layout.Logical }),
	},
	{
		name: "-LMC", long: "-LOGICALMESSAGECOUNT", side: ConsumerSide, value: "count|S", initial: "S", absent: "no limit", computed: anyPiece,
		summary: "The most messages in a logical message. Implies -LMM.",
		apply:   countOrAll(1, func(d *draft) *int64 { return &d.consumer.LogicalCount }),
	},
	{
		name: "-LMS", long: "-LOGICALMESSAGESIZE", side: ConsumerSide, value: "bytes", initial: "1048576", computed: anyPiece,
		summary: "The most bytes in a logical message. Implies -LMM.",
		apply:   number(1, math.MaxInt32, func(d *draft) *int64 { return &d.consumer.LogicalSize }),
	},
}

var traceCommands = []*setting{
	traceCommand("-T", "-TRACE", TraceNormal, "Writes a trace, to m4kafka.mtr unless a path or stderr follows. -T+ appends."),
	traceCommand("-TE", "-TRACEERROR", TraceErrors, "As -T, with errors only."),
	traceCommand("-TV", "-TRACEVERBOSE", TraceVerbose, "As -T, with requests and payloads too."),
}

func traceCommand(name, long string, level TraceLevel, summary string) *setting {
	return &setting{
		name: name, long: long, value: "[path]", arity: optionalValue, implied: "m4kafka.mtr", absent: "off",
		rival: "-T", trace: true, path: true, computed: pathPiece, summary: summary,
		apply: func(d *draft, path string) error {
			d.connection.Trace.Level, d.connection.Trace.Path = level, path
			return nil
		},
	}
}

func setNulls(d *draft, value string) error {
	err := boolean(func(d *draft) *bool { return &d.layout.KeepNulls })(d, value)
	d.layout.EmptyTombstones = !d.layout.KeepNulls
	return err
}
