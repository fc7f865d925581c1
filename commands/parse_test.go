package commands_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/security"
)

func TestStringsAsUsersWriteThem(t *testing.T) {
	for line := range strings.Lines(readFile(t, "testdata/commands.txt")) {
		if line[0] == '#' {
			continue
		}
		side := map[string]commands.Side{"get": get, "put": put}[line[:3]]
		want, text, _ := strings.Cut(line[4:], " ")
		explanation, err := commands.Explain(text, side, none)
		got := "ok"
		if err != nil {
			got = "error"
		} else if len(explanation.Warnings) > 0 {
			got = "warning"
		}
		if got != want {
			t.Errorf("%sgot %s: %v", line, got, err)
		}
	}
}

var defaultConnection = commands.Connection{
	Servers: "localhost:9092", ClientID: "kafka-adapter", Security: security.Settings{Protocol: security.Plaintext},
	ConnectTimeout: 8 * time.Second, RequestTimeout: 30 * time.Second, APITimeout: time.Minute,
	RetryBackoff: 100 * time.Millisecond, RetryBackoffMax: time.Second, MetadataMaxAge: 5 * time.Second,
}

func defaultConsumer() *commands.Consumer {
	return &commands.Consumer{
		Connection: defaultConnection, Topics: []commands.Topic{whole("orders")},
		Quantity: 1, Listen: commands.Forever, Reset: commands.ResetLatest, Commit: commands.CommitManual,
		AutoCommitInterval: 5 * time.Second, Assignors: []string{"range", "roundrobin"}, GroupProtocol: commands.ProtocolClassic,
		SessionTimeout: 10 * time.Second, Heartbeat: time.Second, RebalanceTimeout: 5 * time.Minute,
		FetchMinBytes: 1, FetchMaxBytes: 52428800, FetchMaxWait: 500 * time.Millisecond,
		LogicalCount: commands.Unlimited, LogicalSize: 1048576,
	}
}

func defaultProducer() *commands.Producer {
	return &commands.Producer{
		Connection: defaultConnection, Topics: []commands.Topic{whole("orders")},
		Delivery: commands.Delivery{
			Acks: -1, Idempotent: true, Retries: commands.Unlimited, Timeout: 2 * time.Minute, MaxBlock: time.Minute,
			Compression: "none", BufferMemory: 33554432, MaxInFlight: 5, CreateTopics: true,
		},
	}
}

