package lookup

import (
	"hash/maphash"

	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

var digestSeed = maphash.MakeSeed()

// contradicts reports whether the file has already given key another record.
// Unlike a topic's messages, a file's records have no order in time that says which one is meant.
func (r *rows) contradicts(key string, value record.Value) bool {
	if !r.onTrial {
		earlier, found := r.indexed.Entry(r.arena, key)
		return found && digestOf(earlier) != digestOf(value)
	}
	if r.digests == nil {
		r.digests = map[uint64]uint64{}
	}
	id, digest := maphash.String(digestSeed, key), digestOf(value)
	earlier, found := r.digests[id]
	r.digests[id] = digest
	return found && earlier != digest
}

func digestOf(value record.Value) uint64 {
	text, _ := json.Append(nil, value) // what was read from a file of records can be written as JSON
	return maphash.Bytes(digestSeed, text)
}
