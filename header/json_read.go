package header

import (
	"bytes"
	"encoding/base64"
	"math"
	"strconv"
	"unicode/utf8"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
)

const shapeHint = `a message looks like {"key":"k","value":"v"}; to send each line as it stands, use the lines format`

// member is one of the members of a message or of a Kafka header.
type member uint

const (
	keyMember member = 1 << iota
	valueMember
	topicMember
	partitionMember
	offsetMember
	timestampMember
	headersMember
	// kcat -J prints these two, which say nothing about what to send.
	timestampTypeMember
	brokerMember

	fieldMembers   = keyMember | valueMember
	messageMembers = brokerMember<<1 - 1
)

func (r *Reader) readJSON(m *Message) error {
	j := &r.json
	j.Store = j.Store[:0]
	j.seekMessage()
	r.lineAt = r.lines.number
	if j.Err == nil {
		r.messageObject(m)
	}
	if j.Err == nil {
		return nil
	}
	err := j.syntaxError()
	if err == nil {
		return j.Err
	}
	column := utf8.RuneCountInString(j.Text) + 1
	if r.lineAt != r.lines.number {
		return fault.New(fault.BadInput, "line %d, column %d, in message %d from line %d: %w", r.lines.number, column, r.number, r.lineAt, err)
	}
	return fault.New(fault.BadInput, "line %d, column %d, in message %d: %w", r.lineAt, column, r.number, err)
}

// seekMessage moves to the start of the next message, or sets io.EOF.
func (j *jsonReader) seekMessage() {
	for first := false; j.Err == nil; first = true {
		if j.inArray {
			if j.inArray = j.More(first, ']'); j.inArray {
				j.Peek()
				if j.Err != nil {
					j.Fail(jsonscan.Expected("a message"))
				}
				return
			}
		}
		j.Word(textfile.UTF8Mark) // files that were joined have one each
		if j.inArray = j.Accept('['); !j.inArray {
			return
		}
	}
}

func (r *Reader) messageObject(m *Message) {
	j := &r.json
	if !j.Accept('{') {
		found, _ := utf8.DecodeRuneInString(j.Text[j.At:])
		j.failShape("found %q where a message's { should be", found)
	}
	var seen member
	for first := true; j.More(first, '}'); first = false {
		switch which, encoded := j.member(messageMembers, &seen); which {
		case keyMember:
			m.Key = j.content(encoded, r.nested.Key)
		case valueMember:
			m.Value = j.content(encoded, r.nested.Value)
		case topicMember:
			if !j.Word("null") {
				m.Topic = r.topics.get(j.text())
			}
		case partitionMember:
			m.Partition = int32(j.integer("partition", AnyPartition, AnyPartition, math.MaxInt32))
		case offsetMember:
			m.Offset = j.integer("offset", 0, math.MinInt64, math.MaxInt64)
		case timestampMember:
			m.Timestamp = j.integer("timestamp, in milliseconds since 1970,", 0, math.MinInt64, math.MaxInt64)
		case headersMember:
			if r.fields = j.headers(r.fields[:0]); len(r.fields) > 0 {
				m.Headers = r.fields
			}
		case timestampTypeMember, brokerMember:
			j.data(false)
		}
	}
	if seen&valueMember == 0 {
		j.failShape(`the message has no "value"`)
	}
	if m.Size() > MaxMessageSize {
		j.fail("the message is over the limit of %s", limitText)
	}
}

// member takes a name. An unknown or repeated one is refused, since passing
// over a misspelt "key" would send the message to the wrong partition.
func (j *jsonReader) member(allowed member, seen *member) (which member, encoded bool) {
	start := len(j.Store)
	name := j.name()
	j.Store = j.Store[:start]
	if which, encoded = memberNamed(name); which == 0 {
		which, encoded = memberNamed(bytes.ToLower(name))
	}
	switch {
	case j.Err != nil:
	case which&allowed == 0:
		j.failShape("unknown member %.40q", name)
	case which&*seen != 0:
		j.fail("%q gives a member for the second time", name)
	default:
		*seen |= which
		return which, encoded
	}
	return 0, false
}

func memberNamed(name []byte) (which member, encoded bool) {
	switch string(name) {
	case "key", "key_base64":
		return keyMember, len(name) > len("key")
	case "value", "value_base64":
		return valueMember, len(name) > len("value")
	case "payload": // kcat's name, as is ts
		return valueMember, false
	case "topic":
		return topicMember, false
	case "partition":
		return partitionMember, false
	case "offset":
		return offsetMember, false
	case "timestamp", "ts":
		return timestampMember, false
	case "headers":
		return headersMember, false
	case "tstype":
		return timestampTypeMember, false
	case "broker":
		return brokerMember, false
	}
	return 0, false
}

// content takes a message's key or value. A string that is nested JSON keeps its quotes.
func (j *jsonReader) content(encoded, nested bool) []byte {
	if nested && !encoded && j.Peek() == '"' {
		return j.source()
	}
	return j.data(encoded)
}

// data takes a key or a value.
func (j *jsonReader) data(encoded bool) []byte {
	switch {
	case j.Word("null"):
		return nil
	case encoded:
		text := j.text()
		start := len(j.Store)
		var err error
		if j.Store, err = base64.StdEncoding.AppendDecode(j.Store, text); err != nil {
			j.fail("%.40q is not base64", text)
		}
		return j.stored(start)
	case j.Peek() == '"':
		return j.text()
	}
	return j.source()
}

func (j *jsonReader) integer(what string, ifNull, least, most int64) int64 {
	if j.Word("null") {
		return ifNull
	}
	// JavaScript quotes a 64-bit number to keep it exact, and pandas adds ".0".
	text := j.data(false)
	n, err := strconv.ParseInt(string(bytes.TrimSuffix(text, []byte(".0"))), 10, 64)
	if j.Err == nil && (err != nil || n < least || n > most) {
		j.fail("the %s must be a whole number from %d to %d, not %.40q", what, max(least, AnyPartition), most, text)
	}
	return n
}

// headers takes a list of key and value objects, one object of names and values,
// or kcat's list in which names and values take turns.
func (j *jsonReader) headers(fields []Field) []Field {
	switch {
	case j.Word("null"):
	case j.Accept('{'):
		for first := true; j.More(first, '}') && j.roomFor(fields); first = false {
			fields = append(fields, Field{Key: j.name(), Value: j.data(false)})
		}
	case j.Accept('['):
		for first := true; j.More(first, ']') && j.roomFor(fields); first = false {
			fields = append(fields, j.field())
		}
	default:
		j.Fail(jsonscan.Expected("a list of headers"))
	}
	return fields
}

// roomFor holds the number of headers to what the largest frame could carry.
func (j *jsonReader) roomFor(fields []Field) bool {
	if len(fields) >= MaxMessageSize/(2*lengthSize) {
		j.fail("the headers take the message over the limit of %s", limitText)
	}
	return j.Err == nil
}

func (j *jsonReader) field() (field Field) {
	if j.Peek() == '"' {
		field.Key = j.text()
		j.Expect(',', "a comma and the header's value")
		field.Value = j.data(false)
		return field
	}
	j.Expect('{', `a header such as {"key":"k","value":"v"}`)
	var seen member
	for first := true; j.More(first, '}'); first = false {
		if which, encoded := j.member(fieldMembers, &seen); which == keyMember {
			field.Key = j.data(encoded)
		} else if which == valueMember {
			field.Value = j.data(encoded)
		}
	}
	if j.Err == nil && field.Key == nil {
		j.fail(`a header has no "key"`)
	}
	return field
}
