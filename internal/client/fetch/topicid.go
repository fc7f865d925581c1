package fetch

import (
	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// From Kafka 3.1 a fetch names topics by id (KIP-516), so that a position in a deleted
// topic can never be answered from its successor. With an older broker we notice
// the successor only in the metadata, which any failed fetch has us ask for.
const lastVersionByName = 12

// Kafka's answers to an id that the broker does not have, or no longer has.
const (
	unknownTopicID      = 100
	inconsistentTopicID = 103
)

// byName is a request for some topic whose id is not known.
type byName struct{ *kmsg.FetchRequest }

func (r byName) SetVersion(version int16) { r.Version = min(version, lastVersionByName) }

func (s *session) addressed(request *kmsg.FetchRequest) kmsg.Request {
	if s.byName {
		return byName{request}
	}
	return request
}

// nameTopics makes a reply by id read like one by name.
func (s *session) nameTopics(response *kmsg.FetchResponse) {
	if response.Version <= lastVersionByName {
		return
	}
	for i := range response.Topics {
		topic := &response.Topics[i]
		topic.Topic = s.names[topic.TopicID]
		for j := range topic.Partitions {
			if code := &topic.Partitions[j].ErrorCode; *code == unknownTopicID || *code == inconsistentTopicID {
				*code = int16(kafka.UnknownTopicOrPartition)
			}
		}
	}
}
