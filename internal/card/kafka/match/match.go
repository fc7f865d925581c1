// Package match resolves the topic patterns of -TP.
package match

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/config/wildcard"
	"kafka-adapter/internal/fault"
)

// HasPattern reports whether an item of -TP is a pattern.
func HasPattern(items []commands.Topic) bool {
	return slices.ContainsFunc(items, func(t commands.Topic) bool { return wildcard.In(t.Name) })
}

// Reads reports whether a consumer with these settings would read a topic of this name on its cluster.
func Reads(s *commands.Consumer, topic string) bool {
	return IsNamed(s.Topics, topic) || TakenByPattern(s, topic)
}

// IsNamed reports whether an item of -TP is the topic's own name.
func IsNamed(items []commands.Topic, topic string) bool {
	return slices.ContainsFunc(items, func(t commands.Topic) bool { return t.Name == topic })
}

// TakenByPattern reports whether a consumer would read a topic that it does not name.
func TakenByPattern(s *commands.Consumer, topic string) bool {
	matches := func(t commands.Topic) bool { return wildcard.Match(t.Name, topic) }
	return !IsNamed(s.Topics, topic) && slices.ContainsFunc(s.Topics, matches) && reservedFor(s, topic) == ""
}

// reservedFor says why no pattern of s takes a topic, or returns "".
func reservedFor(s *commands.Consumer, topic string) string {
	switch {
	case strings.HasPrefix(topic, "__"):
		return "it is internal to Kafka"
	case topic == s.ErrorTopic:
		return "it is the -ETP"
	case endsIn(topic, reservedSuffixes):
		return "its ending is that of the adapter's own records"
	}
	return ""
}

// Matches is what the patterns of a -TP stand for at one moment.
type Matches struct {
	// Topics is -TP with an item for each match in place of the patterns.
	Topics []commands.Topic
	// PassedOver says of each other topic that fits a pattern why it is not taken.
	PassedOver map[string]string

	Unmatched string   // the first pattern that takes no topic
	others    []string // the topics that fit no pattern
}

// Resolve resolves the patterns of s. Written names the topics on c that the same map writes to.
func Resolve(ctx context.Context, c *cluster.Cluster, s *commands.Consumer, written []string) (*Matches, error) {
	if !HasPattern(s.Topics) {
		return &Matches{Topics: s.Topics}, nil
	}
	listed, err := c.Topics(ctx)
	if err != nil {
		return nil, fault.Default(fault.SourceDown, err)
	}
	return InCluster(ctx, c, s, listed, written)
}

// InCluster is In for topics of c, where it can also tell and pass over those that hold a map's state.
func InCluster(ctx context.Context, c *cluster.Cluster, s *commands.Consumer, listed []cluster.Topic, written []string) (*Matches, error) {
	var others []cluster.Topic
	states := map[string]string{}
	for _, topic := range listed {
		isState, err := holdsState(ctx, c, s, topic)
		switch {
		case err != nil:
			return nil, fault.Default(fault.SourceDown, err)
		case isState:
			states[topic.Name] = "it is compacted, has one partition, and is named like a map's state or an outbox's register"
		default:
			others = append(others, topic)
		}
	}
	m := In(s, others, written)
	maps.Copy(m.PassedOver, states)
	return m, nil
}

// Among resolves the patterns of s against names. A pattern that takes none of them stays, as the last item.
func Among(s *commands.Consumer, names []string) []commands.Topic {
	listed := make([]cluster.Topic, len(names))
	for i, name := range names {
		listed[i].Name = name
	}
	m := In(s, listed, nil)
	if m.Unmatched != "" {
		return append(m.Topics, commands.Topic{Name: m.Unmatched})
	}
	return m.Topics
}

// In resolves the patterns of s against a list of topics.
func In(s *commands.Consumer, listed []cluster.Topic, written []string) *Matches {
	m := &Matches{PassedOver: map[string]string{}}
	var taken []string
	for _, topic := range listed {
		switch name := topic.Name; {
		case topic.Internal, topic.Missing():
		case IsNamed(s.Topics, name):
			taken = append(taken, name)
		case !slices.ContainsFunc(s.Topics, func(t commands.Topic) bool { return wildcard.Match(t.Name, name) }):
			m.others = append(m.others, name)
		case reservedFor(s, name) != "":
			m.PassedOver[name] = reservedFor(s, name)
		case slices.Contains(written, name):
			m.PassedOver[name] = "the map writes to it"
		default:
			taken = append(taken, name)
		}
	}
	added := map[string]bool{}
	for _, item := range s.Topics {
		if !wildcard.In(item.Name) {
			m.Topics = append(m.Topics, item)
			continue
		}
		found := false
		for _, name := range taken {
			fits := wildcard.Match(item.Name, name)
			found = found || fits
			if fits && !added[name] && !IsNamed(s.Topics, name) {
				added[name] = true
				m.Topics = append(m.Topics, commands.Topic{Name: name, Partition: item.Partition, Offset: commands.Unnamed})
			}
		}
		if !found && m.Unmatched == "" {
			m.Unmatched = item.Name
		}
	}
	return m
}

// Err tells of a pattern that takes no topic, with the names that are like it.
func (m *Matches) Err() error {
	if m.Unmatched == "" {
		return nil
	}
	err := fault.New(fault.SourceDown, "no topic matches %s", m.Unmatched)
	for _, name := range slices.Sorted(maps.Keys(m.PassedOver)) {
		if wildcard.Match(m.Unmatched, name) {
			return fault.Hint(err, "%s", m.Why(name))
		}
	}
	if near := wildcard.Nearest(m.Unmatched, m.others); len(near) > 0 {
		return fault.Hint(err, "did you mean it to match %s? * stands for any characters, ? for one, and a dot for a dot", strings.Join(near, " or "))
	}
	return fault.Hint(err, "`kafka-adapter topics` lists the topics that this user may see")
}

// Why explains why a topic is passed over.
func (m *Matches) Why(topic string) string {
	return fmt.Sprintf("a pattern passes over topic %s, since %s", topic, m.PassedOver[topic])
}

// Names returns the topics' names, sorted.
func (m *Matches) Names() []string {
	names := make([]string, len(m.Topics))
	for i, topic := range m.Topics {
		names[i] = topic.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}
