package mapping

import (
	"context"
	"io"
	"slices"

	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/mapping/program"
)

// request is one of the bursts that a program has been sent together. They take turns with one scratch space.
type request struct {
	*burst
	engine.Burst
	index int // among the engine's bursts
}

func (r *request) turn() *burst {
	r.unit, r.messages = r.Unit, r.Messages
	return r.burst
}

func (r *request) Input(card int, w io.Writer) error     { return r.turn().Input(card, w) }
func (r *request) Output(card int, from io.Reader) error { return r.turn().Output(card, from) }

// Pipeline returns the map as an engine's Pipeline, which is none unless it has the key pipeline.
func (r *Runner) Pipeline() engine.Pipeline {
	return engine.Pipeline{Depth: r.program.Pipeline, Bursts: r.runPipelined}
}

func (r *Runner) runPipelined(ctx context.Context, bursts []engine.Burst) (done int, err error) {
	b := r.takeBurst()
	defer r.bursts.Put(b)
	requests, sent := make([]request, 0, len(bursts)), make([]program.Burst, 0, len(bursts))
	for ; done < len(bursts); done++ {
		b.begin(ctx, bursts[done].Unit, event{messages: bursts[done].Messages})
		var wanted bool
		if wanted, err = b.convertInput(); err != nil {
			break
		}
		if b.decoder != nil {
			b.messages = slices.Clone(b.messages) // the next conversion reuses the slice
		}
		if wanted {
			requests = append(requests, request{b, engine.Burst{Unit: b.unit, Messages: b.messages}, done})
			sent = append(sent, &requests[len(requests)-1])
		}
	}
	if answered, failure := r.child.RunAll(ctx, sent); failure != nil {
		done, err = requests[answered].index, failure
	}
	if err != nil {
		err = r.locate(event{messages: bursts[done].Messages}, err)
	}
	return done, err
}
