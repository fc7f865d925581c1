package commands

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"kafka-adapter/internal/config/wildcard"
)

const maxTopicLength = 249

// notNameRune reports whether r cannot be in the name of a topic or a host.
func notNameRune(r rune) bool {
	legal := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || isDigit(r) || r == '.' || r == '_' || r == '-'
	return !legal
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func allDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !isDigit(r) })
}

var errTopicRunes = errors.New("a topic's name holds only the letters a to z and A to Z, digits, '.', '_' and '-'")

// CheckTopicName says what is wrong with a name that Kafka would not take for a topic.
func CheckTopicName(name string) error {
	switch {
	case name == "" || name == "." || name == "..":
		return errors.New("expected the name of a topic")
	case strings.ContainsFunc(name, notNameRune):
		return errTopicRunes
	case len(name) > maxTopicLength:
		return fmt.Errorf("a topic's name has at most %d characters", maxTopicLength)
	}
	return nil
}

func topicName(field func(*draft) *string) applier {
	return func(d *draft, value string) error {
		*field(d) = value
		return CheckTopicName(value)
	}
}

func addTopics(d *draft, value string) error {
	for i, item := range splitList(value) {
		if i > 0 && item[0] == '-' {
			return errors.New("a command seems to be part of this value")
		}
		topic, err := parseTopic(item)
		if err != nil {
			return err
		}
		if slices.Contains(d.topics, topic) {
			continue
		}
		if slices.ContainsFunc(d.topics, topic.overlaps) {
			return errors.New("it covers a partition that -TP has named already")
		}
		d.topics = append(d.topics, topic)
	}
	return nil
}

func (t Topic) overlaps(other Topic) bool {
	if t.isPattern() != other.isPattern() { // a whole topic may be named beside a pattern that matches it
		return max(t.Partition, other.Partition) >= 0 && wildcard.Overlap(t.Name, other.Name)
	}
	return t.Name == other.Name && (t.Partition == other.Partition || t.Partition < 0 || other.Partition < 0)
}

func (t Topic) isPattern() bool { return wildcard.In(t.Name) }

var errTopicForm = errors.New("expected topic, topic:partition, topic:* or topic:partition-offset")

func parseTopic(item string) (Topic, error) {
	name, place, placed := strings.Cut(item, ":")
	topic := Topic{Name: name, Partition: Unnamed, Offset: Unnamed}
	switch err := CheckTopicName(wildcard.Example(name)); {
	case errors.Is(err, errTopicRunes) && topic.isPattern():
		return topic, fmt.Errorf("a pattern is no regular expression: * stands for any characters and ? for one, and %w", err)
	case err != nil || !placed:
		return topic, err
	case place == "*":
		topic.Partition = EveryPartition
		return topic, nil
	case topic.isPattern():
		return topic, errors.New("a pattern stands for whole topics, so it takes no partition or offset")
	}
	partition, offset, hasOffset := strings.Cut(place, "-")
	index, err := parseNumber(partition, 0, math.MaxInt32)
	if err != nil || !allDigits(partition) {
		return topic, errTopicForm
	}
	topic.Partition = int32(index)
	if hasOffset {
		if topic.Offset, err = parseNumber(offset, 0, math.MaxInt64); err != nil || !allDigits(offset) {
			return topic, errTopicForm
		}
	}
	return topic, nil
}