// Each case names all that its commands change, so a stray effect fails it too.
func TestConsumerSettings(t *testing.T) {
	type c = commands.Consumer
	for text, change := range map[string]func(*c){
		"":                           func(*c) {},
		"-gid Billing -CID night":    func(c *c) { c.Group, c.Connection.ClientID, c.Reset = "Billing", "night", commands.ResetEarliest },
		"-NULLS False":               func(c *c) { c.Layout.EmptyTombstones = true },
		"-QTY s -LSN 0.25":           func(c *c) { c.Quantity, c.QuantityGiven, c.Listen = commands.Unlimited, true, 250*time.Millisecond },
		"-QTY 010 -LSN 0":            func(c *c) { c.Quantity, c.QuantityGiven, c.Listen, c.Reset = 10, true, 0, commands.ResetEarliest },
		"-LSN 0 -AOR Latest":         func(c *c) { c.Listen, c.ResetGiven = 0, true },
		"-OCS NEVER -OCRC S":         func(c *c) { c.Commit, c.CommitGiven, c.CommitRetries = commands.CommitNever, true, commands.Unlimited },
		"-OCS auto":                  func(c *c) { c.Commit, c.CommitGiven = commands.CommitAuto, true },
		"-IL read_uncommitted":       func(c *c) { c.ReadUncommitted = true },
		"-FMIB 2 -FMAB 3 -ETP bad":   func(c *c) { c.FetchMinBytes, c.FetchMaxBytes, c.ErrorTopic = 2, 3, "bad" },
		"-FROM 1h30m":                func(c *c) { c.FromAge = 90 * time.Minute },
		"-FROM 7d":                   func(c *c) { c.FromAge = 7 * 24 * time.Hour },
		"-LMC 5":                     func(c *c) { c.LogicalCount, c.Layout.Logical = 5, true },
		"-LMS 9 -SYNC":               func(c *c) { c.LogicalSize, c.Layout.Logical, c.Sync = 9, true, true },
		"-HDR 3 -NULLS -HSZ formula": func(c *c) { c.Layout = header.Layout{Version: 3, KeepNulls: true, FormulaTotal: true} },
		"-TP b -CU set":              func(c *c) { c.Topics, c.CatchUp = append(c.Topics, whole("b")), "set" },
		"-T":                         func(c *c) { c.Connection.Trace = commands.Trace{Level: commands.TraceNormal, Path: "m4kafka.mtr"} },
		"-TE STDERR":                 func(c *c) { c.Connection.Trace = commands.Trace{Level: commands.TraceErrors, Path: "stderr"} },
		`-tv+ C:\logs\new.mtr`: func(c *c) {
			c.Connection.Trace = commands.Trace{Level: commands.TraceVerbose, Path: `C:\logs\new.mtr`, Append: true}
		},
		"-FROM 2026-03-01T09:00:00+01:00":                     func(c *c) { c.From = time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC) },
		"-AP auto.offset.reset=smallest":                      func(c *c) { c.Reset, c.ResetGiven = commands.ResetEarliest, true },
		"-AP session.timeout.ms=900":                          func(c *c) { c.SessionTimeout, c.Heartbeat = 900*time.Millisecond, 300*time.Millisecond },
		"-AP heartbeat.interval.ms=15000":                     func(c *c) { c.SessionTimeout, c.Heartbeat = 45*time.Second, 15*time.Second },
		"-AP retry.backoff.ms=2000":                           func(c *c) { c.Connection.RetryBackoff, c.Connection.RetryBackoffMax = 2*time.Second, 2*time.Second },
		"-AP send.buffer.bytes=-1 -AP receive.buffer.bytes=7": func(c *c) { c.Connection.ReceiveBuffer = 7 },
		"-AP group.instance.id=a client.rack=b":               func(c *c) { c.InstanceID, c.Rack = "a", "b" },
		"-AP fetch.wait.max.ms=1 fetch.message.max.bytes=2 max.poll.interval.ms=3 auto.commit.interval.ms=4": func(c *c) {
			c.FetchMaxWait, c.PartitionMaxBytes, c.RebalanceTimeout, c.AutoCommitInterval = 1e6, 2, 3e6, 4e6
		},
		"-AP socket.connection.setup.timeout.ms=1 socket.timeout.ms=2 default.api.timeout.ms=3 metadata.max.age.ms=4": func(c *c) {
			n := &c.Connection
			n.ConnectTimeout, n.RequestTimeout, n.APITimeout, n.MetadataMaxAge = 1e6, 2e6, 3e6, 4e6
		},
		"-AP partition.assignment.strategy=org.apache.kafka.clients.consumer.RoundRobinAssignor": func(c *c) {
			c.Assignors = []string{"roundrobin"}
		},
		"-AP partition.assignment.strategy=cooperative-sticky": func(c *c) { c.Assignors = []string{"cooperative-sticky"} },
		"-AP partition.assignment.strategy=org.apache.kafka.clients.consumer.RangeAssignor,org.apache.kafka.clients.consumer.CooperativeStickyAssignor": func(c *c) {
			c.Assignors = []string{"range", "cooperative-sticky"}
		},
		"-AP group.protocol=CONSUMER group.remote.assignor=range": func(c *c) {
			c.GroupProtocol, c.RemoteAssignor = commands.ProtocolConsumer, "range"
		},
	} {
		want := defaultConsumer()
		change(want)
		equal(t, text, consumer(t, base+text, none), want)
	}
}

