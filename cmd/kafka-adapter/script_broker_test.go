package main

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// brokerQueries are the script commands that print what the broker holds.
var brokerQueries = map[string]func(s script, args []string) string{
	"consume": func(s script, args []string) string {
		return s.eachRecord(args[0], func(r *kgo.Record) string { return string(r.Value) })
	},
	"records": func(s script, args []string) string { return s.eachRecord(args[0], describeRecord) },
	"count":   func(s script, args []string) string { return fmt.Sprintln(len(s.broker.ReadAll(s.t, args[0]))) },
	"members": func(s script, args []string) string { return fmt.Sprintln(s.broker.Members(s.t, args[0])) },
	"committed": func(s script, args []string) string {
		offsets := s.broker.Committed(s.t, args[0], args[1])
		var pairs []string
		for _, partition := range slices.Sorted(maps.Keys(offsets)) {
			pairs = append(pairs, fmt.Sprintf("%d=%d", partition, offsets[partition]))
		}
		return cmp.Or(strings.Join(pairs, " "), "none") + "\n"
	},
}

func (s script) eachRecord(topic string, line func(*kgo.Record) string) string {
	var text strings.Builder
	for _, record := range s.broker.ReadAll(s.t, topic) {
		text.WriteString(line(record) + "\n")
	}
	return text.String()
}

func describeRecord(r *kgo.Record) string {
	quote := func(data []byte) string {
		if data == nil {
			return "null"
		}
		return strconv.Quote(string(data))
	}
	text := fmt.Sprint(r.Partition, " ", quote(r.Key), " ", quote(r.Value))
	for _, field := range r.Headers {
		text += " " + field.Key + "=" + quote(field.Value)
	}
	return text
}

func cmdTopic(s script, args []string) {
	if len(args) == 1 {
		args = append(args, "1")
	}
	s.Setenv(args[0], s.broker.Topic(s.t, s.number(args[1]), args[2:]...))
}

func cmdName(s script, args []string) { s.Setenv(args[0], s.broker.Name(s.t)) }

// recordFor returns an empty record for TOPIC or TOPIC:PARTITION.
func (s script) recordFor(place string) kgo.Record {
	topic, partition, _ := strings.Cut(place, ":")
	return kgo.Record{Topic: topic, Partition: int32(s.number(cmp.Or(partition, "0")))}
}

func cmdProduce(s script, args []string) {
	model := s.recordFor(args[0])
	var records []*kgo.Record
	for i := 1; i < len(args); i++ {
		switch record := model; args[i] {
		case "-key":
			i++
			model.Key = []byte(args[i])
		case "-header":
			i++
			name, value, _ := strings.Cut(args[i], "=")
			model.Headers = append(model.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
		case "<null>":
			records = append(records, &record)
		default:
			record.Value = []byte(args[i])
			records = append(records, &record)
		}
	}
	s.broker.Produce(s.t, records...)
}

func cmdFill(s script, args []string) {
	records := make([]*kgo.Record, s.number(args[1]))
	for i := range records {
		records[i] = new(s.recordFor(args[0]))
		records[i].Value = fmt.Appendf(nil, "%0*d", s.number(args[2]), i)
	}
	s.broker.Produce(s.t, records...)
}

// closedPort returns an address that refuses connections for the whole test.
// It is the near end of a connection of ours, so no other program can take it.
func closedPort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	conn, err := dialer.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}
