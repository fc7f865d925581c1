package burst

import (
	"context"
	"io"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/mapping/program"
	"kafka-adapter/internal/work"
)

// request is one of the bursts that a program has been sent together. They take turns with one scratch space.
type request struct {
	streams
	unit     *work.Unit
	messages []header.Message
	mark     work.Mark // of the unit, before the answer
	index    int       // among the engine's bursts
}

func (r *request) turn() streams {
	r.turnTo(r.unit, r.messages)
	return r.streams
}

func (r *request) Input(number int, w io.Writer) error     { return r.turn().Input(number, w) }
func (r *request) Output(number int, from io.Reader) error { return r.turn().Output(number, from) }

// Pipeline returns the map as an engine's Pipeline, which is none unless it has the key pipeline.
func (r *Runner) Pipeline() engine.Pipeline {
	return engine.Pipeline{Depth: r.Map.Program.Pipeline, Bursts: r.runPipelined}
}

func (r *Runner) runPipelined(ctx context.Context, bursts []engine.Burst) (done int, err error) {
	b := r.take()
	defer r.bursts.Put(b)
	requests, sent := make([]request, 0, len(bursts)), make([]program.Burst, 0, len(bursts))
	for ; done < len(bursts); done++ {
		b.begin(ctx, bursts[done].Unit, &Event{Messages: bursts[done].Messages})
		var wanted bool
		wanted, err = b.convertInput()
		if err == nil {
			err = b.auditor.passedOver(bursts[done].Messages)
		}
		if err != nil {
			break
		}
		if r.decoder != nil {
			b.Messages = slices.Clone(b.Messages) // the next conversion reuses the slice
		}
		if wanted {
			requests = append(requests, request{streams{b}, b.Unit, b.Messages, b.Unit.Mark(), done})
			sent = append(sent, &requests[len(requests)-1])
		}
	}
	if answered, failure := r.child.RunAll(ctx, sent); failure != nil {
		done, err = requests[answered].index, failure
	}
	for i := 0; b.auditor != nil && i < len(requests) && requests[i].index < done; i++ {
		b.State.Reset()
		if failure := requests[i].turn().auditor.answered(requests[i].mark); failure != nil {
			done, err = requests[i].index, failure
		}
	}
	if err != nil {
		err = (&Event{Messages: bursts[done].Messages}).Locate(err)
	}
	return done, err
}