func TestProducerSettings(t *testing.T) {
	type p = commands.Producer
	for text, change := range map[string]func(*p){
		"":                      func(*p) {},
		"-ACK -1 -EI":           func(*p) {},
		"-ACK –1 -EI TRUE":      func(*p) {},
		"-ACK 1":                func(p *p) { p.Delivery.Acks, p.Delivery.Idempotent = 1, false },
		"-RET 0":                func(p *p) { p.Delivery.Retries, p.Delivery.Idempotent = 0, false },
		"-RET 3 -TID tx":        func(p *p) { p.Delivery.Retries, p.Delivery.TransactionalID = 3, "tx" },
		"-CT ZSTD -BM 5 -BS 6":  func(p *p) { p.Delivery.Compression, p.Delivery.BufferMemory, p.Delivery.BatchSize = "zstd", 5, 6 },
		"-BS 0 -LM 0.5 -SYNC":   func(p *p) { p.Delivery.BatchSize, p.Delivery.Linger, p.Delivery.Sync = 1, 500*time.Microsecond, true },
		"-ACKFILE a.jsonl -LMM": func(p *p) { p.AckFile, p.Layout.Logical = "a.jsonl", true },
		`-KEY ""`:               func(p *p) { p.Key = []byte{} },
		`-H a=1=2 b= -H a="x y"`: func(p *p) {
			p.Headers = []header.Field{
				{Key: []byte("a"), Value: []byte("1=2")}, {Key: []byte("b"), Value: []byte{}}, {Key: []byte("a"), Value: []byte("x y")},
			}
		},
		"-TP b -CU set":                    func(p *p) { p.Topics, p.CatchUp = append(p.Topics, whole("b")), "set" },
		"-EI false -AP max.in.flight=9":    func(p *p) { p.Delivery.Idempotent, p.Delivery.MaxInFlight = false, 9 },
		"-AP queue.buffering.max.kbytes=2": func(p *p) { p.Delivery.BufferMemory = 2048 },
		"-AP partitioner.class=org.apache.kafka.clients.producer.RoundRobinPartitioner allow.auto.create.topics=false": func(p *p) {
			p.Delivery.RoundRobin, p.Delivery.CreateTopics = true, false
		},
		"-AP message.timeout.ms=1 transaction.timeout.ms=2 max.block.ms=3 max.request.size=4": func(p *p) {
			d := &p.Delivery
			d.Timeout, d.TransactionTimeout, d.MaxBlock, d.MaxRequestSize = 1e6, 2e6, 3e6, 4
		},
	} {
		want := defaultProducer()
		change(want)
		equal(t, text, producer(t, base+text, none), want)
	}
}

func TestSecuritySettings(t *testing.T) {
	for text, want := range map[string]security.Settings{
		"-SP sasl_ssl -SM gssapi -LCFL j -KCFL k -TSL t -TSP 1 -KSL s -KSP 2 -KP 3 -AP sasl.kerberos.service.name=kafka": {
			Protocol: security.SASLSSL, Mechanism: "GSSAPI", JAASFile: "j", KerberosConfig: "k", KerberosService: "kafka",
			TrustStore: "t", TrustStorePassword: "1", KeyStore: "s", KeyStorePassword: "2", KeyPassword: "3",
		},
		"-SP ssl -AP ssl.ca.location=a ssl.certificate.location=b ssl.key.location=c ssl.endpoint.identification.algorithm=": {
			Protocol: security.SSL, TrustStore: "a", CertificateFile: "b", KeyFile: "c", SkipHostCheck: true,
		},
		"-SP ssl -AP ssl.ca.pem=a ssl.certificate.pem=b ssl.key.pem=c ssl.enabled.protocols=TLSv1.3 ssl.cipher.suites=TLS_AES_128_GCM_SHA256": {
			Protocol: security.SSL, TrustCertificates: "a", CertificateChain: "b", Key: "c", TLSVersions: "TLSv1.3", CipherSuites: "TLS_AES_128_GCM_SHA256",
		},
		"-SP SASL_PLAINTEXT -AP sasl.mechanisms=plain sasl.username=a sasl.password=b": {
			Protocol: security.SASLPlaintext, Mechanism: "PLAIN", Username: "a", Password: "b",
		},
		"-SP SASL_SSL -AP sasl.kerberos.keytab=a sasl.kerberos.principal=b": {
			Protocol: security.SASLSSL, KerberosKeytab: "a", KerberosPrincipal: "b",
		},
		"-SP SASL_SSL -AP sasl.oauthbearer.method=oidc sasl.oauthbearer.token.endpoint.url=https://localhost/t sasl.oauthbearer.client.id=a " +
			"sasl.oauthbearer.client.secret=b sasl.oauthbearer.scope=c sasl.oauthbearer.extensions=d=1,e=2": {
			Protocol: security.SASLSSL, TokenEndpoint: "https://localhost/t",
			OAuthClientID: "a", OAuthClientSecret: "b", OAuthScope: "c", OAuthExtensions: "d=1,e=2",
		},
	} {
		equal(t, text, consumer(t, base+text, none).Connection.Security, want)
	}
}

