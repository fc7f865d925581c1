package launcher

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"kafka-adapter/adapter"
	"kafka-adapter/commands"
	"kafka-adapter/internal/card/folder"
	"kafka-adapter/internal/card/kafka/catchup"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/mapping"
)

// transactionTimeout is how long a dead member's open transaction can hold up readers.
const transactionTimeout = 10 * time.Second

// readAhead is what the fetcher may hold. The engine has a queue of its own,
// so this need only keep a fetch on its way.
const readAhead = 8 << 20

// parts is everything that a running watch holds open. Each watch has its own
// connections, so that one's outage or transaction never holds up another.
type parts struct {
	pool    *write.Pool
	file    *adapter.FileStore
	feed    *feed.Feed // unless the input is a folder
	folder  *folder.Folder
	set     *catchup.Set // under -CU
	runner  burster
	targets []*write.Target
	config  engine.Config
	input   *commands.Consumer
}

// open fills p. Close p even if it fails.
func (r *runner) open(p *parts) error {
	w := r.watch
	p.pool, p.input = write.NewPool(r.log), w.Map.input
	p.config = engine.Config{
		Sync: w.Map.input.Sync, Dispenses: w.Map.input.ErrorTopic != "", Pace: &r.pace, Tally: r.tally,
		Workers: w.Workers, Computes: w.Map.computes, Order: engineOrders[w.Order],
		Attempts: w.Retry.Attempts, Backoff: w.Retry.Backoff, CommitInterval: w.CommitInterval,
	}
	if w.Map.input.Layout.Logical {
		p.config.Batching = new(get.Batching(w.Map.input))
	}
	if err := r.openInput(p); err != nil {
		return err
	}
	if err := p.openTargets(w, r.fitters); err != nil {
		return err
	}
	return r.persist(func() error {
		env := environment{pool: p.pool, targets: p.targets, log: r.log, stdout: r.options.Stdout, stderr: r.options.Stderr}
		opened, err := w.Map.open(r.wanted, env)
		if err != nil {
			return err
		}
		p.runner, p.config.Map = opened, opened
		if cards, ok := opened.(*mapping.Runner); ok {
			p.config.Map, p.config.Pipeline = engine.TimedMap(cards.BurstFetched), cards.Pipeline()
		}
		if p.feed != nil {
			p.feed.SetResumers(opened.Resumers())
		}
		return nil
	})
}

func (r *runner) openInput(p *parts) error {
	w := r.watch
	if w.Map.folder != nil {
		return r.lockFolder(p)
	}
	if err := p.openFeed(w); err != nil {
		return err
	}
	if !p.feed.Grouped() && w.usesGroup() {
		r.log.Warn("named partitions are not shared with other launchers; give -TP topics alone to join the group")
	}
	if p.file != nil {
		r.warnOfStrays(p.file)
	}
	return nil
}

// warnOfStrays catches another watch's offset file, or a name mistyped in it,
// either of which would quietly start this watch where -AOR says.
func (r *runner) warnOfStrays(file *adapter.FileStore) {
	stored, _ := file.Load(r.wanted, nil) // it fails only when closed
	for _, topic := range logpos.TopicNames(logpos.Sorted(stored)) {
		if !match.Reads(r.watch.Map.input, topic) {
			r.log.Warn("the offset file has a topic that this watch does not read", "file", r.watch.OffsetFile, "topic", topic)
		}
	}
}

func (p *parts) openFeed(w Watch) (err error) {
	options := feed.Options{Watch: true, Name: w.Name, Store: w.Offsets, ReadAhead: readAhead}
	if w.OffsetFile != "" {
		if p.file, err = adapter.OpenFileStore(w.OffsetFile); err != nil {
			return err
		}
		options.Store = p.file
	}
	_, options.StoreLasts = options.Store.(*adapter.FileStore)
	if input := w.Map.input; input.CatchUp != "" {
		if p.set, err = p.pool.CatchUpSet(input.Connection, input.CatchUp, input.Topics); err != nil {
			return err
		}
	}
	p.feed, err = feed.New(p.pool, w.Map.input, options)
	return err
}

func (p *parts) openTargets(w Watch, fitters []write.TimeoutFitter) (err error) {
	input := w.Map.input
	instance := cmp.Or(input.InstanceID, strings.ToLower(rand.Text()[:12]))
	p.pool.DeclareInput(input)
	for i, output := range w.Map.outputs {
		p.pool.DeclareOutput(output.Connection, output.Topics...)
		if given := output.Delivery; given.TransactionalID != "" {
			p.config.Pace.Timeout = cmp.Or(given.TransactionTimeout, transactionTimeout)
			if p.feed != nil && p.feed.Grouped() {
				// The group's generation fences a stale member, so each can have an id of its own.
				output.Delivery.TransactionalID = given.TransactionalID + "-" + w.Name + "-" + instance
			}
		}
		target, err := p.pool.Target(&output)
		if err != nil {
			return err
		}
		target.PreferTimeout(transactionTimeout, &fitters[i])
		p.targets = append(p.targets, target)
		p.config.Declared = append(p.config.Declared, target.Route())
	}
	if input.ErrorTopic != "" {
		p.config.Errors, err = p.pool.ErrorTopic(input, w.Name)
	}
	return err
}

func (p *parts) connect(ctx context.Context) error {
	for _, target := range p.targets {
		if err := target.Connect(ctx); err != nil {
			return err
		}
	}
	if p.set != nil {
		return fault.Default(fault.SourceDown, p.set.Follow(ctx))
	}
	return nil
}

func (p *parts) close() error {
	var errs []error
	if p.feed != nil {
		errs = append(errs, p.feed.Close())
	}
	if p.runner != nil {
		errs = append(errs, p.runner.Close())
	}
	if p.file != nil {
		errs = append(errs, p.file.Close())
	}
	errs = append(errs, p.pool.Close())
	if p.folder != nil {
		errs = append(errs, p.folder.Unlock())
	}
	return errors.Join(errs...)
}
