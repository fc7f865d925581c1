package lookup

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/schema"
)

// rows gathers an input's values into a list, or into a look-up table if the card has an index.
type rows struct {
	// onTrial says that it is read only to find mistakes.
	onTrial bool
	in      *mapping.InputCard
	decoder *schema.Decoder // nil unless the card has -VHM or -KHM
	// mu lets bursts read a followed table while messages are added.
	mu      sync.RWMutex
	list    []record.Value
	indexed record.Store
	// undecodable holds the errors of keys whose latest value is bad. A later
	// value or a tombstone mends the table, as nothing can be deleted from a log.
	undecodable map[string]error
	// versions settles which partition's value a key has. It is nil for a file, and once a table is final.
	versions *versions
	finished bool // the first reading is over
	// skipped counts the bad records of a followed table that have no key to mend them by.
	skipped  int
	lastSkip error
	// digests holds a digest of each of a file's records in a trial, which keeps no records.
	digests map[uint64]uint64
	padded  string // the first index value for which isPadded holds, quoted
	// arena serves one record after another, since indexed keeps copies. It is nil for a list.
	arena *record.Arena
}

func newRows(env *card.Env, in *mapping.InputCard, decoder *schema.Decoder) *rows {
	r := &rows{in: in, onTrial: env.Purpose == card.Trial, decoder: decoder, undecodable: map[string]error{}}
	if in.Index != "" {
		r.arena = new(record.Arena)
	}
	return r
}

