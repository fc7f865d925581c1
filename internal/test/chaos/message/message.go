// Package message makes the chaos run's messages. Key and value follow from
// an id alone, so a reader can tell a damaged message without having a copy.
package message

import (
	"bytes"
	"strconv"
)

// ID is unique within a topic: a writer's number, and then its count of messages.
type ID uint64

const (
	// Garbled stands for a message that no writer can have made.
	Garbled ID = 0
	// Keys is the number of keys. Ids that lie so far apart share one.
	Keys = 97
	// NumberHeader holds the number that a map with state has given a message.
	NumberHeader = "number"
	// RefusedEvery is how far apart the ids lie whose output the broker refuses from that map.
	RefusedEvery = 503

	perWriter = 1_000_000_000_000
	prefix    = `{"id":`
	filler    = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

// First returns the id of a writer's first message.
func First(writer int) ID { return ID(writer+1) * perWriter }

// Writer returns the number of the writer that made id.
func (id ID) Writer() int { return int(id/perWriter) - 1 }

// Bad reports whether the launchers' map must fail on the message.
func (id ID) Bad() bool { return id%499 == 0 }

// Sound reports whether the map with state can write the message.
func (id ID) Sound() bool { return !id.Bad() && id%RefusedEvery != 0 }

// Order is the same for two neighbouring ids, which that map takes for one order.
func (id ID) Order() ID { return id - id%2 }

// Key returns the message's key.
func (id ID) Key() []byte { return strconv.AppendUint([]byte("k"), uint64(id%Keys), 10) }

// Value returns the message's value, a line of JSON.
func (id ID) Value() []byte {
	value := strconv.AppendUint(append(make([]byte, 0, 112), prefix...), uint64(id), 10)
	value = strconv.AppendBool(append(value, `,"bad":`...), id.Bad())
	value = append(append(value, `,"text":"`...), filler[id%ID(len(filler)):]...)
	return append(value, `"}`...)
}

// Identify returns the id whose value this is, byte for byte, or Garbled.
func Identify(value []byte) ID {
	digits, _, _ := bytes.Cut(bytes.TrimPrefix(value, []byte(prefix)), []byte(","))
	number, err := strconv.ParseUint(string(digits), 10, 64)
	if err != nil || !bytes.Equal(ID(number).Value(), value) {
		return Garbled
	}
	return ID(number)
}