func TestServersAndTopics(t *testing.T) {
	c := consumer(t, "-SRV a, PLAINTEXT://b:1 ,[::1] '[fe80::1%eth0]:2;10.0.0.1' a:9092 -TP my-tp other,t-1:3-17 -TP all:* 'p:0 p:1' other", none)
	equal(t, "servers", c.Connection.Servers, "a:9092,b:1,[::1]:9092,[fe80::1%eth0]:2,10.0.0.1:9092")
	equal(t, "topics", c.Topics, []commands.Topic{
		whole("my-tp"), whole("other"), {Name: "t-1", Partition: 3, Offset: 17},
		{Name: "all", Partition: commands.EveryPartition, Offset: commands.Unnamed},
		{Name: "p", Partition: 0, Offset: commands.Unnamed}, {Name: "p", Partition: 1, Offset: commands.Unnamed},
	})
	equal(t, "no topic needed", consumer(t, "-SRV a", commands.Options{NoTopic: true}).Topics, nil)
	equal(t, "topic from frames", producer(t, "-SRV a -HDR 2", none).Topics, nil)
}

func TestQuoting(t *testing.T) {
	for text, want := range map[string]string{
		`-KEY "a b"`:          "a b",
		`-KEY 'say "hi"'`:     `say "hi"`,
		`-KEY "5"" disk"`:     `5" disk`,
		`-KEY it's`:           "it's",
		`-KEY {"id":7}`:       `{"id":7}`,
		`-KEY "C:\dir\"`:      `C:\dir\`,
		`-KEY "-TP"`:          "-TP",
		`-KEY -7`:             "-7",
		"—KEY\u00a0“a b”":     "a b",
		"−key „a b“":          "a b",
		"-KEY \\\r\n\t‘a b’":  "a b",
		`-KEY "“kept”"`:       "“kept”",
		`-KEY 100%`:           "100%",
		`-KEY "%%a%% 5% 10%"`: "%a% 5% 10%",
	} {
		for _, whole := range []string{base + text, "\ufeff'" + base + text + "'\n", `"'` + base + text + `'"`} {
			equal(t, whole, string(producer(t, whole, none).Key), want)
		}
	}
}

func TestDefaultsAndOverrides(t *testing.T) {
	o := commands.Options{Dir: "maps", Defaults: "-QTY S -LSN 0 -OCS never -ACK 1", Override: "-topic refunds -TE+ errors.mtr"}
	c := consumer(t, base+"-QTY 5 -TV -SP SSL -TSL trust.jks", o)

	want := defaultConsumer()
	want.Topics, want.Quantity, want.Listen = []commands.Topic{whole("refunds")}, 5, 0
	want.QuantityGiven = true
	want.Reset, want.Commit = commands.ResetEarliest, commands.CommitNever
	want.Connection.Trace = commands.Trace{Level: commands.TraceErrors, Path: "errors.mtr", Append: true}
	want.Connection.Security = security.Settings{Protocol: security.SSL, TrustStore: filepath.Join("maps", "trust.jks")}
	equal(t, "settings", c, want)
}

func TestResultsShareNoMemory(t *testing.T) {
	consumer(t, base, none).Assignors[0] = "changed"
	equal(t, "the next parse", consumer(t, base, none), defaultConsumer())
}
