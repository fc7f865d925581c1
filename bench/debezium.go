package main

import (
	"bytes"
	"fmt"
	"os"

	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest/apache"
)

const (
	// The sink needs a schema. Given here, it need not be parsed again with every message.
	connectSchema = `{"type":"struct","fields":[{"field":"id","type":"int64"},{"field":"customer","type":"string"},` +
		`{"field":"amount","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},` +
		`{"field":"placed","type":"string","name":"io.debezium.time.ZonedTimestamp"},{"field":"note","type":"string"}]}`

	// Offsets are committed often, since they tell when the work is done.
	connectWorker = `bootstrap.servers=%s
listeners=http://127.0.0.1:0
offset.storage.file.filename=%s
offset.flush.interval.ms=250
plugin.discovery=service_load
key.converter=org.apache.kafka.connect.converters.ByteArrayConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
value.converter.schema.content=%s
consumer.isolation.level=read_committed
consumer.max.poll.records=10000
consumer.max.partition.fetch.bytes=8388608
`
	// With two tasks, one converts while the other waits for the server.
	debeziumSink = `name=orders
connector.class=io.debezium.connector.jdbc.JdbcSinkConnector
topics=%s
consumer.override.group.id=%s
connection.url=jdbc:postgresql://%s/%s
connection.username=%s
connection.password=%s
collection.name.format=orders
insert.mode=upsert
primary.key.mode=record_value
primary.key.fields=id
tasks.max=2
batch.size=10000
dialect.postgres.unnest.insert.enabled=true
`
)

// debezium has its JDBC sink upsert a topic's orders, at least once, in a standalone Kafka Connect.
func (r *rig) debezium(d *dbtest.Database, orders, group string) []string {
	worker, sink := r.path("connect.properties"), r.path("sink.properties")
	check(os.WriteFile(worker, fmt.Appendf(nil, connectWorker, r.node.Addr(), r.path("connect.offsets"), connectSchema), 0o600))
	check(os.WriteFile(sink, fmt.Appendf(nil, debeziumSink, orders, group, d.Server.Address(), d.Name, dbtest.User, dbtest.Password), 0o600))
	const class = "org.apache.kafka.connect.cli.ConnectStandalone"
	return must(apache.JavaWith(r.ctx, debeziumJars, []string{"-XX:+UseParallelGC", "-Xms1g"}, class, worker, sink)).Args
}

// debeziumJars are fetched on first use, into the user's cache folder.
func debeziumJars() (string, error) {
	project := must(os.ReadFile("bench/testdata/debezium-pom.xml"))
	return apache.Jars(fmt.Sprintf("debezium-%08x", checksum(bytes.NewReader(project))), string(project))
}
