package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/faults"
	"kafka-adapter/internal/test/chaos/judge"
	"kafka-adapter/internal/test/chaos/message"
)

const (
	namedTopic, matchedTopic, matchingPattern = "passing-named", "passing-matched", "passing-m*"
	// firstPassingWriter lies above the writers of the input topic. Each life of a passing topic has a writer of its own.
	firstPassingWriter = 10
	// passingShare is how many messages of the input topic come to one in a passing topic.
	passingShare = 4
)

const copyMapFile = `inputs:
  - {name: order, kafka: "%s", format: text}
outputs:
  - {name: copy, kafka: "%s", format: text, rule: order.value}
`

// passing is the input topics that are deleted and created again under a workload.
type passing struct {
	run   *run
	lives int
	// filling holds, for each topic that exists, what ends its writer.
	filling map[string]func() error
	// last holds what the topics' last lives have, once the faults have ended.
	last []check.Record
}

func (r *run) recreateCommand(s seat) (*exec.Cmd, error) {
	input := s.readerOf(inputTopic+" "+namedTopic+" "+matchingPattern) + " metadata.max.age.ms=2000"
	return r.launch(s, fmt.Sprintf(copyMapFile, input, s.transactor(s.workload.name)), launcherFile)
}

// strike deletes and creates the topics until striking ends, and leaves each with some messages.
func (p *passing) strike(ctx, striking context.Context) error {
	p.filling = map[string]func() error{}
	err := p.run.schedule.RunRecreations(striking, faults.Recreations{
		Topics:   []string{namedTopic, matchedTopic},
		LastSize: p.run.judge.Size(namedTopic),
		Create:   func(topic string, size int) error { return p.create(ctx, topic, size) },
		Delete:   func(topic string) error { return p.delete(ctx, topic) },
	})
	time.Sleep(2 * time.Second)
	for _, stop := range p.filling {
		err = errors.Join(err, stop())
	}
	return err
}

func (p *passing) create(ctx context.Context, topic string, size int) error {
	r := p.run
	if err := r.await(ctx, func(ctx context.Context) error { return r.judge.CreateSized(ctx, topic, size) }); err != nil {
		return err
	}
	writer := firstPassingWriter + p.lives
	p.lives++
	filling, stop := context.WithCancel(ctx)
	filled := make(chan error)
	go func() {
		filled <- r.judge.Fill(filling, topic, writer, message.Pace{Start: time.Now(), PerSecond: r.pace.PerSecond / passingShare})
	}()
	p.filling[topic] = func() error {
		stop()
		return <-filled
	}
	return nil
}

// delete ends the writer first, or its last messages could reach the topic's next life.
func (p *passing) delete(ctx context.Context, topic string) error {
	err := p.filling[topic]()
	delete(p.filling, topic)
	return errors.Join(err, p.run.await(ctx, func(ctx context.Context) error { return p.run.judge.Delete(ctx, topic) }))
}

// drained fails until the output has all that the last lives hold. The group's offsets cannot tell, since they may be an earlier life's.
func (p *passing) drained(ctx context.Context, output string) error {
	p.last = nil
	for _, topic := range []string{namedTopic, matchedTopic} {
		records, err := readSettled(ctx, p.run.judge, topic)
		if err != nil {
			return err
		}
		p.last = append(p.last, records...)
	}
	copies, err := readSettled(ctx, p.run.judge, output)
	if err != nil {
		return err
	}
	copied := map[message.ID]bool{}
	for _, record := range copies {
		copied[record.ID] = true
	}
	for _, record := range p.last {
		if !copied[record.ID] {
			return fmt.Errorf("the output lacks %v of a topic that was created again", record)
		}
	}
	return nil
}

func readSettled(ctx context.Context, j *judge.Judge, topic string) ([]check.Record, error) {
	ends, err := j.Settled(ctx, topic)
	if err != nil {
		return nil, err
	}
	return j.Read(ctx, topic, ends, kgo.ReadCommitted())
}

// verifyRecreate allows for messages that were deleted with their topic before they were read.
func (r *run) verifyRecreate(w *workload, topics map[string][]check.Record) error {
	lastLives := map[int]bool{}
	for _, record := range w.passing.last {
		lastLives[record.ID.Writer()] = true
	}
	var ofInput, ofLastLives []check.Record
	ofDeleted := map[message.ID]bool{}
	for _, record := range topics[w.name] {
		switch writer := record.ID.Writer(); {
		case writer < firstPassingWriter:
			ofInput = append(ofInput, record)
		case lastLives[writer]:
			ofLastLives = append(ofLastLives, record)
		case ofDeleted[record.ID]:
			w.findings.Add(check.Duplicated, 1, "%v in %s", record, w.name)
		default:
			ofDeleted[record.ID] = true
		}
	}
	w.findings.ExactlyOnce(r.input, check.Outlet{Name: w.name, Records: ofInput})
	for writer := range lastLives { // one at a time, since two topics have no order between them
		input := check.NewSharedTopic(writtenBy(writer, w.passing.last), nil)
		w.findings.ExactlyOnce(input, check.Outlet{Name: w.name, Records: writtenBy(writer, ofLastLives)})
	}
	w.tally.remark = fmt.Sprintf("besides, %d from topics that were deleted and %d from their last successors", len(ofDeleted), len(ofLastLives))
	return nil
}

func writtenBy(writer int, records []check.Record) []check.Record {
	return slices.DeleteFunc(slices.Clone(records), func(r check.Record) bool { return r.ID.Writer() != writer })
}
