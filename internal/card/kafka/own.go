package kafka

import (
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/owner"
	"kafka-adapter/internal/card/kafka/replay"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
)

// Owner returns the one owner of a live map, and makes it with this name if there is none yet. Call it before
// the outputs are opened: each -TID then gives way to the owner's name. It leaves its group when the Env closes.
func Owner(env *card.Env, name string) (*owner.Owner, error) {
	s := sessionOf(env)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owner != nil {
		return s.owner, nil
	}
	home, ok := Home(env.Deck)
	if !ok {
		return nil, fault.Refuse("the map has no Kafka in which to elect one owner of "+name, "give an output a -TID")
	}
	config := owner.Config{Name: name, Connection: home, Watch: env.Watch}
	// On a schedule, input 1 is in its group only while the map runs.
	if in := firstInput(env.Deck); in != nil && !env.Deck.Scheduled {
		config.Input = in.settings
	}
	var err error
	s.owner, err = owner.New(s.pool, config)
	return s.owner, err
}

// Home returns the cluster of a map's owner: that of input 1, or else of the first output with a -TID, or else of the first output.
func Home(d *card.Deck) (_ commands.Connection, ok bool) {
	if in := firstInput(d); in != nil {
		return in.settings.Connection, true
	}
	if out := carrierOf(d); out != nil {
		return out.settings.Connection, true
	}
	return commands.Connection{}, false
}

// firstInput returns input 1 if that is on Kafka, or nil.
func firstInput(d *card.Deck) *InputCard {
	if len(d.Inputs) == 0 {
		return nil
	}
	in, _ := d.Inputs[0].Card.(*InputCard)
	return in
}

// ConnectOwner takes the -TID under which the map's Owner writes its registers, and returns its target. That is an output's
// if one has a -TID on that cluster. Otherwise the owner has a transaction of its own, which each commit must Declare.
func ConnectOwner(ctx context.Context, env *card.Env) (*write.Target, error) {
	target, err := ownersOutput(env).target(env)
	if err != nil {
		return nil, err
	}
	return target, target.Connect(ctx)
}

// transactionOn returns the first output that has a -TID on a cluster, or nil.
func transactionOn(d *card.Deck, connection commands.Connection) *OutputCard {
	for _, out := range card.Own[*OutputCard](d) {
		if transactional(out.settings) && out.settings.Connection.Servers == connection.Servers {
			return out
		}
	}
	return nil
}

func ownersOutput(env *card.Env) *OutputCard {
	home, _ := Home(env.Deck)
	if out := transactionOn(env.Deck, home); out != nil {
		return out
	}
	s := sessionOf(env)
	if s.ownersOutput == nil {
		settings := commands.DefaultProducer(home)
		settings.Delivery.TransactionalID = s.owner.Name()
		s.ownersOutput = NewOutput(new(card.Spec), settings)
	}
	return s.ownersOutput
}

// TransactionalID returns the first -TID among a map's outputs, or "".
func TransactionalID(d *card.Deck) string {
	if out := carrierOf(d); out != nil {
		return out.settings.Delivery.TransactionalID
	}
	return ""
}

// RowErrorTopic returns what saves an outbox's rows in a topic on the cluster of the map's owner.
func RowErrorTopic(env *card.Env, topic string) (*write.ErrorTopic, error) {
	home, _ := Home(env.Deck)
	errorTopic, err := Pool(env).ErrorTopic(&commands.Consumer{Connection: home, ErrorTopic: topic}, env.Name)
	if err != nil {
		return nil, err
	}
	errorTopic.Rows = true
	return errorTopic, nil
}

// HomeShelf opens what a watch has set aside on the cluster of its map's Home.
func HomeShelf(w *card.Watch) (*replay.Shelf, error) {
	home, ok := Home(w.Deck)
	if !ok {
		return nil, fault.Refuse("the map of the watch "+w.Name+" touches no Kafka, so it has no error topic", "")
	}
	return replay.Open(w.Name, &commands.Consumer{Connection: home})
}
