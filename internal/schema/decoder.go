package schema

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/avro"
	"kafka-adapter/internal/schema/datum"
	"kafka-adapter/internal/schema/protobuf"
	"kafka-adapter/internal/schema/registry"
)

// Decoder converts an input's messages. It is safe for concurrent use.
type Decoder struct {
	key, value *reader // nil for bytes
	onFailure  string
	log        *slog.Logger
	failures   atomic.Int64
}

// Decoded is a converted message. It points into the original and into an arena.
type Decoded struct {
	// Message has JSON where the original had datums. For rules its value is left as it was.
	header.Message
	// For rules, these hold the key and the value, if HasKey and HasValue say so. ToJSON may leave them empty.
	DecodedKey, DecodedValue record.Value
	HasKey, HasValue         bool
}

// ForRules returns the message as rules see it, with value as its content.
func (d *Decoded) ForRules(a *record.Arena, value record.Value) record.Value {
	if d.HasKey {
		return record.KeyedMessage(a, &d.Message, d.DecodedKey, value)
	}
	return record.Message(a, &d.Message, value)
}

// Target says what a message is decoded for.
type Target uint8

// The targets.
const (
	ToJSON  Target = iota
	ToRules        // timestamps and dates are dates
	ToBoth         // the message is as for ToJSON, and its decoded key and value as for ToRules
)

// Decode stores m's conversion in out, and reports false if -DFM skip passes m over.
// An error of the class fault.BadData blames m; any other is the registry's.
func (d *Decoder) Decode(ctx context.Context, a *record.Arena, m *header.Message, to Target, out *Decoded) (keep bool, err error) {
	*out = Decoded{Message: *m}
	if d.key != nil && m.Key != nil {
		out.HasKey = true
		out.DecodedKey, err = d.key.convert(ctx, a, &out.Message, &out.Key, to, true)
	}
	if d.value != nil && m.Value != nil && err == nil {
		out.HasValue = true
		out.DecodedValue, err = d.value.convert(ctx, a, &out.Message, &out.Value, to, to != ToRules)
	}
	if err == nil || d.onFailure == "" || !fault.IsData(err) {
		return err == nil, err
	}
	*out = Decoded{Message: *m}
	outcome := "passes unchanged"
	if d.onFailure == "skip" {
		outcome = "is skipped"
	}
	d.log.Warn(fmt.Sprintf("%s %s (%d so far): %v", fault.Place(m.Topic, m.Partition, m.Offset), outcome, d.failures.Add(1), err))
	return d.onFailure != "skip", nil
}

type reader struct {
	*part
	writers   *cache[*readable] // by the bytes that name a schema, followed by the topic
	knownOnly bool              // a schema that writers lacks is not fetched
}

// readable is a writer's schema as this reader takes it.
type readable struct {
	typ   sr.SchemaType
	codec datum.Codec    // for Protobuf, that of the first message, if it will do
	file  *protobuf.File // for Protobuf
}

func newReader(p *part) *reader {
	if p == nil {
		return nil
	}
	return &reader{part: p, writers: new(cache[*readable])}
}

// convert decodes *data, which is m's key or value, and if asked replaces it with its JSON.
func (r *reader) convert(ctx context.Context, a *record.Arena, m *header.Message, data *[]byte, to Target, asJSON bool) (v record.Value, err error) {
	codec, body, reference := r.codec, *data, []byte(nil)
	if r.standsIn {
		body, err = r.datumOf(a, body)
		if err != nil {
			return v, err
		}
	}
	if r.client != nil {
		codec, body, reference, err = r.open(ctx, m, body)
		if err != nil && !fault.IsData(err) {
			return v, fault.Default(fault.SourceDown, err)
		}
	}
	style := r.style
	style.Dates = to == ToRules
	if direct, ok := codec.(datum.Transcoder); ok && err == nil && to == ToJSON && a != nil {
		if text, ok := direct.AppendJSON(a.Scratch[:0], a, body, style); ok {
			*data = keepScratch(a, text)
			return v, nil
		}
	}
	if err == nil {
		v, err = codec.Decode(a, body, style)
	}
	if err == nil && asJSON {
		*data, err = jsonOf(a, codec, v, body)
	}
	if err == nil && to == ToBoth && !isJSON(codec) {
		style.Dates = true
		v, err = codec.Decode(a, body, style)
	}
	switch {
	case err == nil:
		return v, nil
	case reference != nil:
		return v, fault.New(fault.BadInput, "cannot decode the %s with %s: %w", r.name, describeReference(reference), err)
	case r.client != nil:
		return v, err
	}
	err = fault.New(fault.BadInput, "cannot decode the %s with %s: %w", r.name, r.File, err)
	if HasPrefix(body) {
		err = fault.Hint(err, "it begins as a schema registry's messages do; add -REGISTRY URL")
	}
	return v, err
}

func jsonOf(a *record.Arena, codec datum.Codec, v record.Value, body []byte) ([]byte, error) {
	if isJSON(codec) {
		return body, nil
	}
	if a == nil {
		return json.Append(nil, v)
	}
	text, err := json.Append(a.Scratch[:0], v)
	return keepScratch(a, text), err
}

