package mapping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/program"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/work"
)

// OpenOptions connect a map to its surroundings. A nil writer or log discards.
type OpenOptions struct {
	Log            *slog.Logger
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Watch says that a launcher feeds the map. Its file outputs then always
	// append, as a restart must not wipe out work whose offsets are committed.
	Watch bool
	// Targets, if given, replace the output cards on Kafka, in the order of Outputs.
	Targets []*write.Target
}

func (o OpenOptions) withDefaults() OpenOptions {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.Stdout, o.Stderr = cmp.Or(o.Stdout, io.Discard), cmp.Or(o.Stderr, io.Discard)
	return o
}

// Runner is an open map.
type Runner struct {
	*Map
	pool    *write.Pool
	options OpenOptions
	dryRun  bool
	decoder *schema.Decoder // of input 1; nil for bytes

	destinations []destination   // one for each output
	putTargets   []*write.Target // one for each call; nil unless it is a PUT without holes
	tables       []atomic.Pointer[table]
	cursors      cursors
	appended     *sync.Map // path to weak.Pointer[file.File], for PUT with -APPEND
	child        *program.Program
	guard        *overwriteGuard // nil in a watch, and where files may be replaced

	notedMu   sync.Mutex // Try opens cards side by side
	noted     []*ledger.Output
	notedPuts map[string]*ledger.Output // by path, for PUT with -APPEND and no holes

	bursts sync.Pool
	warned sync.Map

	stopRefreshing context.CancelFunc
	refreshing     sync.WaitGroup
}

// Open readies the outputs, takes over their -TID and reads the look-up
// tables. It does not open input 1.
func (m *Map) Open(ctx context.Context, pool *write.Pool, o OpenOptions) (*Runner, error) {
	return m.open(ctx, pool, o, false)
}

func (m *Map) open(ctx context.Context, pool *write.Pool, o OpenOptions, dryRun bool) (*Runner, error) {
	r, err := m.newRunner(pool, o, dryRun)
	if err != nil {
		return nil, err
	}
	// Outputs come first: a predecessor's open transaction must be ended
	// before anything is read.
	for _, step := range []func(context.Context) error{r.openOutputs, r.openCalls, r.openTables} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	if m.logic == byProgram {
		spec := m.program
		spec.Warn = func(text string) { r.options.Log.Warn(text) }
		r.child = program.New(spec, r.options.Stderr)
	}
	return r, nil
}

func (m *Map) newRunner(pool *write.Pool, o OpenOptions, dryRun bool) (_ *Runner, err error) {
	r := &Runner{Map: m, pool: pool, options: o.withDefaults(), dryRun: dryRun, appended: &sync.Map{}, stopRefreshing: func() {}}
	r.warnOnce(m.warnings...)
	r.declareTopics()
	if r.decoder, err = pool.Decoder(m.Input()); err != nil {
		return r, about(m.inputs[0], err)
	}
	if o.Watch {
		return r, m.checkWatch()
	}
	return r, nil
}

// declareTopics keeps the map's topic patterns off the topics that it is known to write to.
func (r *Runner) declareTopics() {
	r.pool.DeclareInput(r.Input())
	for _, out := range r.outputs {
		if out.producer == nil {
			continue
		}
		r.pool.DeclareOutput(out.producer.Connection, out.producer.Topics...)
		if out.defaultTopic != "" {
			r.pool.DeclareOutput(out.producer.Connection, commands.Topic{Name: out.defaultTopic})
		}
	}
	for _, c := range r.calls {
		if c.put && c.path == nil && !c.template.Computes("-TP", "-SRV") {
			r.pool.DeclareOutput(c.literalConnection(c.producer.Connection), c.producer.Topics...)
		}
	}
}

func (r *Runner) openCalls(ctx context.Context) (err error) {
	r.noteAppendingPuts()
	r.putTargets = make([]*write.Target, len(r.calls))
	for id, c := range r.calls {
		if r.putTargets[id], err = r.openCall(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// targetOf returns the target of an output card on Kafka.
func (r *Runner) targetOf(out *output) (*write.Target, error) {
	if r.options.Targets != nil {
		return r.options.Targets[slices.Index(r.Outputs(), out.producer)], nil
	}
	return r.pool.Target(out.producer)
}

// Burst builds every output once into u, from one message of input 1 or from
// one logical message. It is safe for concurrent use, each call with a unit of
// its own. fault.IsData tells a bad message from an outage.
//
// A burst that fails leaves no output in u. A GET rule may have enlisted its
// reader, though, so roll u back before trying again.
func (r *Runner) Burst(ctx context.Context, u *work.Unit, messages []header.Message) error {
	return r.BurstFetched(ctx, u, messages, time.Time{})
}

// BurstFetched is Burst for messages that had been fetched by the given time.
// Knowing it lets their misses in a followed table share one check.
func (r *Runner) BurstFetched(ctx context.Context, u *work.Unit, messages []header.Message, fetched time.Time) error {
	b := r.takeBurst()
	err := b.run(ctx, u, event{fetched: fetched, messages: messages})
	r.bursts.Put(b)
	return err
}

func (r *Runner) takeBurst() *burst {
	b, _ := r.bursts.Get().(*burst)
	if b == nil {
		b = r.newBurst()
	}
	b.state.Reset()
	return b
}

// Close ends the map's programs, closes its rolled files and leaves the groups
// that it joined. No Burst may be in progress.
func (r *Runner) Close() error {
	r.stopRefreshing()
	r.refreshing.Wait()
	if r.child != nil {
		r.child.Close()
	}
	var errs []error
	for _, noted := range r.noted {
		errs = append(errs, noted.Close())
	}
	for _, reader := range r.tableReaders() {
		errs = append(errs, reader.Close())
	}
	return errors.Join(append(errs, r.cursors.readers.Close())...)
}

// forDryRun returns settings that neither join nor commit, if this is a dry run.
func (r *Runner) forDryRun(settings *commands.Consumer) *commands.Consumer {
	if r.dryRun {
		settings = new(*settings)
		settings.Commit = commands.CommitNever
	}
	return settings
}

// warnOnce keeps a warning that each burst would give from flooding the log.
func (r *Runner) warnOnce(texts ...string) {
	for _, text := range texts {
		if _, given := r.warned.LoadOrStore(text, struct{}{}); !given {
			r.options.Log.Warn(text)
		}
	}
}

func (r *Runner) warnText(text string) { r.warnOnce(text) }

// noData is the warning that a card had nothing, or under AF the failure.
func (r *Runner) noData(c *card, kind fault.Kind) error {
	if c.failOnWarning {
		return fault.New(kind, "there was no message, and AF makes that a failure")
	}
	if c.side == "input" {
		r.warnOnce(c.String() + " had no message")
	}
	return nil
}

// about names the card that err concerns. Nil stays nil.
func about(c fmt.Stringer, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", c, err)
}
