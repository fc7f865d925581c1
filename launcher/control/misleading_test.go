package control_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/gofrs/flock"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// billing is a watch that copies orders. It fails on "bad", waits on "away", and hangs on "hangs" and on a second try of "slow".
type billing struct {
	broker           *kafkatest.Broker
	orders, invoices string
	group            string
}

func newBilling(t *testing.T, broker *kafkatest.Broker, partitions int) *billing {
	return &billing{broker: broker, orders: broker.Topic(t, partitions), invoices: broker.Topic(t, 1), group: broker.Name(t)}
}

func (w *billing) start(t *testing.T, instance string) *site {
	from := fmt.Sprintf("-SRV %s -TP %s -GID %s -AOR earliest -AP group.instance.id=%s -AP heartbeat.interval.ms=200", w.broker.Addr(), w.orders, w.group, instance)
	input, err := commands.ParseConsumer(from, commands.Options{})
	must(t, err)
	output, err := commands.ParseProducer(fmt.Sprintf("-SRV %s -TP %s -TID %s", w.broker.Addr(), w.invoices, w.group), commands.Options{})
	must(t, err)
	tried := false
	bill := func(ctx context.Context, event *launcher.Event) error {
		value := event.Messages[0].Value
		switch text := string(value); {
		case text == "hangs", text == "slow" && tried:
			<-ctx.Done()
			return ctx.Err()
		case text == "slow":
			tried = true
			return errors.New("unknown customer")
		case text == "bad":
			return errors.New("unknown customer")
		case text == "away":
			return launcher.Outage(errors.New("the service answered 500"))
		}
		return event.Put(0, header.Message{Value: value})
	}
	watch := launcher.Watch{
		Name: "billing", Map: launcher.Func(input, bill, output), Retry: launcher.Retry{Attempts: 1, Backoff: time.Hour}, ShutdownTimeout: time.Second,
	}
	return serve(t, launch(t, watch), token)
}

func (w *billing) produce(t *testing.T, partition int32, value string) {
	w.broker.Produce(t, &kgo.Record{Topic: w.orders, Partition: partition, Value: []byte(value)})
}

// startFolder runs a watch on files of numbers, and returns its folder.
func startFolder(t *testing.T, broker *kafkatest.Broker, out, more string, files ...string) (_ *site, inbox string) {
	dir := t.TempDir()
	inbox = filepath.Join(dir, "inbox")
	must(t, os.Mkdir(inbox, 0o700))
	for i, text := range files {
		must(t, os.WriteFile(filepath.Join(inbox, fmt.Sprintf("%d.txt", i)), []byte(text), 0o600))
	}
	text := fmt.Sprintf(`
inputs: [{file: "inbox/*.txt", format: text, done: archive, settle: 0s%s}]
outputs: [{kafka: "-SRV %s -TP %s -TID %[3]s", format: text, rule: string(number(in1.value))}]`, more, broker.Addr(), out)
	must(t, os.WriteFile(filepath.Join(dir, "map.yaml"), []byte(text), 0o600))
	loaded, err := launcher.LoadMap(filepath.Join(dir, "map.yaml"), "", nil)
	must(t, err)
	watch := launcher.Watch{Name: "files", Map: loaded, Retry: launcher.Retry{Backoff: time.Millisecond}, ShutdownTimeout: time.Second}
	return serve(t, launch(t, watch), token), inbox
}

// open shows a site to a test. The page then asks for the status often, so that the test need not wait for it.
func (b *tab) open(t *testing.T, s *site) *tab {
	t.Helper()
	mine := &tab{t: t, ctx: b.ctx}
	mine.do(chromedp.Navigate("http://" + s.Addr() + "/#token=" + s.token))
	mine.await("#summary", "")
	evaluate[bool](mine, `setInterval(document.onvisibilitychange, 150), true`)
	t.Cleanup(func() { mine.do(chromedp.Navigate("about:blank")) })
	return mine
}

func TestThePageNeverMisleads(t *testing.T) {
	if os.Getenv("SCREENSHOTS") == "" {
		kafkatest.NeedReal(t) // as for every test that needs a browser
	}
	t.Parallel()
	shared := browseTo(t, "about:blank")
	for _, c := range []struct {
		name string
		run  func(*testing.T, *tab)
	}{
		{"messages that wait or hang", seeWaitingMessages},
		{"two people skip one message", seeTwoSkips},
		{"refused actions", seeRefusedActions},
		{"a skip in an outage", seeSkipInOutage},
		{"two launchers", seeTwoLaunchers},
		{"seven blocked partitions", seeManyBlocks},
		{"a folder in an outage", seeFolderInOutage},
		{"ten bad files", seeBadFiles},
		{"a folder whose lock is lost", seeLostLock},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(t, shared) })
	}
}

