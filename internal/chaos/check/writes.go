package check

import (
	"sort"

	"kafka-adapter/internal/chaos/journal"
	"kafka-adapter/internal/chaos/message"
)

// Writes holds PUTs, sorted by id, against the committed records of their topic.
func (f Findings) Writes(puts []journal.Put, topic []Record, transactional bool) {
	// A stream is a run of messages that must be in order.
	type stream struct {
		partition int32
		writer    int
		late      message.ID
	}
	present := make(map[message.ID]Record, len(topic))
	latest := map[stream]Record{}
	for _, r := range topic {
		i := sort.Search(len(puts), func(i int) bool { return puts[i].End() > r.ID })
		if i == len(puts) || r.ID < puts[i].First {
			f.Add(Garbled, 1, "%v was never sent", r)
			continue
		}
		if first, seen := present[r.ID]; seen {
			f.Add(Duplicated, 1, "%v is also at offset %d", r, first.Offset)
			continue
		}
		present[r.ID] = r

		s := stream{partition: r.Partition, writer: r.ID.Writer()}
		// Outside a transaction, what is unknown may still arrive after later PUTs.
		if puts[i].Unknown > 0 && !transactional {
			s.late = puts[i].First
		}
		if before := latest[s]; before.ID > r.ID {
			f.Add(Reordered, 1, "%v follows %v", r, before)
		}
		latest[s] = r
	}
	for _, put := range puts {
		f.outcomes(put, present, transactional)
	}
}

func (f Findings) outcomes(put journal.Put, present map[message.ID]Record, transactional bool) {
	var found, holes int64
	for id := put.First; id < put.End(); id++ {
		if _, ok := present[id]; !ok {
			continue
		}
		found++
		if _, ok := present[id-message.Keys]; !ok && id >= put.First+message.Keys {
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
