package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// Record is an entry as it is stored. A nil Value is a tombstone.
//
// The key is the entry's kind, a colon and its own key. The value is JSON with a version.
type Record struct {
	Key, Value []byte
}

const (
	version       = 1
	opening       = `{"version":1`
	lifetimeField = `,"for_ms":`
	timeLayout    = "2006-01-02T15:04:05.000Z07:00"
)

var kindNames = [kinds]string{seen: "seen", counter: "counter", remembered: "remembered", control: "control"}

// recordEncoder makes the records of one commit, which share blocks of memory and mostly their dates.
type recordEncoder struct {
	idLifetime int64 // as in the Store
	block      []byte
	until      int64
	date       []byte // until, as text
}

func (r *recordEncoder) encode(n name, e entry) Record {
	const frame, blockSize = 112, 16 << 10 // frame is the most bytes around the key and the data
	if size := len(n.key) + len(e.data) + frame; size > cap(r.block) {
		r.block = make([]byte, 0, max(size, blockSize))
	}
	text := r.block
	text = append(append(append(text, kindNames[n.kind]...), ':'), n.key...)
	keySize := len(text)
	if !e.exists() {
		r.block = text[keySize:]
		return Record{Key: slices.Clip(text)}
	}
	text = append(text, opening...)
	if e.until != forever {
		if e.until != r.until {
			r.until, r.date = e.until, time.UnixMilli(e.until).UTC().AppendFormat(r.date[:0], timeLayout)
		}
		text = append(append(append(text, `,"until":"`...), r.date...), '"')
	}
	switch n.kind {
	case seen:
		if r.idLifetime > 0 {
			text = strconv.AppendInt(append(text, lifetimeField...), r.idLifetime, 10)
		}
	case counter, control:
		text = append(append(text, `,"last":`...), e.data...)
	case remembered:
		text = append(append(text, `,"value":`...), e.data...)
	}
	text = append(text, '}')
	r.block = text[len(text):]
	return Record{Key: text[:keySize:keySize], Value: slices.Clip(text[keySize:])}
}

func parseName(key []byte) (name, bool) {
	prefix, own, found := strings.Cut(string(key), ":")
	k := slices.Index(kindNames[:], prefix)
	return nameOf(kind(k), own), found && k >= 0
}

// Load takes in a stored record, and keeps none of its bytes. A nil value is a tombstone.
// Records come in the order in which they were written. A keeper holds back those that are its own.
func (s *Store) Load(key, value []byte) error {
	n, known := parseName(key)
	var e entry
	var err error
	switch {
	case value == nil && !known:
		return nil // that is how a wrong key is mended
	case !known:
		err = errors.New("its key has none of seen, counter, remembered and control before a colon")
	case value != nil:
		e, err = s.parseEntry(n.kind, value)
	}
	if err != nil {
		return &RecordError{Key: string(key), Err: err}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set(n, e)
	return nil
}

// RecordError is a stored record that cannot be read. A later record with its key makes up for it.
type RecordError struct {
	Key string
	Err error
}

func (e *RecordError) Error() string {
	return fmt.Sprintf("the state's record %s cannot be read: %v", record.Excerpt(e.Key), e.Err)
}

// Unwrap gives the cause as one that no waiting mends.
func (e *RecordError) Unwrap() error { return fault.Mark(fault.NeedsPerson, e.Err) }

func (s *Store) parseEntry(k kind, value []byte) (entry, error) {
	if e, ok := s.parseOwn(k, value); ok {
		return e, nil
	}
	var stored struct {
		Version  int
		Until    *time.Time
		Lifetime int64 `json:"for_ms"`
		Last     *int64
		Value    json.RawMessage
	}
	if err := json.Unmarshal(value, &stored); err != nil {
		return entry{}, fmt.Errorf("it is not the JSON of a record: %w", err)
	}
	switch {
	case stored.Version > version:
		return entry{}, fmt.Errorf("it has version %d, which needs a later release", stored.Version)
	case stored.Version != version:
		return entry{}, errors.New(`it lacks "version":1`)
	}
	e := entry{until: forever}
	if stored.Until != nil {
		e.until = max(stored.Until.UnixMilli(), 1)
	}
	switch k {
	case counter, control:
		if stored.Last == nil || *stored.Last < 0 {
			return entry{}, errors.New(`it needs "last", the last number that was given out, from 0 up`)
		}
		return numbered(*stored.Last), nil
	case remembered:
		if stored.Value == nil {
			return entry{}, errors.New(`it lacks "value"`)
		}
		e.data = stored.Value
		_, err := decodeValue(nil, e.data)
		return e, err
	}
	return s.redated(e, stored.Lifetime), nil
}

// redated gives an id that was stored with some lifetime the one that ids have now.
func (s *Store) redated(e entry, lifetime int64) entry {
	if lifetime > 0 && s.idLifetime > 0 && e.until != forever {
		e.until = min(max(e.until-lifetime+s.idLifetime, 1), forever)
	}
	return e
}

// parseOwn reads the records that come by the million, if they are spelled as recordEncoder spells them.
func (s *Store) parseOwn(k kind, value []byte) (entry, bool) {
	rest, ok := bytes.CutPrefix(value, []byte(opening))
	if !ok {
		return entry{}, false
	}
	e := entry{until: forever}
	if dated, ok := bytes.CutPrefix(rest, []byte(`,"until":"`)); ok {
		var date []byte
		date, rest, _ = bytes.Cut(dated, []byte(`"`))
		var until time.Time
		if until.UnmarshalText(date) != nil {
			return entry{}, false
		}
		e.until = max(until.UnixMilli(), 1)
	}
	rest, closed := bytes.CutSuffix(rest, []byte("}"))
	if k == seen {
		digits, hasLifetime := bytes.CutPrefix(rest, []byte(lifetimeField))
		if !hasLifetime {
			return e, closed && len(rest) == 0
		}
		lifetime, err := strconv.ParseInt(string(digits), 10, 64)
		return s.redated(e, lifetime), closed && err == nil
	}
	e.data, ok = bytes.CutPrefix(rest, []byte(`,"value":`))
	if k != remembered || !ok || !closed {
		return entry{}, false
	}
	_, err := decodeValue(nil, e.data)
	return e, err == nil
}
