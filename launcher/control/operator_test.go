package control_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// pair is two launchers of one group, which copy orders in transactions and fail on those that start with "bad".
type pair struct {
	t                     *testing.T
	broker                *kafkatest.Broker
	orders, copies, saved string
	sites                 [2]*site
	mended                atomic.Bool
}

func startPair(t *testing.T, broker *kafkatest.Broker) *pair {
	p := &pair{t: t, broker: broker, orders: broker.Topic(t, 2), copies: broker.Topic(t, 1), saved: broker.Topic(t, 1)}
	group := broker.Name(t)
	input, err := commands.ParseConsumer(fmt.Sprintf("-SRV %s -TP %s -GID %s -AOR earliest", broker.Addr(), p.orders, group), commands.Options{})
	must(t, err)
	output, err := commands.ParseProducer(fmt.Sprintf("-SRV %s -TP %s -TID %s", broker.Addr(), p.copies, group), commands.Options{})
	must(t, err)
	copyOrder := func(_ context.Context, event *launcher.Event) error {
		value := event.Messages[0].Value
		if strings.HasPrefix(string(value), "bad") && !p.mended.Load() {
			return errors.New("unknown customer in " + string(value))
		}
		return event.Put(0, header.Message{Value: value})
	}
	for i := range p.sites {
		// With this backoff, only the page has a message tried again.
		watch := launcher.Watch{Name: "billing", Map: launcher.Func(input, copyOrder, output), Retry: launcher.Retry{Attempts: 1, Backoff: time.Hour}}
		p.sites[i] = serve(t, launch(t, watch), token)
		p.sites[i].SetReload(func() error { p.mended.Store(true); return nil })
	}
	p.settle()
	return p
}

// settle waits until each launcher runs one partition, and puts the owner of partition 0 first.
func (p *pair) settle() {
	kafkatest.Retry(p.t, "the launchers to share the partitions", func() error {
		for i, s := range p.sites {
			w := s.watch(0)
			if w.State != launcher.StateRunning || w.Reason != "" || len(w.Partitions) != 1 {
				return fmt.Errorf("one is %+v", w)
			}
			if i == 1 && w.Partitions[0].Partition == 0 {
				slices.Reverse(p.sites[:])
			}
		}
		return nil
	})
}

func (p *pair) awaitCopies(want ...string) {
	p.t.Helper()
	slices.Sort(want)
	kafkatest.Retry(p.t, "the copies", func() error {
		if got := slices.Sorted(slices.Values(kafkatest.Values(p.broker.ReadAll(p.t, p.copies)))); !slices.Equal(got, want) {
			return fmt.Errorf("they are %q; want %q", got, want)
		}
		return nil
	})
}

func (p *pair) rebalances() uint64 {
	return p.sites[0].watch(0).Counters.Rebalances + p.sites[1].watch(0).Counters.Rebalances
}

