// Package burst runs maps. Open gives a Runner, which builds the outputs of one burst after another into units of work.
package burst

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/lookup"
	"kafka-adapter/internal/mapping/program"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/work"
)

// Runner is an open map.
type Runner struct {
	Map    *mapping.Map
	Env    *card.Env
	Tables *lookup.Tables
	// Writers has one for each output, which is nil if that is written nowhere.
	Writers []card.Writer

	// Each call has a caller or a query, and the other is nil.
	callers     []card.Caller
	queries     []card.Query
	values      func(*header.Message) (record.Value, error) // of input 1; nil unless it holds them ready
	audit       card.Writer                                 // nil unless the map writes audit records
	declarers   []card.Declarer
	replayer    card.Replayer   // may be nil
	decoder     *schema.Decoder // of input 1; nil for bytes
	child       *program.Program
	bursts      sync.Pool
	copiesWhole bool
}

// Prepare readies env for a map, logs the map's warnings, and makes the checks that depend on env.
func Prepare(m *mapping.Map, env *card.Env) error {
	env.Prepare(m.Deck(env.Watch))
	for _, text := range m.Warnings {
		env.WarnOnce(text)
	}
	if env.Watch {
		if err := m.CheckWatch(); err != nil {
			return err
		}
	}
	if env.Purpose != card.DryRun && env.Purpose != card.Test {
		if err := m.CheckState(env.Watch); err != nil {
			return err
		}
	}
	if env.Live() || env.Purpose == card.Trial {
		return m.CheckPlaces()
	}
	return nil
}

// Open readies the outputs and calls, and reads the look-up tables. It does not open input 1. Call Prepare first.
func Open(ctx context.Context, m *mapping.Map, env *card.Env) (*Runner, error) {
	r := &Runner{Map: m, Env: env, copiesWhole: copiesWhole(m)}
	// Outputs come first: a predecessor's open transaction must be ended before anything is read.
	for _, step := range []func(context.Context) error{r.openDecoder, r.guard, r.openOutputs, r.openAudit, r.openCalls, r.openTables} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	if m.Logic == mapping.ByProgram {
		spec := m.Program
		spec.Warn = env.Warn
		r.child = program.New(spec, env.Stderr)
	}
	return r, nil
}

func (r *Runner) openDecoder(context.Context) (err error) {
	if valuer, ok := r.Map.First().Card.(card.Valuer); ok {
		r.values = valuer.Values(r.Env)
	}
	r.decoder, err = r.Map.First().Decoder(r.Env)
	return card.About(r.Map.First(), err)
}

func (r *Runner) guard(context.Context) error {
	for name, c := range r.Env.Deck.Cards() {
		guard, ok := c.(card.Guard)
		if !ok {
			continue
		}
		if err := guard.Guard(r.Env); err != nil {
			return card.About(name, err)
		}
	}
	return nil
}

func (r *Runner) openOutputs(ctx context.Context) error {
	r.Writers = make([]card.Writer, len(r.Map.Outputs))
	for i, out := range r.Map.Outputs {
		writable, ok := out.Card.(card.Writable)
		if !ok {
			continue
		}
		var writer card.Writer
		err := r.Env.Retrying(ctx, out.Retry, func() (err error) {
			writer, err = writable.Writer(ctx, r.Env)
			return err
		})
		if err != nil {
			return card.About(out, err)
		}
		r.Writers[i] = writer
	}
	r.declarers = parts[card.Declarer](r)
	if replayers := parts[card.Replayer](r); len(replayers) > 0 {
		r.replayer = replayers[0]
	}
	return nil
}

func (r *Runner) openCalls(ctx context.Context) (err error) {
	for _, call := range r.Map.Calls {
		var caller card.Caller
		var query card.Query
		switch c := call.Card.(type) {
		case card.Callable:
			caller, err = c.Caller(ctx, r.Env)
		case card.Queryable:
			query, err = c.Query(ctx, r.Env)
			err = card.About(call, err)
		}
		if err != nil {
			return err
		}
		r.callers, r.queries = append(r.callers, caller), append(r.queries, query)
	}
	return nil
}

