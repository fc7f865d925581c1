package lookup

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/header"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

// rememberedDeletions bounds how many keys that were deleted while a table is followed keep their stamps.
const rememberedDeletions = 100_000

// versions settles which value a look-up table has for a key that is in several partitions, as
// keys are after their topic has gained partitions. In one partition the last message counts.
// Among those the later timestamp wins, and in a tie the higher partition. The order in which
// partitions are read makes no difference.
type versions struct {
	partitions []work.Partition
	numbers    map[work.Partition]int // into partitions
	// stamps has each key's stamps, one for each partition that holds it, with the winner's first.
	stamps record.Store
	// The losers are kept, since the winner's partition may go on with an earlier timestamp.
	losers     record.Store
	loserFlaws map[string]error
	// deleted lists the keys that were deleted last, oldest first.
	deleted []string

	// These are reused from one message to the next.
	held   []stamp
	packed []byte
}

// A stamp describes the last message of a key in one partition.
type stamp struct {
	partition int // into versions.partitions
	timestamp int64
}

// content is what a message says of its key: a value, that it is deleted, or nothing readable.
type content struct {
	value   record.Value
	present bool
	flaw    error
}

func (c content) isTombstone() bool { return !c.present && c.flaw == nil }

func newVersions() *versions {
	return &versions{numbers: map[work.Partition]int{}, loserFlaws: map[string]error{}}
}

// settle records that message m gives key the content c. It returns what the table must now hold for key, and whether
// that has changed. It calls current to learn what the table holds so far.
func (v *versions) settle(key string, m *header.Message, c content, current func(key string) content) (_ content, changed bool) {
	arrived := stamp{partition: v.number(m), timestamp: m.Timestamp}
	stamps := v.load(key)
	own := slices.IndexFunc(stamps, func(s stamp) bool { return s.partition == arrived.partition })
	if own < 0 {
		own = len(stamps)
		stamps = append(stamps, arrived)
	}
	stamps[own] = arrived
	const former = 0
	winner := slices.Index(stamps, slices.MaxFunc(stamps, v.compare))

	if own != winner {
		v.keepLoser(key, arrived, c)
	}
	if former != winner && former != own {
		v.keepLoser(key, stamps[former], current(key))
	}
	if winner != former {
		promoted := v.takeLoser(key, stamps[winner])
		if winner != own {
			c = promoted
		}
	}
	stamps[former], stamps[winner] = stamps[winner], stamps[former]
	v.save(key, stamps)
	return c, winner == own || winner != former
}

// age notes that key was deleted, and forgets the oldest such key if there are too many.
// Otherwise a followed table whose keys come and go would grow for ever.
func (v *versions) age(key string, current func(key string) content) {
	v.deleted = append(v.deleted, strings.Clone(key))
	if len(v.deleted) <= rememberedDeletions {
		return
	}
	oldest := v.deleted[0]
	v.deleted = v.deleted[1:]
	if len(v.load(oldest)) == 1 && current(oldest).isTombstone() {
		v.stamps.Delete(oldest)
	}
}

func (v *versions) number(m *header.Message) int {
	p := work.Partition{Topic: m.Topic, Index: m.Partition}
	number, known := v.numbers[p]
	if !known {
		number = len(v.partitions)
		v.numbers[p] = number
		v.partitions = append(v.partitions, p)
	}
	return number
}

func (v *versions) compare(a, b stamp) int {
	p, q := v.partitions[a.partition], v.partitions[b.partition]
	return cmp.Or(cmp.Compare(a.timestamp, b.timestamp), cmp.Compare(p.Index, q.Index), cmp.Compare(p.Topic, q.Topic))
}

// load returns the stamps of key, which are valid until the next call.
func (v *versions) load(key string) []stamp {
	entry, _ := v.stamps.Entry(nil, key)
	v.packed = append(v.packed[:0], entry.Text()...)
	stamps := v.held[:0]
	for rest := v.packed; len(rest) > 0; {
		partition, size := binary.Uvarint(rest)
		rest = rest[size:]
		timestamp, size := binary.Varint(rest)
		rest = rest[size:]
		stamps = append(stamps, stamp{partition: int(partition), timestamp: timestamp})
	}
	return stamps
}

func (v *versions) save(key string, stamps []stamp) {
	v.held, v.packed = stamps, v.packed[:0]
	for _, s := range stamps {
		v.packed = binary.AppendUvarint(v.packed, uint64(s.partition))
		v.packed = binary.AppendVarint(v.packed, s.timestamp)
	}
	v.stamps.Set(key, record.ViewText(v.packed))
}

func (v *versions) keepLoser(key string, s stamp, c content) {
	name := loserName(key, s)
	delete(v.loserFlaws, name)
	if c.flaw != nil {
		v.loserFlaws[name] = c.flaw
	}
	if c.present {
		v.losers.Set(name, c.value)
	} else {
		v.losers.Delete(name)
	}
}

func (v *versions) takeLoser(key string, s stamp) content {
	name := loserName(key, s)
	value, present := v.losers.Entry(nil, name)
	c := content{value: value, present: present, flaw: v.loserFlaws[name]}
	v.keepLoser(key, s, content{})
	return c
}

func loserName(key string, s stamp) string { return strconv.Itoa(s.partition) + ":" + key }