// operate takes every action on the page alone. The pair has copied the earlier orders.
func (p *pair) operate(b *tab, earlier ...string) {
	const markup = `bad <img src=x onerror="window.ran=1">`
	t, owner, before := p.t, p.sites[0], p.rebalances()
	p.broker.Produce(t, append(kafkatest.Records(p.orders, "a", markup, "bad too", "b"), &kgo.Record{Topic: p.orders, Partition: 1, Value: []byte("c")})...)
	offset := len(earlier) + 1
	b.visit(owner)

	t.Log("The card names the place once, and gives advice.")
	place := fmt.Sprintf("%s:0-%d", p.orders, offset)
	b.await(".blocked-messages code", place)
	b.await(".blocked-messages .cause", "unknown customer in "+markup)
	b.await(".blocked-messages .advice", "look-up table that is read only once, press Reload")
	if text := evaluate[string](b, `document.querySelector(".watch").innerText`); strings.Count(text, place) != 1 {
		t.Errorf("the card says\n%s", text)
	}
	b.click(".blocked-messages .show")
	b.await(".blocked-messages pre", markup)
	b.checkNoMarkup()
	b.click(".blocked-messages .retry")
	b.await(".blocked-messages .result", "Tried again")
	kafkatest.Eventually(t, "the second try", func() bool { return owner.watch(0).Counters.Failures == 2 })
	b.checkLayouts("actions")

	t.Log("A double click pauses, and the pause neither hides the block nor resets its age.")
	since := owner.watch(0).Since
	b.click(".toggle")
	b.await(".watch header .pill", "blocked, paused")
	b.await("#summary li", place)
	b.do(chromedp.DoubleClick(chromedp.CSS(".toggle"))) // which is the second click alone
	b.await(".watch header .pill", "blocked, paused")
	b.click(".toggle")
	b.await(".toggle", "Pause")
	if resumes, now := strings.Count(owner.log.String(), "asked to resume"), owner.watch(0).Since; resumes != 1 || !now.Equal(since) {
		t.Errorf("it was resumed %d times, and is blocked since %v, not %v", resumes, now, since)
	}

	t.Log("It asks first, and does nothing without an answer.")
	b.answer(false, "")
	b.click(".blocked-messages .skip")
	b.click(".blocked-messages .discard")
	b.answer(true, p.saved)
	b.click(".blocked-messages .skip")
	b.await(".skip-results", "Skipped "+place)
	b.click(".skip-results button")
	b.await(".blocked-messages code", fmt.Sprintf("%s:0-%d", p.orders, offset+1))
	b.do(chromedp.DoubleClick(chromedp.CSS(".blocked-messages .skip"))) // it must not take the next message along
	b.click(".blocked-messages .discard")
	b.await(".skip-results", "Discarded")
	b.await(".watch header .pill", "running")
	b.click(".failures summary")
	b.await(".failures li .pill", "discarded")
	p.awaitCopies(append(earlier, "a", "b", "c")...)

	t.Log("The skipped message is found, though there is no -ETP, and replayed once the map is mended.")
	b.click("#reload")
	b.await("#outcome", "Reloaded")
	b.awaitGone("#outcome")
	b.await(".error-topic summary", p.saved)
	b.click(".error-topic summary")
	b.await(".error-topic li", "from "+place)
	b.await(".error-topic .cause", "unknown customer in "+markup)
	b.click(".error-topic .show")
	b.await(".error-topic pre", markup)
	b.checkNoMarkup()
	b.checkLayouts("error-topic")
	b.answer(false, "")
	b.click(".error-topic .replay")
	b.answer(true, "")
	evaluate[bool](b, `(button => (button.click(), button.click(), true))(document.querySelector(".error-topic .replay"))`)
	b.await(".error-topic .pill", "replayed")
	if asked := strings.Count(owner.log.String(), "asked to replay"); asked != 1 {
		t.Errorf("the log has %d replays", asked)
	}

	t.Log("The other launcher finds it by its topic, and knows that it has been replayed.")
	b.visit(p.sites[1])
	b.click(".error-topic summary")
	b.await(".error-topic p", "has no -ETP")
	b.enter(".error-topic input", p.saved+"\r")
	b.await(".error-topic .pill", "replayed")
	p.awaitCopies(append(earlier, "a", "b", "c", markup)...)
	if saved, after := kafkatest.Values(p.broker.ReadAll(t, p.saved)), p.rebalances(); !slices.Equal(saved, []string{markup}) || after != before {
		t.Errorf("it saved %q, and the rebalances went from %d to %d", saved, before, after)
	}
}

func TestAnOperatorUnblocksAWatchFromThePage(t *testing.T) {
	broker := kafkatest.Real(t)
	t.Parallel()
	p := startPair(t, broker)
	p.operate(browse(t, p.sites[0]))
}

func TestThePageServesWithOneOfThreeBrokersLost(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.StartCluster(t)
	p := startPair(t, cluster.Broker)
	b := browse(t, p.sites[0])
	b.visit(p.sites[0])
	b.await(`#summary[data-tone="good"] h2`, "billing is running")

	lost := cluster.Leader(t, p.orders, 0)
	cluster.Pause(t, lost)
	// It is a warning, or an outage if the output needs that broker too.
	b.await(`#summary:not([data-tone="good"])`, "has not answered for")
	cluster.Kill(t, lost)
	cluster.Produce(t, kafkatest.Records(p.orders, "after the loss")...)
	p.awaitCopies("after the loss")
	p.settle()
	p.operate(b, "after the loss")
}
