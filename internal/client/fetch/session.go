package fetch

import (
	"cmp"
	"math"
	"slices"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
)

// In a fetch session (KIP-227) the broker remembers what we ask of each partition. A request
// then names only what has changed, and a reply leaves out the partitions with nothing new.
//
// Both sides must remember the same. So the next request is a full one, which replaces the
// session, unless the last was answered with no error and no surprise. That one rule covers a
// lost or abandoned reply, an evicted session, a quota, and a broker that gives no sessions.

// The session epochs of a full request.
const (
	initialEpoch = 0  // asks for a new session
	finalEpoch   = -1 // asks for none
)

// fetchesBeforeSession keeps a short read from taking one of the broker's slots, and from having to give it back.
const fetchesBeforeSession = 8

// session is what one broker was last asked and has answered. It is kept whether
// or not the broker keeps its side, since it also says whom a reply is for.
type session struct {
	id      int32 // 0 while the broker is not known to have one
	epoch   int32 // of the next request
	fetches int   // since the loop began, or the broker last refused to open a session
	round   uint64
	byName  bool // a session names all its topics by id, or none
	crowded bool // the last reply may have had no room for some partition
	entries map[cluster.Partition]*entry
	names   map[cluster.TopicID]string
}

// entry is one partition of a session.
type entry struct {
	cursor  *cursor
	version uint64 // the cursor's, when the request was made
	asked   question
	// end is from the latest reply that named the partition, even one that no longer
	// counted for the cursor: the broker will not repeat it.
	end int64
	// The rounds in which it was last wanted, and last named by a reply (0 if it has not been).
	wanted, answered uint64
}

// question is what the broker remembers of a request for one partition.
type question struct {
	topicID     cluster.TopicID
	offset      int64
	leaderEpoch int32
	maxBytes    int32
}

// current reports whether a reply still counts for the cursor.
func (e *entry) current() bool { return e.cursor.version == e.version }

// fill makes request ask for the cursors, each up to maxBytes.
func (s *session) fill(request *kmsg.FetchRequest, cursors []*cursor, maxBytes int32) {
	s.round++
	byName, replaced := false, false
	var changed []*cursor
	for _, c := range cursors {
		e := s.entries[c.id]
		if e == nil {
			e = &entry{asked: question{topicID: c.topicID, offset: -1}}
			s.entries[c.id] = e
		}
		asked := question{c.topicID, c.next.Offset, c.leader.Epoch, maxBytes}
		// Kafka serves a session's partitions in turn by itself. The embedded broker
		// serves first those that are named, so any that may be waiting are named too.
		if asked != e.asked || c.next.Offset < c.end || s.crowded {
			changed = append(changed, c)
		}
		byName, replaced = byName || !c.topicID.Known(), replaced || c.topicID != e.asked.topicID
		e.cursor, e.version, e.asked, e.wanted = c, c.version, asked, s.round
	}
	forgotten := s.forget(len(cursors))

	request.SessionID, request.SessionEpoch = s.id, s.epoch
	if s.epoch == initialEpoch || replaced || byName != s.byName {
		s.restart(request)
		changed = cursors
	} else {
		request.ForgottenTopics = forgotten
	}
	s.epoch, s.byName = initialEpoch, byName
	s.name(request, changed, maxBytes)
}

// repeat makes the last request, which named nothing, into the next.
func (s *session) repeat(request *kmsg.FetchRequest) {
	s.round++
	request.SessionEpoch, s.epoch = s.epoch, initialEpoch
}

// noNews reports whether an exchange within a session has left everything as it was.
func noNews(request *kmsg.FetchRequest, response *kmsg.FetchResponse) bool {
	return request.SessionEpoch > initialEpoch && len(request.Topics) == 0 && len(request.ForgottenTopics) == 0 &&
		response.SessionID == request.SessionID && len(response.Topics) == 0 && response.ThrottleMillis == 0
}

// forget drops the entries that this round does not want, and returns them as a request lists them.
func (s *session) forget(wanted int) (topics []kmsg.FetchRequestForgottenTopic) {
	if len(s.entries) == wanted {
		return nil
	}
	for id, e := range s.entries {
		if e.wanted == s.round {
			continue
		}
		i := slices.IndexFunc(topics, func(t kmsg.FetchRequestForgottenTopic) bool {
			return t.Topic == id.Topic && t.TopicID == e.asked.topicID
		})
		if i < 0 {
			i, topics = len(topics), append(topics, kmsg.FetchRequestForgottenTopic{Topic: id.Topic, TopicID: e.asked.topicID})
		}
		topics[i].Partitions = append(topics[i].Partitions, id.Index)
		delete(s.entries, id)
	}
	return topics
}

// restart makes request a full one, which closes the session whose id it carries.
func (s *session) restart(request *kmsg.FetchRequest) {
	s.fetches++
	request.SessionEpoch = finalEpoch
	if s.fetches > fetchesBeforeSession && len(s.entries) > 1 { // for one partition a session saves nothing
		request.SessionEpoch = initialEpoch
	}
	clear(s.names)
	for _, e := range s.entries {
		e.answered = 0
	}
}

// name lists cursors in request. The broker fills a reply in the order asked, so those served longest ago go first.
func (s *session) name(request *kmsg.FetchRequest, cursors []*cursor, maxBytes int32) {
	slices.SortFunc(cursors, func(a, b *cursor) int { return cmp.Or(cmp.Compare(a.lastServed, b.lastServed), a.id.Compare(b.id)) })
	for _, c := range cursors {
		if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != c.id.Topic || request.Topics[n-1].TopicID != c.topicID {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: c.id.Topic, TopicID: c.topicID})
			s.names[c.topicID] = c.id.Topic
		}
		partition := kmsg.NewFetchRequestTopicPartition()
		partition.Partition, partition.CurrentLeaderEpoch = c.id.Index, c.leader.Epoch
		partition.FetchOffset, partition.PartitionMaxBytes = c.next.Offset, maxBytes
		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, partition)
	}
}

// refused notes an error for a whole request, and reports whether the session may be to blame.
// An error that has another cause comes back once a request goes without a session.
func (s *session) refused(request *kmsg.FetchRequest, code int16) bool {
	if kafka.Error(code) == kafka.FetchSessionIDNotFound {
		s.id = 0
	}
	if request.SessionEpoch == initialEpoch {
		s.fetches = 0
	}
	return request.SessionEpoch != finalEpoch
}

// advance notes a reply. Only after one that was in order is the next request incremental.
func (s *session) advance(request *kmsg.FetchRequest, response *kmsg.FetchResponse, inOrder bool) {
	s.id = response.SessionID
	if inOrder && s.id != 0 && request.SessionEpoch != finalEpoch {
		s.epoch = request.SessionEpoch%math.MaxInt32 + 1
	}
}

// closing returns the request that gives the broker its slot back.
func (s *session) closing() *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.SessionID, request.SessionEpoch = s.id, finalEpoch
	return request
}
