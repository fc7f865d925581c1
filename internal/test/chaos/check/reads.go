package check

import "kafka-adapter/internal/test/chaos/message"

// SharedTopic is the topic that the reading workloads share.
type SharedTopic struct {
	Committed []Record
	place     map[message.ID]int // in Committed
	aborted   map[message.ID]bool
}

// NewSharedTopic takes a topic as read_committed shows it, and as read_uncommitted does.
func NewSharedTopic(committed, all []Record) *SharedTopic {
	in := &SharedTopic{Committed: committed, place: make(map[message.ID]int, len(committed)), aborted: map[message.ID]bool{}}
	for i, r := range committed {
		in.place[r.ID] = i
	}
	for _, r := range all {
		if _, ok := in.place[r.ID]; !ok {
			in.aborted[r.ID] = true
		}
	}
	return in
}

// Sound reports whether each committed message is intact and there once. If not, it can prove nothing.
func (in *SharedTopic) Sound() bool {
	_, garbled := in.place[message.Garbled]
	return !garbled && len(in.place) == len(in.Committed)
}

// Aborted returns the number of messages that no reader may see.
func (in *SharedTopic) Aborted() int { return len(in.aborted) }

// locate returns where id is among the committed inputs, or else notes a finding.
func (f Findings) locate(in *SharedTopic, id message.ID) (place int, ok bool) {
	switch place, ok = in.place[id]; {
	case ok:
	case in.aborted[id]:
		f.Add(AbortedRead, 1, "message %d", id)
	default:
		f.Add(Garbled, 1, "message %d is not in the input", id)
	}
	return place, ok
}

// AtLeastOnce checks all that a group's GETs delivered, and returns how many deliveries were repeats.
func (f Findings) AtLeastOnce(in *SharedTopic, delivered []message.ID) (repeats int) {
	seen := make([]bool, len(in.Committed))
	for _, id := range delivered {
		if place, ok := f.locate(in, id); ok {
			if seen[place] {
				repeats++
			}
			seen[place] = true
		}
	}
	f.missing(Skipped, in, seen)
	return repeats
}

// Outlet is a topic that inputs are copied to.
type Outlet struct {
	Name    string
	Records []Record
	// Takes says which inputs belong here. Nil means all.
	Takes func(message.ID) bool
}

// ExactlyOnce checks that each input is in one outlet once, in the input's order for its key.
// A key moves to another partition when its topic grows, and Kafka has no order between partitions.
// So order must hold among the messages that share a key, an input partition and an output partition.
func (f Findings) ExactlyOnce(in *SharedTopic, outlets ...Outlet) {
	type stream struct {
		key      message.ID
		from, to int32
	}
	seen := make([]bool, len(in.Committed))
	for _, outlet := range outlets {
		latest := map[stream]Record{}
		for _, r := range outlet.Records {
			place, ok := f.locate(in, r.ID)
			if !ok {
				continue
			}
			if seen[place] {
				f.Add(Duplicated, 1, "%v in %s", r, outlet.Name)
				continue
			}
			seen[place] = true
			if outlet.Takes != nil && !outlet.Takes(r.ID) {
				f.Add(Misrouted, 1, "%v in %s", r, outlet.Name)
			}
			f.placement(r)
			s := stream{key: r.ID % message.Keys, from: in.Committed[place].Partition, to: r.Partition}
			if before, ok := latest[s]; ok && in.place[before.ID] > place {
				f.Add(Reordered, 1, "%v follows %v in %s", r, before, outlet.Name)
			}
			latest[s] = r
		}
	}
	f.missing(Lost, in, seen)
}

func (f Findings) missing(kind Kind, in *SharedTopic, seen []bool) {
	for place, r := range in.Committed {
		if !seen[place] {
			f.Add(kind, 1, "input %v", r)
		}
	}
}