func seeWaitingMessages(t *testing.T, shared *tab) {
	w := newBilling(t, kafkatest.Shared(t), 2)
	w.produce(t, 0, "away")
	w.produce(t, 1, "hangs")
	w.produce(t, 1, "fine")
	b := shared.open(t, w.start(t, "one"))
	b.await(".blocked-messages li", "waiting for")
	b.click(".blocked-messages .show")
	b.await(".blocked-messages pre", "away")
	b.await(".blocked-messages li:nth-child(2)", "running for")
	b.checkLayouts("waiting")
	saved := w.broker.Topic(t, 1)
	b.answer(true, saved)
	b.click(".blocked-messages li:nth-child(2) .skip")
	b.await(".skip-results", "Skipped "+w.orders+":1-0")
	b.click(".blocked-messages .discard")
	b.await(".skip-results", "Discarded "+w.orders+":0-0")
	b.await(".watch header .pill", "running")
	b.await(".watch h2:focus", "billing")
	b.await("[data-counter=events] dd", "3")
	b.click(".failures summary")
	b.await(".failures li .pill", "discarded")
	got := append(kafkatest.Values(w.broker.ReadAll(t, saved)), kafkatest.Values(w.broker.ReadAll(t, w.invoices))...)
	if strings.Join(got, " ") != "hangs fine" {
		t.Errorf("the topics hold %q", got)
	}
}

func seeTwoSkips(t *testing.T, shared *tab) {
	w := newBilling(t, kafkatest.Shared(t), 1)
	w.produce(t, 0, "slow")
	s, saved := w.start(t, "one"), w.broker.Topic(t, 1)
	b := shared.open(t, s)
	b.answer(true, saved)
	b.await(".blocked-messages .skip", "")
	// The other person is this second caller, whose request is under way when the button is pressed.
	evaluate[bool](b, fmt.Sprintf(`window.button = document.querySelector(".blocked-messages .skip"),
		fetch("skip?watch=billing&discard=true&message=%s:0-0", {method: "POST", headers: {Authorization: "Bearer %s"}})
			.then(answer => answer.json()).then(outcome => window.other = outcome.result), true`, w.orders, token))
	kafkatest.Eventually(t, "the discard to begin", func() bool { return strings.Contains(s.log.String(), "asked to skip") })
	evaluate[bool](b, `button.click(), true`)
	b.await(`.skip-results [data-tone="bad"]`, "discarded")
	kafkatest.Eventually(t, "the other's answer", func() bool { return evaluate[bool](b, `window.other === "skipped"`) })
	if got := w.broker.ReadAll(t, saved); len(got) != 0 {
		t.Errorf("the refused skip saved %q", kafkatest.Values(got))
	}
}

func seeRefusedActions(t *testing.T, shared *tab) {
	broker, cluster := kafkatest.Fake(t)
	cluster.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		request.(*kmsg.MetadataRequest).AllowAutoTopicCreation = false
		return nil, nil, false
	})
	w := newBilling(t, broker, 1)
	w.produce(t, 0, "bad")
	s := w.start(t, "one")
	b := shared.open(t, s)
	b.await(".failures summary", "1 message · 1 failed try")

	t.Log("A retry while paused says that nothing ran.")
	b.click(".toggle")
	b.await(".watch header .pill", "blocked, paused")
	b.click(".blocked-messages .retry")
	b.await(".blocked-messages .result", "paused, so nothing ran")
	b.await(".blocked-messages .retry:focus", "Retry")
	b.click(".toggle")
	b.await(".toggle", "Pause")

	t.Log("A skip to the output is refused, and one that the topic refuses is forgotten.")
	b.answer(true, w.invoices)
	b.click(".blocked-messages .skip")
	b.await(".skip-results", "would land among them")
	b.answer(true, w.broker.Topic(t, 1, "max.message.bytes=100"))
	b.click(".blocked-messages .skip")
	b.await(".skip-results p", "it was not skipped")
	b.await(".blocked-messages .cause", "unknown customer")
	b.answer(true, "mistyped")
	b.click(".blocked-messages .skip")
	b.await(".skip-results p:nth-child(3)", "")
	b.await(`.skip-results p:first-child[data-tone="bad"]`, w.orders+":0-0")
	b.await(".blocked-messages .cause", "unknown customer")
	b.checkLayouts("refused")
	if topics, got := s.watch(0).ErrorTopics, w.broker.ReadAll(t, w.invoices); len(topics)+len(got) > 0 {
		t.Errorf("the error topics are %q, and the invoices %q", topics, kafkatest.Values(got))
	}

	t.Log("The banner of a reload goes.")
	s.SetReload(func() error { return nil })
	b.click("#reload")
	b.await("#outcome", "Reloaded")
	s.SetReload(func() error { return errors.New("no such key") })
	_ = s.Reload()
	b.await("#refused-reload", "no such key")
	if evaluate[bool](b, `document.getElementById("outcome").checkVisibility()`) {
		t.Error("the green banner stands beside the refusal")
	}

	t.Log("A launcher that is gone is named as that.")
	s.Close()
	b.await("#silence", "not answering")
	b.click(".blocked-messages .retry")
	b.await(".blocked-messages .result", "the launcher could not be reached")
}

