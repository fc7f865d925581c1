package schema

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
	"kafka-adapter/internal/schema/jsonschema"
	"kafka-adapter/internal/schema/protobuf"
)

// latestLifetime is how long a subject's latest version is used before it is asked for again.
const latestLifetime = 3 * time.Minute

// Encoder converts an output's messages. It is safe for concurrent use.
type Encoder struct {
	key, value *writer // nil for bytes
}

// Draft is the room in which one goroutine encodes one message after another.
type Draft struct {
	// Rehearsal has messages checked against their schemas but left as JSON. Nothing is registered.
	Rehearsal bool
	// Offline keeps a rehearsal from the registry, so that only a local file is checked against.
	Offline bool
	// Key and Value, unless nil, are a rule's results, and stand for the message's. Encode clears them.
	Key, Value record.Value

	arena      record.Arena
	key, value []byte
}

// Encode replaces the JSON in m, which goes to topic, with datums that are valid until the
// draft is used again. An error of the class fault.BadData blames m; any other is the registry's.
func (e *Encoder) Encode(ctx context.Context, d *Draft, topic string, m *header.Message) (err error) {
	key, value := d.Key, d.Value
	d.Key, d.Value = record.Value{}, record.Value{}
	d.arena.Reset()
	if e.key != nil {
		m.Key, err = e.key.convert(ctx, d, &d.key, topic, &m.Headers, m.Key, key)
	}
	if e.value != nil && err == nil {
		m.Value, err = e.value.convert(ctx, d, &d.value, topic, &m.Headers, m.Value, value)
	}
	return err
}

// Check finds the schemas that messages to topic would be written with, and registers nothing.
func (e *Encoder) Check(ctx context.Context, topic string) error {
	for _, w := range []*writer{e.key, e.value} {
		if w != nil {
			if _, err := w.schemaFor(ctx, topic, true); err != nil {
				return err
			}
		}
	}
	return nil
}

type writer struct {
	*part
	settings commands.Schemas
	bare     *writable
	byTopic  cache[*writable]
}

// writable is a schema to write with.
type writable struct {
	codec  datum.Codec
	prefix []byte       // names the schema in front of the datum
	header header.Field // names it in place of the prefix
	name   string
}

func newWriter(p *part, s commands.Schemas) *writer {
	if p == nil {
		return nil
	}
	w := &writer{part: p, settings: s, bare: &writable{codec: p.codec, name: p.File}}
	if _, version := SplitSubject(p.Subject); version <= 0 && s.UseID == 0 && !w.writesLocal() {
		w.byTopic.lifetime = latestLifetime
	}
	return w
}

func isJSON(codec datum.Codec) bool {
	_, is := codec.(*jsonschema.Schema)
	return is
}

func (w *writer) convert(ctx context.Context, d *Draft, room *[]byte, topic string, headers *[]header.Field, text []byte, v record.Value) ([]byte, error) {
	// A header that named another schema would mislead readers.
	_, *headers = cutHeader(*headers, w.headerName())
	if slices.ContainsFunc(*headers, w.isApicurioID) {
		*headers = slices.DeleteFunc(slices.Clone(*headers), w.isApicurioID)
	}
	fromRule := !v.IsNil()
	if text == nil && !fromRule {
		return nil, nil
	}
	s, err := w.bare, error(nil)
	if !d.Offline {
		s, err = w.schemaFor(ctx, topic, d.Rehearsal)
	}
	if err != nil {
		return nil, err
	}
	out := append(slices.Grow((*room)[:0], 1), s.prefix...) // never nil: an empty datum is no tombstone
	var encoded []byte
	validator, validates := s.codec.(*jsonschema.Schema)
	switch {
	case s.codec == nil: // offline, with no file
	case fromRule:
		encoded, err = s.codec.Encode(out, v, w.style)
	case validates:
		err = validator.Check(&d.arena, text)
		encoded = append(slices.Grow(out, len(text)), text...)
	default:
		if v, err = json.Parse(&d.arena, jsonscan.View(text)); err == nil {
			encoded, err = s.codec.Encode(out, v, w.style)
		}
	}
	if err != nil && !fromRule && w.name == "key" { // as in -KEY acme, without JSON's quotes
		if plain, notText := s.codec.Encode(out, record.NewUntyped(jsonscan.View(text)), w.style); notText == nil {
			encoded, err = plain, nil
		}
	}
	switch {
	case err != nil && fromRule:
		return nil, fault.New(fault.BadOutput, "the %s does not fit %s: %w", w.name, s.name, err)
	case err != nil:
		return nil, fault.New(fault.BadInput, "the %s does not fit %s: %w", w.name, s.name, err)
	case d.Rehearsal && fromRule && w.name == "key" && v.Kind() == record.Text:
		return []byte(v.Text()), nil
	case d.Rehearsal && s.codec != nil && !validates && (fromRule || w.name == "value"):
		return w.asRead(d, s.codec, encoded[len(s.prefix):])
	case d.Rehearsal && fromRule:
		return json.Append(nil, v)
	case d.Rehearsal:
		return text, nil
	}
	if s.header.Key != nil {
		*headers = append(slices.Clip(*headers), s.header)
	}
	*room = encoded
	return encoded, nil
}

