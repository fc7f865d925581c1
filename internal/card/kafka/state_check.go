package kafka

import (
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/statetopic"
	"kafka-adapter/internal/fault"
)

// ReviewState refuses a map whose state could not commit together with its input's progress and its outputs.
func ReviewState(d *card.Deck) error {
	if d.State == "" {
		return nil
	}
	in := firstInput(d)
	carrier := carrierOf(d)
	if in == nil && (carrier == nil || !transactional(carrier.settings)) {
		return fault.Refuse("state is kept in Kafka, and this map has no transaction there to keep it in",
			"read input 1 from a topic, or give an output a -TID; tests and dry runs need neither")
	}
	if in != nil {
		if err := in.reviewState(d.Watch); err != nil {
			return card.About(in.spec, err)
		}
	}
	home, _ := Home(d)
	if in != nil && namesState(d, in.settings.Topics) {
		return card.About(in.spec, fault.Refuse("it reads the map's own state topic, which each commit adds to", "give state another name"))
	}
	if in != nil && in.settings.ErrorTopic == statetopic.Name(d.State) {
		return card.About(in.spec, fault.Refuse("its -ETP is the map's own state topic, which could not be read afterwards", "give errors a topic of their own"))
	}
	for _, out := range d.Outputs {
		if out.Card == nil {
			continue
		}
		if err := reviewWritten(d, out.Card, home); err != nil {
			return card.About(out, err)
		}
	}
	for _, call := range d.Calls {
		if !call.Put {
			continue
		}
		if err := reviewWritten(d, call.Card, home); err != nil {
			return card.About(call, err)
		}
	}
	return nil
}

func (in *InputCard) reviewState(watch bool) error {
	s := in.settings
	switch {
	case s.GroupProtocol == commands.ProtocolConsumer:
		return fault.Refuse("state needs one owner of all partitions, and under group.protocol=consumer the broker shares them out", "remove group.protocol")
	case s.Commit == commands.CommitAuto:
		return fault.Refuse("state must commit together with the offsets, and -OCS auto commits them apart", "leave -OCS out")
	case s.Commit == commands.CommitNever:
		return fault.Refuse("under -OCS never each start would put the same messages through the state again", "leave -OCS out, or try the map with run --dry-run")
	case s.Group == "":
		return fault.Refuse("state must commit together with the offsets, and there is no group to keep those in", "add -GID NAME")
	case slices.ContainsFunc(s.Topics, func(t commands.Topic) bool { return t.Partition >= 0 }):
		return fault.Refuse("the owner of state reads all of a topic's partitions, and -TP names one", "give -TP topics alone")
	case !watch && !s.Commits():
		return fault.Refuse("a run that chooses its messages stores no offsets, but would change the state", "add -OCS manual, or try the map with run --dry-run")
	}
	return nil
}

// reviewWritten looks at an output or a PUT of a map with state.
func reviewWritten(d *card.Deck, written card.Card, home commands.Connection) error {
	hidden, intoState := written.Traits().Hidden, false
	switch c := written.(type) {
	case *OutputCard:
		hidden = joinsTransaction(d, c.settings, home)
		intoState = c.settings.Connection.Servers == home.Servers && namesState(d, c.namedTopics())
	case *putCall:
		if transactional(c.settings) {
			return fault.Refuse("a PUT in a map with state cannot have a -TID of its own", "remove it: each PUT on the state's cluster joins its transaction")
		}
		hidden = joinsTransaction(d, c.settings, home) && !c.template.Computes("-SRV")
		intoState = c.isNamed() && c.settings.Connection.Servers == home.Servers && namesState(d, c.settings.Topics)
	}
	switch {
	case intoState:
		return fault.Refuse("it writes to the map's own state topic, which could not be read afterwards", "give state another name")
	case written.Traits().Transacts:
		return fault.Refuse("it commits by itself, so a crash could leave it ahead of the state", "write to a topic, and load that with a second map that has no state")
	case d.Counts && !hidden:
		return fault.Refuse("it shows its records before the commit, so after a crash one number could be seen on two of them",
			"with a counter, write only to rolled files, and to Kafka under -TID with -SRV "+home.Servers)
	case d.Counts && len(written.Traits().Writes) > 0 && firstInput(d) == nil && !d.First().Consumes:
		// Only the progress of input 1 tells the next run which of a file's records to take back.
		return fault.Refuse("input 1 keeps no place, so a run that failed could leave a file whose numbers the next run uses again",
			"with a counter and rolled files, read a topic, or a pattern such as inbox/*.edi with done")
	}
	return nil
}

func namesState(d *card.Deck, topics []commands.Topic) bool {
	return match.IsNamed(topics, statetopic.Name(d.State))
}

// joinsTransaction reports whether messages go out under a -TID on the state's cluster.
func joinsTransaction(d *card.Deck, p *commands.Producer, home commands.Connection) bool {
	return p.Connection.Servers == home.Servers && transactionOn(d, home) != nil
}
