package check

import (
	"sort"

	"kafka-adapter/internal/test/chaos/journal"
	"kafka-adapter/internal/test/chaos/message"
)

// Writes holds PUTs, sorted by id, against the committed records of their topic.
func (f Findings) Writes(puts []journal.Put, topic []Record, transactional bool) {
	present := make(written, len(topic))
	var sound []Record
	for _, r := range topic {
		if _, sent := putOf(puts, r.ID); !sent {
			f.Add(Garbled, 1, "%v was never sent", r)
		} else if first, seen := present[r.ID]; seen {
			f.Add(Duplicated, 1, "%v is also at offset %d", r, first.Offset)
		} else {
			f.placement(r)
			present[r.ID] = r
			sound = append(sound, r)
		}
	}
	f.order(puts, sound, present, transactional)
	for _, put := range puts {
		f.outcomes(put, present, transactional)
	}
}

func putOf(puts []journal.Put, id message.ID) (journal.Put, bool) {
	i := sort.Search(len(puts), func(i int) bool { return puts[i].End() > id })
	if i == len(puts) || id < puts[i].First {
		return journal.Put{}, false
	}
	return puts[i], true
}

// written is a topic's records by id.
type written map[message.ID]Record

// moved reports whether r is in another partition than its writer's last message with that key
// before the PUT. The topic has then grown, and the writer may have learnt so in the middle of the PUT.
func (w written) moved(r Record, put journal.Put) bool {
	for id := r.ID - message.Keys; id.Writer() == r.ID.Writer(); id -= message.Keys {
		if earlier, ok := w[id]; ok && id < put.First {
			return earlier.Partition != r.Partition
		}
	}
	return false
}

func (f Findings) order(puts []journal.Put, topic []Record, present written, transactional bool) {
	// A stream is a run of messages that must be in order.
	type stream struct {
		partition int32
		writer    int
		late      message.ID
	}
	type keyStream struct {
		stream
		key message.ID
	}
	latest, latestOfKey := map[stream]Record{}, map[keyStream]Record{}
	for _, r := range topic {
		put, _ := putOf(puts, r.ID)
		s := stream{partition: r.Partition, writer: r.ID.Writer()}
		// Outside a transaction, what is unknown may still arrive after later PUTs.
		if put.Unknown > 0 && !transactional {
			s.late = put.First
		}
		k := keyStream{s, r.ID % message.Keys}
		before := latest[s]
		// A second Commit sends what the first did not store. A key that has moved
		// in between then lands behind other keys of its PUT, but never behind itself.
		if before.ID > r.ID && before.ID < put.End() && present.moved(r, put) {
			before = latestOfKey[k]
		}
		if before.ID > r.ID {
			f.Add(Reordered, 1, "%v follows %v", r, before)
		}
		latest[s], latestOfKey[k] = r, r
	}
}

func (f Findings) outcomes(put journal.Put, present written, transactional bool) {
	var found, holes int64
	for id := put.First; id < put.End(); id++ {
		r, ok := present[id]
		if !ok {
			continue
		}
		found++
		// Each partition gets a prefix of its share, so only a key that has moved can go on past a failure.
		if _, ok := present[id-message.Keys]; !ok && id >= put.First+message.Keys && !present.moved(r, put) {
			holes++
		}
	}
	const format = "%d messages are there of the PUT %+v"
	switch {
	case found < put.Stored:
		f.Add(Lost, put.Stored-found, format, found, put)
	case found > put.Stored+put.Unknown:
		f.Add(Denied, found-put.Stored-put.Unknown, format, found, put)
	case holes > 0:
		f.Add(Reordered, holes, "a key went on past a message that was not stored, in the PUT %+v", put)
	}
	if transactional && found != 0 && found != put.Count() {
		f.Add(Torn, 1, format, found, put)
	}
}
