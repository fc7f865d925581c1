package cardtest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/schedule"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/burst"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// planVariable holds a plan, and makes the test binary a worker.
const planVariable = "CARDTEST_PLAN"

// A worker reports on standard error, with lines that start like this.
const (
	committed = "worker has committed "
	waiting   = "worker waits for its input: "
)

// plan is what one worker does. A watch goes on until standard input ends.
type plan struct {
	Run, Scheduled bool
	// Member, if set, is its lasting name in a group, so that its successor need not wait for the session to time out.
	Member  string
	CrashAt step

	Map, OffsetFile string
	Resources       commands.Resources
	Stage           work.Stage
}

// worker is a process that drives real cards, as the launcher and run do.
type worker struct {
	plan
	loaded   *mapping.Map
	env      *card.Env
	bursts   *burst.Runner
	saboteur *saboteur
	timer    card.Timer // of the turn, on a schedule
}

func workerMain(encoded string) int {
	w := new(worker)
	err := json.Unmarshal([]byte(encoded), &w.plan)
	if err == nil {
		err = w.work(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, fault.Describe(err))
		return 1
	}
	return 0
}

func (w *worker) work(ctx context.Context) (err error) {
	w.loaded, err = mapping.Load(w.Map, mapping.LoadOptions{Resources: w.Resources})
	if err != nil {
		return err
	}
	w.env = &card.Env{Log: slog.New(slog.NewTextHandler(os.Stderr, nil)), Stdout: os.Stdout, Name: "orders", Watch: !w.Run}
	if w.Scheduled {
		w.loaded = w.loaded.OnSchedule()
		w.env.Name = w.Resources["id"] // it names the topic of the times
	}
	if err := burst.Prepare(w.loaded, w.env); err != nil {
		return err
	}
	if w.Run {
		err = w.run(ctx)
	} else {
		err = w.watch(ctx)
	}
	return errors.Join(err, w.env.Close())
}

func (w *worker) openOutputs(ctx context.Context) (err error) {
	w.bursts, err = burst.Open(ctx, w.loaded, w.env)
	if err == nil {
		w.saboteur = newSaboteur(w.CrashAt, w.bursts.Writers[0].Route().Output(), w.Stage)
	}
	return err
}

func (w *worker) declare(u *work.Unit) {
	w.bursts.Declare(u)
	if w.timer != nil {
		w.timer.Declare(u)
	}
	w.saboteur.join(u)
}

// mapFor returns the map for the events of a card.Reader or a work.Source.
func mapFor[Input any](w *worker, input Input) engine.TimedMapper {
	files, unpacks := any(input).(card.Unpacker)
	return func(ctx context.Context, u *work.Unit, messages []header.Message, fetched time.Time) error {
		if w.timer != nil {
			return w.bursts.AtTime(ctx, u, w.timer, &messages[0])
		}
		if unpacks {
			return w.bursts.Unpack(ctx, u, files, &messages[0])
		}
		return w.bursts.Burst(ctx, u, messages, fetched)
	}
}

func (w *worker) watch(ctx context.Context) (err error) {
	wanted, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, os.Stdin) // any end of it will do
	}()
	settings := &card.Watch{Name: w.env.Name, Deck: w.env.Deck, OffsetFile: w.OffsetFile, Kept: w.env.Kept, Common: new(card.Store)}
	feed := w.loaded.First().Card.(card.Trigger).Feed(settings)
	if w.Scheduled {
		feed = schedule.Trigger{Expression: "@yearly"}.Feed(settings)
		go keepAsking(wanted, feed.(interface{ RunNow() error }).RunNow)
	}
	if err := feed.Check(); err != nil {
		return err
	}
	// A launcher would stand by for a folder, and be refused an offset file. Its supervisor would then start it again.
	open := func() error {
		if err := burst.Elect(wanted, w.env); err != nil {
			return err
		}
		return feed.Open(wanted, w.env)
	}
	for err := open(); err != nil; err = open() {
		fmt.Fprintln(os.Stderr, waiting+err.Error())
		if !wait.Sleep(wanted, 50*time.Millisecond) {
			return err
		}
	}
	if err := w.openOutputs(wanted); err != nil {
		return err
	}
	for err == nil && wanted.Err() == nil {
		err = w.takeTurn(ctx, wanted, feed)
		if fault.Classify(err) == fault.InDoubt {
			w.env.Warn("dropped the work in hand: " + err.Error())
			err = nil
		}
	}
	if leaver, ok := feed.(card.Leaver); ok {
		err = errors.Join(err, leaver.Leave())
	}
	return errors.Join(err, w.bursts.Close(), feed.Close())
}

// keepAsking makes times come faster than any schedule may have them.
func keepAsking(ctx context.Context, runNow func() error) {
	for wait.Sleep(ctx, 50*time.Millisecond) {
		_ = runNow() // it is refused during a run, and while another process has the schedule
	}
}

func (w *worker) takeTurn(ctx, wanted context.Context, feed card.Feed) error {
	if err := w.bursts.Connect(wanted); err != nil {
		return err
	}
	if _, err := w.bursts.LoadState(wanted); err != nil {
		return err
	}
	turn, err := feed.Next(wanted, w.bursts.Resumers())
	if err != nil {
		return err
	}
	if turn.Close != nil {
		defer turn.Close()
	}
	w.timer, _ = turn.Source.(card.Timer)
	en := engine.New(ctx, engine.Config{
		Map: mapFor(w, turn.Source), Declare: w.declare, Errors: turn.Errors, Dispenses: turn.Always,
		Attempts: 1, CommitInterval: 10 * time.Millisecond, Pace: new(engine.Pace), Tally: new(engine.Tally), Stateful: w.env.State != nil,
	}, turn.Source)
	defer en.Close()
	stopAttending := turn.Attend(wanted, en)
	defer stopAttending()
	return en.Run(wanted.Done())
}

// run reads input 1 to its end, and commits once.
func (w *worker) run(ctx context.Context) error {
	if err := burst.Elect(ctx, w.env); err != nil {
		return err
	}
	input := w.loaded.First().Card
	if locker, ok := input.(card.Locker); ok {
		if err := locker.Lock(ctx, w.env); err != nil {
			return err
		}
	}
	if err := w.openOutputs(ctx); err != nil {
		return err
	}
	if _, err := w.bursts.LoadState(ctx); err != nil {
		return err
	}
	reader, err := input.(card.Readable).Read(ctx, w.env, card.ReadOptions{Resumers: w.bursts.Resumers(), Idle: func() error { return nil }})
	if err != nil {
		return err
	}
	return errors.Join(w.commitAll(ctx, reader), reader.Close(), w.bursts.Close())
}

func (w *worker) commitAll(ctx context.Context, reader card.Reader) error {
	var units []*work.Unit
	build := mapFor(w, reader)
	for {
		messages, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		u := new(work.Unit)
		if err := build(ctx, u, messages, time.Time{}); err != nil {
			return err
		}
		units = append(units, u)
	}
	closing := new(work.Unit)
	w.declare(closing)
	closing.Enlist(reader.Done(nil))
	if err := w.bursts.Finish(closing); err != nil {
		return err
	}
	return work.Commit(ctx, append(units, closing)...)
}