func (r *rows) addMessage(ctx context.Context, m *header.Message) error {
	r.arena.Reset()
	d, keep, err := schema.Decoded{Message: *m}, true, error(nil)
	if r.decoder != nil {
		keep, err = r.decoder.Decode(ctx, r.arena, m, schema.ToRules, &d)
		if !keep && err == nil {
			return nil
		}
	}
	value := d.DecodedValue
	if keep && !d.HasValue {
		value, err = r.in.Decode(ctx, r.arena, m.Value)
	}
	if err != nil && !fault.IsData(err) {
		return fmt.Errorf("%s: %w", fault.Place(m.Topic, m.Partition, m.Offset), err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && r.in.Index != mapping.KeyIndex && m.Value != nil {
		err = r.addFrom(m, value)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", fault.Place(m.Topic, m.Partition, m.Offset), err)
	}
	if r.in.Index != mapping.KeyIndex {
		if err == nil || !r.in.Follows() {
			return err
		}
		r.skipped++
		r.lastSkip = err
		return nil
	}
	if m.Key == nil {
		return nil // no look-up could ever find it
	}
	if err := r.refuseEncodedKey(m); err != nil {
		return err
	}
	key := indexKey(&d)
	if err != nil {
		err = fault.Hint(err, "write a good value or a tombstone for the key %s", record.Excerpt(key))
	}
	r.update(key, m, content{value: value, present: err == nil && m.Value != nil, flaw: err})
	return nil
}

// update stores a message's value, tombstone or error under key, unless a later message for that key came from another
// partition.
func (r *rows) update(key string, m *header.Message, c content) {
	if r.versions == nil {
		r.versions = newVersions()
	}
	if r.onTrial {
		c.value = record.Value{} // a trial looks nothing up
	}
	c, changed := r.versions.settle(key, m, c, r.contentOf)
	if !changed {
		return
	}
	delete(r.undecodable, key)
	if c.flaw != nil {
		r.undecodable[key] = c.flaw
	}
	if c.present {
		r.set(key, c.value)
	} else if !r.onTrial { // a trial keeps one entry, to stand for all
		r.indexed.Delete(key)
	}
	if r.finished && c.isTombstone() {
		r.versions.age(key, r.contentOf)
	}
}

func (r *rows) contentOf(key string) content {
	value, present := r.indexed.Entry(nil, key)
	return content{value: value, present: present, flaw: r.undecodable[key]}
}

func (r *rows) set(key string, value record.Value) {
	if r.onTrial && r.indexed.Len() > 0 {
		return // the watch that is running has the table in memory already
	}
	r.indexed.Set(key, value)
}

// entry looks a key up. Flaw is set if its latest value is bad.
func (r *rows) entry(a *record.Arena, key string) (value record.Value, found bool, flaw error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	value, found = r.indexed.Entry(a, key)
	if !found {
		flaw = r.undecodable[key]
	}
	return value, found, flaw
}

// flaws counts the bad records, and describes one.
func (r *rows) flaws() (count int, flaw error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, err := range r.undecodable {
		return len(r.undecodable), err
	}
	return r.skipped, r.lastSkip
}

// add takes a file's record.
func (r *rows) add(value record.Value) error { return r.addFrom(nil, value) }

// addFrom takes a record that came in m, which is nil for a file.
func (r *rows) addFrom(m *header.Message, value record.Value) error {
	if r.in.Index == "" {
		r.list = append(r.list, value)
		return nil
	}
	if value.Kind() == record.List {
		for _, item := range value.Items() {
			if err := r.addFrom(m, item); err != nil {
				return err
			}
		}
		return nil
	}
	key, err := indexOf(value, r.in.Index)
	if err != nil {
		return err
	}
	if m != nil {
		r.update(key, m, content{value: value, present: true})
		return nil
	}
	if r.contradicts(key, value) {
		return fault.Hint(fault.New(fault.BadInput, "an earlier record has the %s %s too, and differs from this one", r.in.Index, record.Excerpt(key)),
			"keep one record for each %s, or index by a field that is unique; without index, rules get all the records as a list", r.in.Index)
	}
	r.set(key, value)
	if r.padded == "" && isPadded(key) {
		r.padded = record.Excerpt(key)
	}
	return nil
}

// isPadded reports whether an export may have respelt key, as "C1 " or "7.0", so that look-ups miss it.
func isPadded(key string) bool {
	if strings.TrimSpace(key) != key {
		return true
	}
	whole, fraction, _ := strings.Cut(key, ".")
	return whole != "" && fraction != "" && strings.Trim(whole, "0123456789") == "" && strings.Trim(fraction, "0") == ""
}

// indexOf reads a field, or failing that a path such as customer.id.
func indexOf(value record.Value, index string) (string, error) {
	field, found := value.Get(index)
	if !found {
		field = value
		for name := range strings.SplitSeq(index, ".") {
			field, found = field.Get(name)
			if !found {
				return "", missingIndex(value, index)
			}
		}
	}
	key, ok := field.Key()
	if !ok {
		return "", fault.New(fault.BadInput, "the index field %s is %s, which nothing can be looked up by", index, field.Kind())
	}
	return key, nil
}

func missingIndex(value record.Value, index string) error {
	err := fault.New(fault.BadInput, "the record has no field %s to index it by", index)
	var names []string
	for _, field := range value.Fields()[:min(12, len(value.Fields()))] {
		names = append(names, record.Excerpt(field.Name))
	}
	if len(names) == 0 {
		return fault.Hint(err, "it is %s; check the card's format", value.Kind())
	}
	if value.IsRow() {
		return fault.Hint(err, "its columns include %s; if that is not the header, set skip: or columns: on the card", strings.Join(names, ", "))
	}
	return fault.Hint(err, "its fields include %s", strings.Join(names, ", "))
}

// finish returns the table, or fails if it has a bad record. A followed table would keep running with bad records, so
// it may also start with them, unless it has no good one. In that case the card's format is probably wrong.
func (r *rows) finish() (record.Value, error) {
	if _, flaw := r.flaws(); flaw != nil && (!r.in.Follows() || r.indexed.Len() == 0) {
		return record.Value{}, flaw
	}
	r.finished = true
	if !r.in.Follows() {
		r.versions = nil
	}
	if r.in.Index == "" {
		return record.NewList(r.list), nil
	}
	return record.NewTable(&r.indexed), nil
}

// indexKey returns what a look-up table files a message under. A decoded key
// stands for itself, one with a single field for that field, and any other for its JSON.
func indexKey(d *schema.Decoded) string {
	key := d.DecodedKey
	if fields := key.Fields(); len(fields) == 1 {
		key = fields[0].Value
	}
	if text, ok := key.Key(); ok {
		return strings.Clone(text)
	}
	return string(d.Key)
}

// refuseEncodedKey stops a look-up table whose keys were left encoded by oversight.
func (r *rows) refuseEncodedKey(m *header.Message) error {
	if !r.in.OwnMessages() || !r.in.Shape.KeysUnsettled || !schema.KeyHasID(m) {
		return nil
	}
	return fault.Refuse(fault.Place(m.Topic, m.Partition, m.Offset)+": the key carries a schema's id, so no look-up would find it",
		"add -KHM schema and -REGISTRY URL to the card, or -KHM bytes to look keys up as they are")
}