func seeSkipInOutage(t *testing.T, shared *tab) {
	broker, proxy := kafkatest.Proxied(t)
	w := newBilling(t, broker, 1)
	w.produce(t, 0, "bad")
	b := shared.open(t, w.start(t, "one"))
	b.await(".blocked-messages .cause", "unknown customer")
	b.answer(true, broker.Topic(t, 1))
	proxy.Refuse()
	b.click(".blocked-messages .skip")
	b.await(`.skip-results [data-tone="bad"]`, w.orders+":0-0")
	b.await(".watch header .pill", "outage")
	b.click(".skip-results button")
	b.await(".watch h2:focus", "billing")
	must(t, proxy.Accept())
}

func seeTwoLaunchers(t *testing.T, shared *tab) {
	w := newBilling(t, kafkatest.Shared(t), 2)
	w.produce(t, 0, "bad")
	w.produce(t, 1, "bad")
	first := w.start(t, "first")
	b := shared.open(t, first)
	b.await(".blocked-messages li:nth-child(2)", "unknown customer")
	evaluate[bool](b, `window.buttons = [...document.querySelectorAll(".blocked-messages .discard")], true`)
	w.start(t, "second")
	b.await(".group", "Group: "+w.group)
	b.await(".group li", "has 1 partition: "+w.orders)
	b.await(".blocked-messages li:only-child", "")

	t.Log("Both are discarded from here, as by someone whose question was open during the move.")
	b.answer(true, "")
	evaluate[bool](b, `buttons.forEach(button => button.click()), true`)
	b.await(`.skip-results [data-tone="bad"]`, "the partition now belongs to second at ")
	b.await(`.skip-results [data-tone="good"]`, "Discarded")
	b.click(".failures summary")
	b.await(".failures ol", "blocked, moved to another member")
	b.checkLayouts("group")
	b.await("#summary", "1 of 2 partitions, on 1 other member")

	own := serve(t, posed{launcher.Status{Watches: []launcher.WatchStatus{first.watch(0)}}}, "")
	if code, text := own.send("GET /status", nil, ""); code != http.StatusOK || strings.Contains(text, "second at") || strings.Contains(text, w.group) {
		t.Errorf("without the token it answers %d %s", code, text)
	}
}

func seeManyBlocks(t *testing.T, shared *tab) {
	w := newBilling(t, kafkatest.Shared(t), 7)
	for partition := range int32(7) {
		w.produce(t, partition, "bad")
	}
	b := shared.open(t, w.start(t, "one"))
	b.await(".more", "5 of 7")
	b.click(".more button")
	b.await(".blocked-messages li:nth-child(7)", w.orders+":6-0")

	t.Log("A button keeps the focus when another row goes.")
	b.answer(true, "")
	evaluate[bool](b, `document.querySelector(".blocked-messages .discard").click(), true`)
	b.await(".skip-results", "Discarded")
	b.await(".blocked-messages li:nth-child(5) .show:focus", "Show")
}

func seeFolderInOutage(t *testing.T, shared *tab) {
	broker, proxy := kafkatest.Proxied(t)
	out := broker.Topic(t, 1)
	proxy.Refuse()
	s, _ := startFolder(t, broker, out, "", "x\n", "x\n", "x\n", "x\n")
	b := shared.open(t, s)
	b.await(".folder", "4 files waiting")
	must(t, proxy.Accept())

	t.Log("A pause does not hide the block.")
	b.await(".watch header .pill", "blocked")
	b.click(".toggle")
	b.await(".watch header .pill", "blocked, paused")
	b.await(".watch .reason", ".txt")
	b.checkLayouts("folder-paused")
}

func seeBadFiles(t *testing.T, shared *tab) {
	broker := kafkatest.Shared(t)
	s, _ := startFolder(t, broker, broker.Topic(t, 1), ", failed: rejected", strings.Split("abcdefghij", "")...)
	b := shared.open(t, s)
	b.await(".failures summary", "10 files · 10 moved to the failed folder")
	b.click(".failures summary")
	b.await(".failures li:nth-child(10)", "rejected")
}

func seeLostLock(t *testing.T, shared *tab) {
	broker := kafkatest.Shared(t)
	s, inbox := startFolder(t, broker, broker.Topic(t, 1), "", "1\n")
	b := shared.open(t, s)
	b.await(".folder", "1 file done")
	locks, err := filepath.Glob(filepath.Join(inbox, ".kafka-adapter", "claims*", "lock"))
	must(t, err)
	// Another process has a new lock in its place, as after the folder was made again.
	other := flock.New(locks[0] + ".new")
	must(t, other.Lock())
	must(t, os.Rename(other.Path(), locks[0]))
	b.await(".folder", "Standing by")
	b.await(".watch header .pill", "running")
	must(t, other.Close())
	must(t, os.WriteFile(filepath.Join(inbox, "later.txt"), []byte("2\n"), 0o600))
	b.await(".folder", "2 files done")
}
