// Package replay sends the messages of an error topic back to be processed again.
package replay

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/errtopic"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/replay"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/cli/query"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
)

// Options says what to replay.
type Options struct {
	// Commands name the error topic and the group that remembers how far it
	// has been replayed. Producer commands such as -TID apply to the sending.
	Commands string
	Parsing  commands.Options
	// To is the topic to send to; "" sends each message back where it came from.
	To string
	// Where is a rule that picks the messages, as they stand in the error topic; "" picks all.
	Where string
	// List, if set, hears of each message that is picked.
	List func(errtopic.Entry) error
	// Again also picks the messages that have been replayed, or may have been.
	Again bool
	// Execute sends and commits. Without it nothing changes.
	Execute bool
	Log     *slog.Logger
}

// Result counts what was replayed, or would be.
type Result struct {
	// Messages is by the topic that they go to.
	Messages map[string]int64
	// Reports counts the reports of failed commits, which are passed over.
	Reports int64
	// Replayed counts the messages that were replayed before, which are passed over too.
	Replayed int64
}

// Run replays the error topic up to its ends as they stand now. On an error,
// the result holds what was sent before it.
func Run(ctx context.Context, options Options) (Result, error) {
	r := &replayer{options: options, result: Result{Messages: map[string]int64{}}, pending: map[string]int64{}}
	input, output, err := parse(options)
	if err != nil {
		return r.result, err
	}
	warn := func(warnings ...string) { options.Log.Warn(strings.Join(warnings, "; ")) }
	if r.filter, err = query.NewFilter(options.Where, input, warn); err != nil {
		return r.result, err
	}
	defer r.filter.Finish()
	r.byOffset = slices.ContainsFunc(input.Topics, func(t commands.Topic) bool { return t.Offset != commands.Unnamed })
	pool := write.NewPool(options.Log)
	defer pool.Close()
	pool.DeclareInput(input)
	pool.DeclareOutput(output.Connection, output.Topics...)
	if r.sender, err = replay.NewSender(pool, output); err != nil {
		return r.result, err
	}
	if options.Execute {
		if err = r.sender.Connect(ctx, input.Topics[0].Name); err != nil {
			return r.result, err
		}
	} else {
		input.Commit = commands.CommitNever
	}
	if r.reader, err = get.NewReader(pool, input, get.ReaderOptions{Checkpoint: r.commit}); err != nil {
		return r.result, err
	}
	defer r.reader.Close()
	defer r.sender.Close()
	err = r.copyAll(ctx)
	return r.result, err
}

func parse(options Options) (*commands.Consumer, *commands.Producer, error) {
	reading, writing := options.Parsing, options.Parsing
	reading.Defaults = "-QTY S -LSN 0 -AOR earliest"
	input, err := commands.ParseConsumer(options.Commands, reading)
	if err != nil {
		return nil, nil, err
	}
	if err = check(input, options); err != nil {
		return nil, nil, err
	}
	// -TP names what is read, so the producer's is set by hand.
	writing.Override = "-TP replayed -HDR 3"
	output, err := commands.ParseProducer(options.Commands, writing)
	if err != nil {
		return nil, nil, err
	}
	output.Topics = nil
	if options.To != "" {
		output.Topics = []commands.Topic{{Name: options.To, Partition: commands.Unnamed, Offset: commands.Unnamed}}
	}
	// A warning from one side only is about a command of the other, which is in use.
	for _, warning := range input.Warnings {
		if slices.Contains(output.Warnings, warning) {
			options.Log.Warn(warning)
		}
	}
	return input, output, nil
}