// keepScratch returns a copy of text, which was written in a's scratch memory.
func keepScratch(a *record.Arena, text []byte) []byte {
	a.Scratch = text
	return append(a.Room(len(text)), text...)
}

// open finds the codec that a message names, in the header if it has one, and else in its prefix.
// It takes that header out of m.
func (r *reader) open(ctx context.Context, m *header.Message, data []byte) (codec datum.Codec, body, reference []byte, err error) {
	var named []byte
	named, m.Headers = cutHeader(m.Headers, r.headerName())
	if r.IDInPrefix {
		named = nil
	}
	inHeader, from := named != nil, data
	if inHeader {
		from = named
	} else if err := r.refuseApicurioForm(data, m.Headers); err != nil {
		return nil, nil, nil, err
	}
	reference, rest, ok := cutReference(from, inHeader)
	if !ok {
		return nil, nil, nil, fault.Hint(fault.New(fault.BadInput, "the %s does not begin with a schema's id, and no header holds one", r.name),
			"check -VHM and -KHM; -DFM bytes lets such messages pass")
	}
	w, err := r.writer(ctx, m, reference)
	if err != nil {
		return nil, nil, reference, err
	}
	codec = w.codec
	if w.typ == sr.TypeProtobuf && (len(rest) > 0 || !inHeader) {
		var path []int
		if path, rest, err = cutIndexes(rest); err == nil && (path != nil || codec == nil) {
			codec, err = r.message(w.file, path)
		}
	} else if codec == nil {
		codec, err = r.message(w.file, nil)
	}
	if inHeader {
		rest = data
	}
	return codec, rest, reference, fault.Default(fault.BadInput, err)
}

// followerLag is how long after a message was written the registry may still lack its schema.
const followerLag = time.Second

// writer returns the schema that m names. The same id may mean another schema in another topic.
func (r *reader) writer(ctx context.Context, m *header.Message, reference []byte) (*readable, error) {
	var room [96]byte
	key := append(append(room[:0], reference...), m.Topic...)
	if w, known := r.writers.peek(jsonscan.View(key)); known {
		return w, nil
	}
	if r.knownOnly {
		return nil, errNotFetched
	}
	own, subject := string(reference), m.Topic+"-"+r.name
	// Only a fresh message is waited for, so that many with an unknown id hold nothing up.
	var deadline time.Time
	if written := time.UnixMilli(m.Timestamp); time.Since(written).Abs() < followerLag {
		deadline = written.Add(followerLag)
	}
	return r.writers.get(ctx, string(key), func(ctx context.Context) (*readable, error) {
		found, err := registry.AllowLag(ctx, deadline, func() (sr.SubjectSchema, error) { return r.find(ctx, []byte(own), subject) })
		if errors.Is(err, registry.ErrNotFound) {
			return nil, fault.New(fault.BadInput, "the registry %s does not know it", r.client)
		} else if err != nil {
			return nil, err
		}
		w, err := r.compile(ctx, found)
		if err != nil && !fault.IsData(err) {
			err = fmt.Errorf("%s: %w", describeReference([]byte(own)), err)
		}
		return w, err
	})
}

func (r *reader) find(ctx context.Context, reference []byte, subject string) (sr.SubjectSchema, error) {
	if reference[0] == guidVersion {
		return byGUID(ctx, r.client, datum.UUID(reference[1:]))
	}
	return ByID(ctx, r.client, idOf(reference), subject)
}

// compile makes a writer's schema ready for this reader.
func (r *reader) compile(ctx context.Context, found sr.SubjectSchema) (*readable, error) {
	if want, insists := types[r.Mode]; insists && found.Type != want {
		return nil, fault.Hint(fault.New(fault.BadInput, "it is %s, not %s", found.Type, want), "the mode schema takes every type")
	}
	writer, err := fetched(ctx, r.client, found)
	if err != nil {
		return nil, err
	}
	w := &readable{typ: writer.typ, file: writer.protobuf}
	switch local := r.local != nil && r.local.typ == writer.typ; {
	case w.typ == sr.TypeProtobuf:
		w.codec, _ = r.message(w.file, nil) // a message that names the first will meet the error
	case local && w.typ == sr.TypeAvro:
		w.codec = avro.Resolve(writer.avro, r.local.avro)
	case local:
		w.codec = r.codec
	default:
		w.codec, _, err = writer.codec("")
	}
	return w, err
}

// message returns the codec for the writer's message at a path. A local file's message of that name reads it.
func (r *reader) message(writer *protobuf.File, path []int) (datum.Codec, error) {
	if path == nil {
		path = []int{0}
	}
	written, err := writer.At(path, r.Type)
	if errors.Is(err, protobuf.ErrAmbiguous) {
		// The message is valid, so it must be neither skipped nor set aside.
		err = fault.New(fault.Usage, "cannot tell the %s's Protobuf type: %w", r.name, err)
		return nil, fault.Hint(err, "name the type with -VTYPE, or for keys with -KTYPE")
	}
	if err != nil {
		return nil, err
	}
	if r.local == nil || r.local.protobuf == nil {
		return written, nil
	}
	codec, _, err := r.local.codec(written.Name())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.File, err)
	}
	return codec, nil
}
