package kafka

import (
	"fmt"
	"strconv"
	"unique"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// route evaluates a message's topic and timestamp. Zero values leave them to -TP and the clock.
func (e *emitter) route() (topic string, timestamp int64, err error) {
	if e.out.topic != nil {
		topic, err = e.topicOf()
		if err != nil {
			return "", 0, fmt.Errorf("topic: %w", err)
		}
	}
	if e.out.timestamp != nil {
		timestamp, err = e.timestampOf()
		if err != nil {
			return "", 0, fmt.Errorf("timestamp: %w", err)
		}
	}
	return topic, timestamp, nil
}

func (e *emitter) topicOf() (string, error) {
	v, err := e.out.topic.Eval(&e.burst.State)
	v = v.Content()
	switch {
	case err != nil:
		return "", err
	case v.IsNil() && e.out.defaultTopic != "":
		return e.out.defaultTopic, nil
	case v.IsNil():
		return "", fault.Hint(fault.New(fault.BadOutput, "the rule gave nil"), "add -TP for such messages, or skip them with when")
	case v.Kind() != record.Text:
		return "", fault.Hint(fault.New(fault.BadOutput, "the rule gave %s", v.Kind()), "it must give a topic's name as text")
	}
	if err := commands.CheckTopicName(v.Text()); err != nil {
		return "", fault.New(fault.BadOutput, "the rule gave %s: %w", record.Excerpt(v.Text()), err)
	}
	return unique.Make(v.Text()).Value(), nil // a copy that outlives the burst, made once for each name
}

// lastMillisecond ends the year 9999. A count of micro- or nanoseconds lies beyond it.
const lastMillisecond = 253402300799999

func (e *emitter) timestampOf() (int64, error) {
	v, err := e.out.timestamp.Eval(&e.burst.State)
	v = v.Content()
	if err != nil || v.IsNil() {
		return 0, err
	}
	var milliseconds int64
	if v.Kind() == record.Time {
		milliseconds = v.Time().UnixMilli()
	} else if digits, ok := v.Key(); ok && (v.Kind() == record.Number || v.Untyped()) {
		milliseconds, _ = strconv.ParseInt(digits, 10, 64) // what it refuses is out of range below
	}
	if milliseconds > 0 && milliseconds <= lastMillisecond {
		return milliseconds, nil
	}
	gave := v.Kind().String()
	if text, err := record.AppendText(nil, v); err == nil {
		gave = record.Excerpt(string(text))
	}
	return 0, fault.Hint(fault.New(fault.BadOutput, "the rule gave %s", gave),
		"it must give a date after 1970 began, as date() does, or the whole milliseconds since then")
}
