package acceptance

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"kafka-adapter/commands"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// deny takes a right to a resource away, and leaves the others. It returns when the broker knows of that.
func deny(t *testing.T, b *kafkatest.Broker, resource func(*kadm.ACLBuilder) *kadm.ACLBuilder, operation kadm.ACLOperation) {
	t.Helper()
	admin := b.Admin(t)
	for _, rule := range []*kadm.ACLBuilder{
		kadm.NewACLs().Allow("User:ANONYMOUS").AllowHosts("*").Operations(kadm.OpAll),
		kadm.NewACLs().Deny("User:ANONYMOUS").DenyHosts("*").Operations(operation),
	} {
		rule = resource(rule).ResourcePatternType(kadm.ACLPatternLiteral)
		created, err := admin.CreateACLs(t.Context(), rule)
		must(t, err)
		must(t, created[0].Err)
		kafkatest.Eventually(t, "the rule to hold", func() bool {
			found, err := admin.DescribeACLs(t.Context(), rule)
			return err == nil && len(found[0].Described) > 0
		})
	}
}

// skipAndReplayWithFewRights needs a broker that checks rights, and that creates no topic when it is written to.
func skipAndReplayWithFewRights(t *testing.T, b *kafkatest.Broker) {
	in, saved, closed, absent := b.Topic(t, 1), b.Topic(t, 1), b.Topic(t, 1), b.Name(t)
	marks, ctx := saved+"-replay-marks", kafkatest.Context(t)
	denyWriting := func(topic string) {
		deny(t, b, func(rule *kadm.ACLBuilder) *kadm.ACLBuilder { return rule.Topics(topic) }, kadm.OpWrite)
	}
	refused := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error about %s", err, want)
		}
	}
	b.Produce(t, kafkatest.Records(in, "a", "b", "c")...)
	input, err := commands.ParseConsumer("-SRV "+b.Addr()+" -TP "+in+" -GID "+b.Name(t), commands.Options{})
	must(t, err)
	fail := func(context.Context, *launcher.Event) error { return errors.New("unknown customer") }
	l, err := launcher.New(launcher.Options{Log: slog.New(slog.DiscardHandler)}, launcher.Watch{Name: "w", Map: launcher.Func(input, fail)})
	must(t, err)
	running, stop := context.WithCancel(ctx)
	var ended sync.WaitGroup
	ended.Go(func() { _ = l.Run(running) })
	defer ended.Wait()
	defer stop()
	skip := func(offset, to string) error {
		var blocked *launcher.BlockedMessage
		kafkatest.Eventually(t, "the block", func() bool {
			blocked, err = l.Blocked("w", in+":0-"+offset)
			return err == nil
		})
		_, err := blocked.SkipTo(ctx, to)
		return err
	}

	t.Log("A skip that cannot save the message leaves it where it is.")
	denyWriting(closed)
	refused(skip("0", closed), closed)
	refused(skip("0", absent), absent)
	for _, offset := range []string{"0", "1", "2"} {
		must(t, skip(offset, saved))
	}
	listing, err := l.ListSetAside(ctx, "w", launcher.SetAsideQuery{Topic: absent})
	must(t, err)
	equal(t, "the absent topic is missing", listing.Summary.Missing, true)

	t.Log("A replay creates its marks, needs no right to their group, and does without a transaction that is denied.")
	deny(t, b, func(rule *kadm.ACLBuilder) *kadm.ACLBuilder { return rule.Groups(marks) }, kadm.OpAll)
	must(t, l.Replay(ctx, "w", saved+":0-0", false))
	deny(t, b, func(rule *kadm.ACLBuilder) *kadm.ACLBuilder { return rule.TransactionalIDs(marks) }, kadm.OpAll)
	must(t, l.Replay(ctx, "w", saved+":0-1", false))
	refused(l.Replay(ctx, "w", saved+":0-0", false), "replayed already")
	refused(l.Replay(ctx, "w", saved+":0-1", false), "replayed already")

	t.Log("Without a right to the input or to the marks, it sends nothing and the message still waits.")
	for _, topic := range []string{in, marks} {
		denyWriting(topic)
		refused(l.Replay(ctx, "w", saved+":0-2", false), topic)
	}
	listing, err = l.ListSetAside(ctx, "w", launcher.SetAsideQuery{Topic: saved})
	must(t, err)
	equal(t, "the counts", listing.Summary.SetAsideCounts, launcher.SetAsideCounts{Waiting: 1, Replayed: 2})
	if got := kafkatest.Values(b.ReadAll(t, in)); !slices.Equal(got, []string{"a", "b", "c", "a", "b"}) {
		t.Errorf("the input has %q", got)
	}
}
