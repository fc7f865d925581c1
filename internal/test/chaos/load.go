package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/faults"
	"kafka-adapter/internal/test/chaos/journal"
	"kafka-adapter/internal/test/chaos/judge"
	"kafka-adapter/internal/test/chaos/member"
	"kafka-adapter/internal/test/chaos/message"
	"kafka-adapter/internal/wait"
)

const (
	// headroom lets the least number of messages pass before the faults end, though the last ones hold some up.
	headroom         = 1.1
	progressInterval = 30 * time.Second
)

// load runs the workloads under faults, and then without until every writer has recovered and stopped.
func (r *run) load(ctx context.Context) (err error) {
	r.pace = message.Pace{Start: time.Now(), PerSecond: headroom * float64(r.messages) / r.duration.Seconds()}
	if slices.ContainsFunc(r.workloads, func(w *workload) bool { return w.reads }) {
		r.feeder = &judge.Feeder{Judge: r.judge, Topic: inputTopic, Pace: r.pace}
		feeding, stop := context.WithCancel(ctx)
		fed := make(chan error)
		go func() { fed <- r.feeder.Run(feeding) }()
		defer func() {
			stop()
			err = errors.Join(err, <-fed)
		}()
	}
	for _, w := range r.workloads {
		if w.takesFiles {
			if w.partner, err = r.startPartner(ctx, w.uploads); err != nil {
				return err
			}
			defer w.partner.stop()
		}
		if w.takesRows {
			w.application, err = r.startApplication(ctx)
			if err != nil {
				return err
			}
			defer w.application.stop()
		}
		for _, m := range w.regulars() {
			m.Start()
		}
	}
	for _, w := range r.workloads {
		if err := r.await(ctx, func(ctx context.Context) error { return r.atWork(ctx, w) }); err != nil {
			return fmt.Errorf("%s does not work even without faults: %w", w.name, err)
		}
	}
	if err := r.strike(ctx); err != nil {
		return err
	}
	return r.finishWriting(ctx)
}

func (r *run) atWork(ctx context.Context, w *workload) error {
	if w.takesFiles {
		return w.partner.atWork()
	}
	if w.takesRows {
		return w.application.hasSent(1)
	}
	if r.suffers(w, noPosition) {
		return r.hasRows(1)
	}
	if w.reads {
		return r.judge.Members(ctx, w.name, w.members, r.converted(w))
	}
	return r.writing(w, make([]int64, w.members), 0)
}

// strike runs the faults for as long as the options ask, and notes how far each workload had come by then.
func (r *run) strike(ctx context.Context) error {
	r.say("the workloads are running; faults begin")
	striking, stop := context.WithCancel(ctx)
	defer stop()
	lanes, striking := errgroup.WithContext(striking)
	lanes.Go(func() error {
		return r.schedule.RunBrokers(striking, faults.Brokers{Nodes: r.cluster.Brokers, AwaitInSync: r.awaitInSync, Restarting: r.saveBrokerLog})
	})
	lanes.Go(func() error { return r.schedule.RunTopics(striking, r.topics(ctx)) })
	if r.server != nil {
		lanes.Go(func() error { return r.schedule.RunDatabase(striking, r.server) })
	}
	for _, w := range r.workloads {
		lanes.Go(func() error { return r.schedule.RunClients(striking, r.victims(ctx, w)) })
		if r.suffers(w, ownState) {
			lanes.Go(func() error { return r.restartHalfway(striking, w) })
		}
		if w.recreates {
			lanes.Go(func() error { return w.passing.strike(ctx, striking) })
		}
	}
	began, said := time.Now(), time.Now()
	for striking.Err() == nil && (time.Since(began) < r.duration || r.schedule.Total() < r.faults) {
		time.Sleep(100 * time.Millisecond)
		if time.Since(said) > progressInterval {
			said = time.Now()
			r.say("%d faults so far", r.schedule.Total())
		}
	}
	stop()
	r.say("faults end after %.0f s", time.Since(began).Seconds())
	for _, w := range r.workloads {
		lanes.Go(func() error { return r.noteProgress(ctx, w) })
	}
	return errors.Join(lanes.Wait(), r.awaitInSync(ctx))
}

