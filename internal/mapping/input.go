package mapping

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/format/record"
)

// eventReader gives a run the events of input 1, and then io.EOF. An event is valid
// until the next call, and its values until the arena is reset.
type eventReader interface {
	next(ctx context.Context, arena *record.Arena) (event, error)
}

// openInput readies input 1.
func (j *job) openInput(ctx context.Context) (err error) {
	if len(j.inputs) == 0 {
		j.input = &noInput{}
		return nil
	}
	in, tally := j.inputs[0], &j.summary.Inputs[0].traffic
	if in.medium == onKafka {
		err = j.openKafka(ctx, in.consumer)
		j.input = &kafkaInput{Runner: j.Runner, reader: j.reader, tally: tally}
	} else {
		err = j.retrying(ctx, in.ownRetry, func() error {
			file, err := j.openFile(ctx, in, func() error { return j.beforeWaiting(ctx) })
			if err == nil {
				var records *fileInput
				if records, err = j.newFileInput(file, tally); err == nil {
					j.input = records.inBatches()
				}
				j.file = file
			}
			return err
		})
	}
	if in.integral {
		j.input = &integralInput{eventReader: j.input}
	}
	return err
}

func (j *job) openKafka(ctx context.Context, settings *commands.Consumer) (err error) {
	if settings.ErrorTopic != "" {
		if j.errorTopic, err = j.pool.ErrorTopic(settings, filepath.Base(j.path)); err != nil {
			return err
		}
	}
	announce := sync.OnceFunc(func() {
		if j.hooks.Waiting != nil && settings.Listen != 0 {
			j.hooks.Waiting()
		}
	})
	options := get.ReaderOptions{
		ListenPerBurst: !j.inputs[0].integral,
		Resumers:       j.Resumers(),
		Idle: func() error {
			announce()
			return j.beforeWaiting(ctx)
		},
	}
	if j.scoped != nil {
		options.Checkpoint = j.scoped.checkpoint
	}
	j.reader, err = get.NewReader(j.pool, j.forDryRun(settings), options)
	return err
}

// beforeWaiting commits the bursts that are done, which input 1 would otherwise hold up.
func (j *job) beforeWaiting(ctx context.Context) error {
	if j.scoped == nil || !j.scoped.serial.Finished() {
		return nil
	}
	return j.scoped.checkpoint(ctx)
}

// noInput runs a map that has no input once.
type noInput struct{ done bool }

func (f *noInput) next(context.Context, *record.Arena) (event, error) {
	if f.done {
		return event{}, io.EOF
	}
	f.done = true
	return event{}, nil
}

type kafkaInput struct {
	*Runner
	reader *get.Reader
	tally  *traffic
}

func (f *kafkaInput) next(ctx context.Context, _ *record.Arena) (e event, err error) {
	err = f.retrying(ctx, f.inputs[0].ownRetry, func() error {
		e.messages, err = f.reader.Next(ctx)
		return err
	})
	for i := range e.messages {
		f.tally.add(len(e.messages[i].Value))
	}
	return e, err
}

// integralInput makes one event of all that another eventReader gives.
type integralInput struct {
	eventReader
	done bool
}

func (f *integralInput) next(ctx context.Context, _ *record.Arena) (event, error) {
	var whole event
	var values []record.Value
	for !f.done {
		e, err := f.eventReader.next(ctx, nil)
		if f.done = errors.Is(err, io.EOF); err != nil && !f.done {
			return event{}, err
		}
		for i := range e.messages {
			whole.messages = append(whole.messages, e.messages[i].Clone())
		}
		if !e.value.IsNil() {
			values = append(values, e.value)
		}
	}
	if len(whole.messages)+len(values) == 0 {
		return event{}, io.EOF
	}
	whole.value = record.NewList(values)
	return whole, nil
}
