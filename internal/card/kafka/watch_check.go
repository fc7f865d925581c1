package kafka

import (
	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/config/wildcard"
	"kafka-adapter/internal/fault"
)

func (f *watchFeed) Check() error {
	input := f.settings
	ownStore := f.HasOwnStore()
	switch {
	case f.CatchUp != card.CatchUp{} && input.CatchUp == "":
		return card.ErrNoCatchUp
	case f.ByKey && input.Layout.Logical:
		return fault.Refuse("a logical message (-LMM) holds many keys, so it cannot be ordered by key", "use order partition or none")
	case input.Commit == commands.CommitAuto:
		return errEarlyCommit
	case get.HasUntil(input):
		return fault.Refuse("a watch has no end, so it cannot take -UNTIL", "leave -UNTIL out, or use get or run")
	case f.Offsets != nil && f.OffsetFile != "":
		return card.ErrTwoStores
	case ownStore && input.Commit == commands.CommitNever:
		return fault.Refuse("-OCS never would keep its offsets from being saved, so each start would repeat everything", "leave -OCS out, or keep no offsets")
	case ownStore && f.Deck.State != "":
		return fault.Refuse("offsets kept outside Kafka cannot commit together with the map's state", "keep them in Kafka with -GID")
	case ownStore && hasTransaction(f.Deck):
		return fault.Refuse("offsets kept outside Kafka cannot be part of a transaction (-TID)", "keep them in Kafka with -GID, or leave -TID out")
	case !ownStore && input.Group == "" && input.Commit != commands.CommitNever:
		return fault.Refuse("there is nowhere to keep offsets, so a restart would lose its place", "add -GID NAME, or -OCS never to keep none")
	case match.IsNamed(input.Topics, input.ErrorTopic):
		return fault.Refuse("it reads its own error topic "+input.ErrorTopic+", so a bad message would go round for ever", "give -ETP another topic")
	}
	return nil
}

func (f *watchFeed) Rival(other card.Feed, both string) error {
	theirs, ok := other.(*watchFeed)
	switch {
	case f.SharesOffsetFile(other):
		return fault.Refuse(both+" keep their offsets in one file", "give each its own")
	case ok && f.usesGroup() && theirs.usesGroup() && overlap(f.settings, theirs.settings):
		return fault.Refuse(both+" read one topic with -GID "+f.settings.Group+", so neither would get all of its messages",
			"give each its own -GID, or keep one watch and give it more workers")
	}
	return nil
}

func (f *watchFeed) Try(running []card.Feed) error { return TryOffsetFile(f.Watch, running) }

// usesGroup reports whether the watch stores its offsets under its -GID.
func (f *watchFeed) usesGroup() bool {
	return !f.HasOwnStore() && f.settings.Commit != commands.CommitNever
}

// overlap reports whether two inputs read some partition in one group.
func overlap(a, b *commands.Consumer) bool {
	if a.Group != b.Group || a.Connection.Servers != b.Connection.Servers {
		return false
	}
	for _, one := range a.Topics {
		for _, other := range b.Topics {
			if shareTopic(a, one.Name, b, other.Name) && (one.Partition == other.Partition || min(one.Partition, other.Partition) < 0) {
				return true
			}
		}
	}
	return false
}

// shareTopic reports whether an item of a's -TP and one of b's can stand for the same topic.
func shareTopic(a *commands.Consumer, one string, b *commands.Consumer, other string) bool {
	return wildcard.Overlap(one, other) && (wildcard.In(one) || match.Reads(b, one)) && (wildcard.In(other) || match.Reads(a, other))
}