func check(input *commands.Consumer, options Options) error {
	switch to := options.To; {
	case input.Group == "" && options.Where == "":
		return fault.Refuse("replay needs a group to remember how far it has come, or a rule that picks the messages", "add -GID NAME, or --where RULE")
	case input.Commit == commands.CommitAuto:
		return fault.Refuse("-OCS auto could pass over messages that were not sent", "leave -OCS out")
	case input.Listen != 0:
		return fault.Refuse("with -LSN, a message that fails again would be replayed again and again", "leave -LSN out")
	case to != "" && commands.CheckTopicName(to) != nil:
		return fault.Hint(fault.New(fault.Usage, "--to %q is not the name of a topic", to), "name one topic, without a partition")
	case match.HasOwnName(to):
		return fault.Refuse("--to "+to+" is named like a topic of Kafka's or the adapter's own records, which the messages would damage", "name another topic")
	case match.IsNamed(input.Topics, to):
		return fault.Hint(fault.New(fault.Usage, "--to %s is the topic being replayed", to), "name another")
	}
	return nil
}

type replayer struct {
	options Options
	reader  *get.Reader
	filter  *query.Filter
	sender  *replay.Sender
	// byOffset says that -TP names an offset, so that no later message may take the place of one that is passed over.
	byOffset bool
	pending  map[string]int64 // read and not yet committed
	result   Result
}

func (r *replayer) copyAll(ctx context.Context) error {
	var refused error
	err := r.reader.EachStored(ctx, func(m *header.Message) error {
		if refused = r.add(ctx, m); refused != nil {
			// Those before it are sent, so that stepping over it steps over nothing else.
			r.reader.Unread(m)
		}
		return refused
	})
	if err != nil && refused == nil {
		return err
	}
	return cmp.Or(r.commit(ctx), refused)
}

// matches applies --where. Under -VHM and -KHM the rule sees the message decoded, though it is sent as it is stored.
func (r *replayer) matches(ctx context.Context, m *header.Message) (bool, error) {
	if !r.filter.ReadsContent() {
		return r.filter.Matches(&schema.Decoded{Message: *m})
	}
	origin := m.Topic
	if original, ok, _ := errtopic.Restore(m); ok { // add reports the error, if the message matches
		origin = original.Topic
	}
	decoded, err := r.reader.Inspect(ctx, m, origin)
	if decoded == nil {
		return false, err
	}
	return r.filter.Matches(decoded)
}

func (r *replayer) add(ctx context.Context, m *header.Message) error {
	if matches, err := r.matches(ctx, m); !matches {
		r.reader.Uncount()
		return err
	}
	original, ok, err := errtopic.Restore(m)
	if err != nil {
		return err
	}
	if !ok {
		r.result.Reports++
		return nil
	}
	if replayed, err := r.wasReplayed(ctx, m, cmp.Or(r.options.To, original.Topic)); replayed || err != nil {
		return err
	}
	if r.options.List != nil {
		if err := r.options.List(errtopic.Describe(m)); err != nil {
			return err
		}
	}
	if r.options.Execute {
		if err := r.sender.Add(ctx, m); err != nil {
			return err
		}
	}
	r.pending[cmp.Or(r.options.To, original.Topic)]++
	return nil
}

// wasReplayed counts a message that has been sent back, and refuses one of which that is unsure.
func (r *replayer) wasReplayed(ctx context.Context, m *header.Message, to string) (bool, error) {
	if r.options.Again {
		return false, nil
	}
	state, err := r.sender.State(ctx, m)
	switch {
	case err != nil || state == replay.Waiting:
		return false, err
	case state == replay.Unsure:
		place := errtopic.Describe(m).Place
		return false, fault.Hint(fault.New(fault.BadInput, "%s may have been replayed already", place),
			"look for it at the end of %s; if it is there, step over it with `offsets set`, and if not, send it with --again and -TP %s -QTY 1", to, place)
	}
	r.result.Replayed++
	if !r.byOffset {
		r.reader.Uncount()
	}
	return true, nil
}

func (r *replayer) commit(ctx context.Context) error {
	if r.options.Execute {
		if err := r.sender.Commit(ctx, r.reader); err != nil {
			return err
		}
	}
	for topic, count := range r.pending {
		r.result.Messages[topic] += count
	}
	clear(r.pending)
	return nil
}