// asRead returns the JSON that a GET would give for a datum, with its dates, decimals and defaults.
func (w *writer) asRead(d *Draft, codec datum.Codec, encoded []byte) ([]byte, error) {
	v, err := codec.Decode(&d.arena, encoded, w.style)
	if err != nil {
		return nil, fault.New(fault.BadOutput, "the %s could not be read back: %w", w.name, err)
	}
	return json.Append(nil, v)
}

// writesLocal reports whether messages are written with the local file, and not with what the registry holds.
func (w *writer) writesLocal() bool {
	_, version := SplitSubject(w.Subject)
	latest := w.settings.UseLatest && w.settings.AutoRegister != "true"
	return w.local != nil && version == 0 && w.settings.UseID == 0 && !latest
}

func (w *writer) schemaFor(ctx context.Context, topic string, rehearsal bool) (*writable, error) {
	if w.client == nil || rehearsal && w.writesLocal() && w.settings.AutoRegister != "false" {
		return w.bare, nil
	}
	if s, fresh := w.byTopic.peek(topic); fresh {
		return s, nil
	}
	s, err := w.byTopic.get(ctx, topic, func(ctx context.Context) (*writable, error) { return w.resolve(ctx, topic) })
	if err != nil && fault.Classify(err) != fault.Wait && !errors.Is(err, context.Canceled) {
		// Every message would fail alike, so none is to blame.
		err = fault.Mark(fault.NeedsPerson, fault.New(fault.TargetDown, "%w", err))
	}
	return s, fault.Default(fault.TargetDown, err)
}

func (w *writer) resolve(ctx context.Context, topic string) (*writable, error) {
	subject, version := SplitSubject(w.Subject)
	switch {
	case subject != "":
	case w.Strategy == "":
		subject = topic + "-" + w.name
	case w.recordName == "" && w.settings.UseID == 0:
		return nil, fault.Hint(errors.New("the subject name strategy needs a record's name"), `give the schema a "title"`)
	case w.Strategy == "record":
		subject = w.recordName
	default:
		subject = topic + "-" + w.recordName
	}
	if w.settings.Normalize {
		ctx = sr.WithParams(ctx, sr.Normalize)
	}
	found, schema := sr.SubjectSchema{ID: w.settings.UseID}, w.local
	var err error
	switch {
	case w.writesLocal():
		found, err = schema.publish(ctx, w.client, subject, w.publishing())
	case found.ID != 0:
		found, err = ByID(ctx, w.client, found.ID, subject)
	default:
		found, err = Version(ctx, w.client, subject, cmp.Or(version, Latest))
	}
	if err == nil && !w.writesLocal() {
		schema, err = fetched(ctx, w.client, found)
	}
	if err != nil {
		return nil, err
	}
	s := &writable{prefix: binary.BigEndian.AppendUint32([]byte{idVersion}, uint32(found.ID))}
	s.name = describeReference(s.prefix)
	if guid, err := hex.DecodeString(strings.ReplaceAll(found.GUID, "-", "")); w.IDInHeader && err == nil && len(guid) == guidSize-1 {
		s.prefix = append([]byte{guidVersion}, guid...)
	}
	if encrypts(found.Schema) {
		return nil, fault.Hint(fmt.Errorf("%s has a rule that encrypts fields, and they would be written in the clear", s.name),
			"write to this subject with one of Confluent's clients")
	}
	if want, insists := types[w.Mode]; insists && schema.typ != want {
		return nil, fmt.Errorf("%s is %s, not %s", s.name, schema.typ, want)
	}
	if s.codec, _, err = schema.codec(cmp.Or(w.Type, w.recordName)); err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	if message, ok := s.codec.(*protobuf.Message); ok {
		s.prefix = appendIndexes(s.prefix, message.Indexes())
	}
	if w.IDInHeader {
		s.header = header.Field{Key: []byte(w.headerName()), Value: s.prefix}
		s.prefix = nil
	}
	return s, nil
}

func (w *writer) publishing() publishing {
	switch {
	case w.settings.AutoRegister == "false":
		return lookUpOnly
	case w.IDInHeader: // Confluent's clients put the GUID there
		return registerInFull
	}
	return registerForID
}

// encrypts reports whether a schema's data contract has its producers encrypt fields.
func encrypts(s sr.Schema) bool {
	return s.SchemaRuleSet != nil && slices.ContainsFunc(s.SchemaRuleSet.DomainRules, func(rule sr.SchemaRule) bool {
		return !rule.Disabled && strings.HasPrefix(rule.Type, "ENCRYPT")
	})
}