// restartHalfway restarts every member. The sabotage own-state does harm only at a takeover, which a short schedule may lack.
func (r *run) restartHalfway(ctx context.Context, w *workload) error {
	if wait.Sleep(ctx, r.duration/2) {
		for _, m := range w.regulars() {
			m.Kill()
			m.Start()
		}
	}
	return nil
}

func (r *run) topics(ctx context.Context) faults.Topics {
	topics := faults.Topics{Grow: func(topic string) error {
		size := r.judge.Size(topic) + 1
		return r.await(ctx, func(ctx context.Context) error { return r.judge.Grow(ctx, topic, size) })
	}}
	if r.feeder != nil {
		topics.Inputs = []string{inputTopic}
	}
	for _, w := range r.workloads {
		topics.Outputs = append(topics.Outputs, w.outputs...)
	}
	return topics
}

func (r *run) awaitInSync(ctx context.Context) error { return r.await(ctx, r.judge.InSync) }

func (r *run) noteProgress(ctx context.Context, w *workload) error {
	if w.takesFiles {
		w.tally.underFaults = w.partner.archived()
		return nil
	}
	if w.takesRows {
		return r.await(ctx, func(context.Context) (err error) {
			w.tally.underFaults, err = w.application.sent()
			return err
		})
	}
	if !w.reads {
		puts, err := r.puts(w.regulars()...)
		w.tally.underFaults = journal.Sum(puts).Stored
		return err
	}
	return r.await(ctx, func(ctx context.Context) (err error) {
		w.tally.committedUnderFaults, err = r.judge.Committed(ctx, w.name, inputTopic)
		return err
	})
}

func (r *run) finishWriting(ctx context.Context) error {
	for _, w := range r.workloads {
		if w.takesFiles {
			if err := r.finishFiles(ctx, w); err != nil {
				return err
			}
		}
		if w.takesRows {
			r.finishRows(ctx, w)
		}
		if w.reads || w.takesFiles || w.takesRows {
			continue
		}
		before, err := r.storedBy(w)
		if err != nil {
			return err
		}
		if err := r.await(ctx, func(context.Context) error { return r.writing(w, before, r.messages) }); err != nil {
			w.note(check.Stuck, err)
		}
		r.dismiss(ctx, w)
	}
	return r.await(ctx, func(context.Context) error {
		if r.feeder != nil && r.feeder.Stored() < r.messages {
			return fmt.Errorf("the input has only %d messages", r.feeder.Stored())
		}
		return nil
	})
}

// writing fails unless each writer has stored more than before, and all together the least.
func (r *run) writing(w *workload, before []int64, least int64) error {
	stored, err := r.storedBy(w)
	var total int64
	for i, count := range stored {
		total += count
		if count <= before[i] {
			return fmt.Errorf("%s stores nothing", w.crew[i].Name)
		}
	}
	if err == nil && total < least {
		return fmt.Errorf("only %d messages are stored", total)
	}
	return err
}

func (r *run) storedBy(w *workload) (stored []int64, err error) {
	for _, m := range w.regulars() {
		puts, err := r.puts(m)
		if err != nil {
			return nil, err
		}
		stored = append(stored, journal.Sum(puts).Stored)
	}
	return stored, nil
}

func (r *run) puts(writers ...*member.Member) (all []journal.Put, err error) {
	for _, m := range writers {
		puts, err := journal.Read(r.journalPath(m.Name))
		if err != nil {
			return nil, err
		}
		all = append(all, puts...)
	}
	return all, nil
}

// dismiss stops a workload that has recovered, and judges how its processes ended, now and before.
func (r *run) dismiss(ctx context.Context, w *workload) {
	for _, m := range w.crew {
		if code := r.stop(ctx, w, m); code != 0 {
			w.note(check.Exited, fmt.Errorf("%s answered the last SIGTERM with exit code %d", m.Name, code))
		}
		for _, exit := range m.Exits() {
			w.tally.exits++
			switch {
			case exit.Code != 0 && exit.Code == w.mayExit:
			case m == w.static() && exit.Code > 0 && exit.Code != panicked && w.tally.fenced < w.fencings:
				w.tally.fenced++
			default:
				w.note(check.Exited, errors.New(exit.Reason))
			}
		}
	}
}
