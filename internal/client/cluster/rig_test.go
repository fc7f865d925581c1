package cluster_test

import (
	"encoding/binary"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
)

// stub is a broker that says what the test tells it to, which kfake's brokers,
// with their one shared state, cannot.
type stub struct {
	listener net.Listener

	mu      sync.Mutex
	down    bool // it hangs up on everyone
	brokers []*stub
	topics  []kmsg.MetadataResponseTopic
	raw     map[kmsg.Key][]byte // replies that are sent as they are
}

func listen(t *testing.T, addr string) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// stubs starts brokers that all list each other.
func stubs(t *testing.T, count int) []*stub {
	t.Helper()
	all := make([]*stub, count)
	for i := range all {
		all[i] = &stub{listener: listen(t, "127.0.0.1:0"), brokers: all}
	}
	for _, s := range all {
		go accept(s.listener, s.serve)
	}
	return all
}

func accept(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			serve(conn)
			_ = conn.Close()
		}()
	}
}

func (s *stub) addr() string { return s.listener.Addr().String() }

func (s *stub) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

// tell has the brokers describe the topic orders, with a partition for each epoch. Without any, it is missing.
func tell(brokers []*stub, id byte, epochs ...int32) {
	topic := kmsg.MetadataResponseTopic{Topic: new("orders"), TopicID: [16]byte{id}}
	if len(epochs) == 0 {
		topic.ErrorCode = 3
	}
	for i, epoch := range epochs {
		topic.Partitions = append(topic.Partitions, kmsg.MetadataResponseTopicPartition{Partition: int32(i), LeaderEpoch: epoch})
	}
	for _, s := range brokers {
		s.change(func() { s.topics = []kmsg.MetadataResponseTopic{topic} })
	}
}

func (s *stub) serve(conn net.Conn) {
	for {
		var size int32
		if binary.Read(conn, binary.BigEndian, &size) != nil {
			return
		}
		request := make([]byte, size)
		if _, err := io.ReadFull(conn, request); err != nil {
			return
		}
		body := s.reply(kmsg.Key(binary.BigEndian.Uint16(request)), int16(binary.BigEndian.Uint16(request[2:])))
		if body == nil {
			return
		}
		reply := append(binary.BigEndian.AppendUint32(nil, uint32(4+len(body))), request[4:8]...)
		if _, err := conn.Write(append(reply, body...)); err != nil {
			return
		}
	}
}

func (s *stub) reply(key kmsg.Key, version int16) (body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.down:
		return nil
	case s.raw[key] != nil:
		return s.raw[key]
	case key == kmsg.ApiVersions:
		return versions(12)
	}
	response := kmsg.MetadataResponse{Version: version, Topics: s.topics}
	for id, broker := range s.brokers {
		port := broker.listener.Addr().(*net.TCPAddr).Port
		response.Brokers = append(response.Brokers, kmsg.MetadataResponseBroker{NodeID: int32(id), Host: "127.0.0.1", Port: int32(port)})
	}
	if response.IsFlexible() {
		body = []byte{0}
	}
	return response.AppendTo(body)
}

func versions(metadata int16) []byte {
	return (&kmsg.ApiVersionsResponse{ApiKeys: []kmsg.ApiVersionsResponseApiKey{
		{ApiKey: int16(kmsg.Metadata), MaxVersion: metadata},
		{ApiKey: int16(kmsg.CreateTopics), MaxVersion: 4},
	}}).AppendTo(nil)
}

func connect(t *testing.T, seed string) *cluster.Cluster {
	t.Helper()
	c := cluster.New(cluster.Config{
		Config: wire.Config{ConnectTimeout: 20 * time.Second, RequestTimeout: time.Minute},
		Seeds:  []string{seed}, APITimeout: time.Minute, RetryBackoff: 50 * time.Millisecond, RetryBackoffMax: 200 * time.Millisecond,
	})
	t.Cleanup(c.Close)
	return c
}

func orders(t *testing.T, c *cluster.Cluster) cluster.Topic {
	t.Helper()
	topics, err := c.Topics(t.Context(), "orders")
	if err != nil || len(topics) != 1 {
		t.Fatalf("got %v, %v; want one topic", topics, err)
	}
	return topics[0]
}
