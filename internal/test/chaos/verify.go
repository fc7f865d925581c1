package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/journal"
	"kafka-adapter/internal/test/chaos/judge"
	"kafka-adapter/internal/test/chaos/message"
)

const deliverySuffix = ".delivered"

// drain waits until each group has all its members back and has committed the whole input, and then stops it.
func (r *run) drain(ctx context.Context) error {
	if r.feeder == nil {
		return nil
	}
	if err := r.readInput(ctx); err != nil {
		return err
	}
	last := judge.Offsets{}
	for _, record := range r.input.Committed {
		last[record.Partition] = record.Offset + 1
	}
	for _, w := range r.workloads {
		if !w.reads {
			continue
		}
		if err := r.await(ctx, func(ctx context.Context) error { return r.drained(ctx, w, last) }); err != nil {
			w.note(check.Stuck, err)
		}
		r.dismiss(ctx, w)
	}
	return nil
}

func (r *run) drained(ctx context.Context, w *workload, last judge.Offsets) error {
	if r.suffers(w, noPosition) {
		return r.hasRows(len(slices.DeleteFunc(slices.Clone(r.input.Committed), func(in check.Record) bool { return in.ID.Bad() })))
	}
	committed, err := r.judge.Committed(ctx, w.name, inputTopic)
	if err == nil && !committed.Cover(last) {
		return fmt.Errorf("group %s has committed %v of %v", w.name, committed, last)
	}
	if err == nil && w.recreates {
		err = w.passing.drained(ctx, w.name)
	}
	return errors.Join(err, r.judge.Members(ctx, w.name, w.members, r.converted(w)))
}

func (r *run) readInput(ctx context.Context) error {
	committed, err := r.read(ctx, inputTopic, kgo.ReadCommitted())
	if err != nil {
		return err
	}
	all, err := r.read(ctx, inputTopic, kgo.ReadUncommitted())
	if err != nil {
		return err
	}
	if r.input = check.NewSharedTopic(committed, all); !r.input.Sound() {
		return errors.New("the input topic, which the product does not write, holds a doubled or garbled message")
	}
	return nil
}

var errUnsettled = errors.New("the topic cannot be read to its end")

func (r *run) read(ctx context.Context, topic string, isolation kgo.IsolationLevel) ([]check.Record, error) {
	var ends judge.Offsets
	err := r.await(ctx, func(ctx context.Context) (err error) {
		ends, err = r.judge.Settled(ctx, topic)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnsettled, err)
	}
	ctx, cancel := context.WithTimeout(ctx, r.patience)
	defer cancel()
	return r.judge.Read(ctx, topic, ends, isolation)
}

func (r *run) verify(ctx context.Context) error {
	r.say("the workloads have stopped; checking")
	for _, w := range r.workloads {
		// A transaction that nothing ends holds up every reader of its topic for good.
		if err := r.verifyOne(ctx, w); errors.Is(err, errUnsettled) {
			w.note(check.Stuck, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) verifyOne(ctx context.Context, w *workload) (err error) {
	topics := map[string][]check.Record{}
	for _, topic := range w.outputs {
		if topics[topic], err = r.read(ctx, topic, kgo.ReadCommitted()); err != nil {
			return err
		}
	}
	if w.reads {
		w.tally.messages = int64(len(r.input.Committed))
		for _, record := range r.input.Committed {
			if record.Offset < w.tally.committedUnderFaults[record.Partition] {
				w.tally.underFaults++
			}
		}
	}
	return w.verify(r, w, topics)
}

func verifyPuts(transactional bool) func(*run, *workload, map[string][]check.Record) error {
	return func(r *run, w *workload, topics map[string][]check.Record) error {
		puts, err := r.puts(w.regulars()...)
		if err != nil {
			return err
		}
		w.findings.Writes(puts, topics[w.name], transactional)
		sum := journal.Sum(puts)
		w.tally.messages = sum.Stored
		w.tally.remark = fmt.Sprintf("besides, %d not stored and %d unknown; the topic holds %d", sum.NotStored, sum.Unknown, len(topics[w.name]))
		return nil
	}
}

func (r *run) verifyGet(w *workload, _ map[string][]check.Record) error {
	files, err := os.ReadDir(r.dir)
	if err != nil {
		return err
	}
	var delivered []message.ID
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), deliverySuffix) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(r.dir, file.Name()))
		if err != nil {
			return err
		}
		for line := range bytes.Lines(text) {
			if value, whole := bytes.CutSuffix(line, []byte("\n")); whole {
				delivered = append(delivered, message.Identify(value))
			}
		}
	}
	repeats := w.findings.AtLeastOnce(r.input, delivered)
	w.tally.remark = fmt.Sprintf("%d delivered again, as at least once allows; gave up %d times", repeats, w.tally.exits)
	return nil
}

func (r *run) verifyTransform(w *workload, topics map[string][]check.Record) error {
	w.findings.ExactlyOnce(r.input, check.Outlet{Name: w.name, Records: topics[w.name]})
	w.tally.remark = fmt.Sprintf("%d in the output", len(topics[w.name]))
	return nil
}

func (r *run) verifyLaunch(w *workload, topics map[string][]check.Record) error {
	output := check.Outlet{Name: w.name, Records: topics[w.name], Takes: func(id message.ID) bool { return !id.Bad() }}
	failed := check.Outlet{Name: errorTopic, Records: topics[errorTopic], Takes: message.ID.Bad}
	w.findings.ExactlyOnce(r.input, output, failed)
	w.findings.Audited(r.input, inputTopic, topics[auditTopic], map[string]check.Outlet{"mapped": output, "set aside": failed})
	w.tally.remark = fmt.Sprintf("%d in the output, %d in the error topic and %d in the audit topic", len(output.Records), len(failed.Records), len(topics[auditTopic]))
	return nil
}