func (r *Runner) openTables(ctx context.Context) (err error) {
	inputs := r.Map.Lookups()
	if r.Map.Scheduled {
		inputs = nil // each time reads them afresh
	}
	r.Tables, err = lookup.Open(ctx, r.Env, inputs)
	return err
}

// parts returns the open outputs and calls that are also a T.
func parts[T any](r *Runner) (found []T) {
	for _, writer := range r.Writers {
		if part, ok := writer.(T); ok {
			found = append(found, part)
		}
	}
	if part, ok := r.audit.(T); ok {
		found = append(found, part)
	}
	for _, caller := range r.callers {
		if part, ok := caller.(T); ok {
			found = append(found, part)
		}
	}
	return found
}

// Resumers returns the outputs that must be settled before input 1 is read.
func (r *Runner) Resumers() (resumers []work.Resumer) {
	for _, keeper := range parts[card.Keeper](r) {
		if resumer := keeper.Resumer(); resumer != nil && !slices.Contains(resumers, resumer) {
			resumers = append(resumers, resumer)
		}
	}
	return resumers
}

// Connect reaches the outputs' servers, which settles a transaction that was left in doubt.
func (r *Runner) Connect(ctx context.Context) error {
	for _, connecter := range parts[card.Connecter](r) {
		if err := connecter.Connect(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Outage returns why some output is away, or nil.
func (r *Runner) Outage() error {
	for i, writer := range r.Writers {
		monitor, ok := writer.(card.Monitor)
		if !ok {
			continue
		}
		if err := monitor.Outage(); err != nil {
			return card.About(r.Map.Outputs[i], err)
		}
	}
	for i, caller := range r.callers {
		monitor, ok := caller.(card.Monitor)
		if !ok {
			monitor, ok = r.queries[i].(card.Monitor)
		}
		if !ok {
			continue
		}
		if err := monitor.Outage(); err != nil {
			return card.About(r.Map.Calls[i], err)
		}
	}
	return r.auditOutage()
}

// Declare lets each output that can carry the progress of u do so, even if it gets no record. The map's state takes part too.
func (r *Runner) Declare(u *work.Unit) {
	if r.Env.State != nil {
		r.Env.State.For(u)
	}
	for _, declarer := range r.declarers {
		declarer.Declare(u)
	}
}

// Finish adds to u what belongs in the last commit of a run.
func (r *Runner) Finish(u *work.Unit) error {
	for _, finisher := range parts[card.Finisher](r) {
		if err := finisher.Finish(u); err != nil {
			return err
		}
	}
	return nil
}

// Burst builds every output once into u, from one message of input 1 or from one logical message,
// which had been fetched by the given time. It is safe for concurrent use, each call with a unit of
// its own. fault.IsData tells a bad message from an outage.
//
// A burst that fails leaves no output in u. A GET rule may have enlisted its
// reader, though, so roll u back before trying again.
func (r *Runner) Burst(ctx context.Context, u *work.Unit, messages []header.Message, fetched time.Time) error {
	b := r.take()
	err := b.Run(ctx, u, Event{Fetched: fetched, Messages: messages})
	r.bursts.Put(b)
	return err
}

// Unpack is Burst for an event that stands for a whole file. If it fails, roll u back.
func (r *Runner) Unpack(ctx context.Context, u *work.Unit, from card.Unpacker, m *header.Message) error {
	b := r.take()
	defer r.bursts.Put(b)
	return b.Unpack(ctx, u, from, m, new(card.Traffic), func(e Event) error { return b.Run(ctx, u, e) })
}

func (r *Runner) take() *Burst {
	b, _ := r.bursts.Get().(*Burst)
	if b == nil {
		b = r.NewBurst()
	}
	b.State.Reset()
	return b
}

// Close ends the map's programs, closes its rolled files and leaves the groups
// that its tables joined. No Burst may be in progress.
func (r *Runner) Close() (err error) {
	if r.child != nil {
		r.child.Close()
	}
	for _, closer := range parts[io.Closer](r) {
		err = errors.Join(err, closer.Close())
	}
	if r.Tables != nil {
		err = errors.Join(err, r.Tables.Close())
	}
	return err
}
