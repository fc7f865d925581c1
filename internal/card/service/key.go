package service

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"

	"kafka-adapter/internal/card/kafka/errtopic"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

// inputDigest stands for what input 1 has given to one run of a burst.
type inputDigest struct {
	run uint64
	sum []byte
}

// defaultKey returns a UUID that is the same whenever this input is mapped again. Services
// keep these keys, so a change in what is hashed lets a repeat pass for a new request.
func (e *emitter) defaultKey() string {
	subject := e.burst.Subject
	if e.input.sum == nil || e.input.run != subject.Run {
		e.input = inputDigest{run: subject.Run, sum: e.digestInput()}
	}
	spec := e.out.spec
	id := sha256.Sum256(fmt.Appendf(nil, "%q %q %x %d %d", filepath.Base(spec.Path), spec.Variable(), e.input.sum, subject.Part, subject.Item))
	id[6] = id[6]&0x0f | 0x80 // version 8
	id[8] = id[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
}

// digestInput takes in the content too, since a place is used again when a topic is made anew or a file is replaced.
func (e *emitter) digestInput() []byte {
	b, sum := e.burst, sha256.New()
	// A message that is consumed keeps its key when a later time reads it again, as after a replay.
	consumed := e.first.Consumes && len(b.Messages) == 1 && !e.first.Unpacks
	if e.env.Deck.Scheduled && !consumed {
		fmt.Fprint(sum, e.env.Occasion().Time.UnixMilli(), " ")
	}
	fmt.Fprint(sum, b.Subject.Delivery)
	switch {
	case !b.Subject.Record.IsNil():
		writeRecords(sum, b.Subject.Record)
	case len(b.Messages) == 0 && !e.env.Deck.Scheduled:
		return []byte(rand.Text()) // with no input, each run is a new request
	default:
		e.writeMessages(sum)
	}
	return sum.Sum(nil)
}

func (e *emitter) writeMessages(to io.Writer) {
	// The rows of an outbox are numbered as they are read, and their own columns tell them apart.
	placed := !e.first.Batches
	for i := range e.burst.Messages {
		m := &e.burst.Messages[i]
		place := m.Topic
		if placed {
			place = errtopic.FirstPlace(m)
		}
		fmt.Fprintf(to, "%q %q %d %s", place, m.Key, len(m.Value), m.Value)
	}
}

// writeRecords writes a file's record, or a list of them, with the file's name and the record's number.
func writeRecords(to io.Writer, v record.Value) {
	if v.Kind() == record.List {
		for _, item := range v.Items() {
			writeRecords(to, item)
		}
		return
	}
	name, _ := v.Get("topic")
	number, _ := v.Get("offset")
	fmt.Fprintf(to, "%q %s ", filepath.Base(name.Text()), record.AppendNumber(nil, number))
	content, _ := v.Get("value")
	writeValue(to, content)
}

// writeValue takes any value, also bytes that JSON could not hold.
func writeValue(to io.Writer, v record.Value) {
	switch v.Kind() {
	case record.Text:
		fmt.Fprintf(to, "%d:%s", len(v.Text()), v.Text())
	case record.List:
		fmt.Fprintf(to, "[%d:", len(v.Items()))
		for _, item := range v.Items() {
			writeValue(to, item)
		}
	case record.Object:
		fmt.Fprintf(to, "{%d:", len(v.Fields()))
		for _, field := range v.Fields() {
			fmt.Fprintf(to, "%q", field.Name)
			writeValue(to, field.Value)
		}
	default:
		text, _ := json.Append(nil, v) // numbers, dates and truths all have their JSON
		fmt.Fprintf(to, "%s,", text)
	}
}
