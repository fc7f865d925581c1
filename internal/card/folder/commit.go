package folder

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// Done implements work.Source.
func (s *Source) Done(offsets work.Offsets) work.Input { return &done{source: s, offsets: offsets} }

// Through returns the input that commits the files before an offset.
func (s *Source) Through(offset int64) work.Input {
	return s.Done(work.Offsets{s.partition: {Offset: offset}})
}

type done struct {
	source  *Source
	offsets work.Offsets
}

func (d *done) Progress() (work.Committer, work.Offsets) { return committer{d.source}, d.offsets }
func (*done) Settle(bool)                                {}

// committer stores progress by moving files.
type committer struct{ *Source }

// files returns those that the commit finishes.
func (c committer) files(p *work.Progress) []*file {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.queue[:p.Offsets[c.partition].Offset-c.committed])
}

// Check makes the claims durable, or a power cut could bring a file back whose messages had committed.
func (c committer) Check(p *work.Progress) error {
	renamed := c.unsynced
	for _, file := range c.files(p) {
		if file.skipped {
			continue
		}
		if !file.sent { // or an earlier attempt failed only to move it
			err := c.claim(file)
			if errors.Is(err, errChanged) {
				return c.inDoubt(file, err)
			}
			if err != nil {
				return err
			}
		}
		if file.rejection == nil {
			if err := file.rejects.store(); err != nil {
				return c.failure(err)
			}
		}
		if file.claimed && file.rejection == nil {
			renamed.add(c.home(file))
			if file.marker != "" {
				renamed.add(c.markerPath(file))
			}
			for path := c.claimPath(file); path != c.claims; path = filepath.Dir(path) {
				renamed.add(path)
			}
		}
	}
	c.describe(p)
	return c.failure(renamed.run())
}

// describe tells the Resumers which files they must note.
func (c committer) describe(p *work.Progress) {
	sending := c.sending(p)
	if len(c.resumers) == 0 || len(sending) == 0 {
		return
	}
	p.Reader = c.reader
	for _, file := range sending {
		p.Files = append(p.Files, lastingID(file.id))
	}
	p.Publishing = func() {
		for _, file := range sending {
			file.recorded = true
			file.noted = true
		}
	}
}

// checkOwnership fails if a successor has taken over a file, since that will be mapped again.
func (c committer) checkOwnership(p *work.Progress) error {
	if len(p.Files) == 0 {
		return nil
	}
	for _, file := range c.sending(p) {
		if c.hasSuccessor(file) {
			return c.inDoubt(file, errors.New("another process has taken it over"))
		}
	}
	return nil
}

// Begin runs while the commit holds the outputs' locks. So a successor either shows
// here, or takes the outputs over after this commit, and finds its rows in their notes.
func (c committer) Begin(_ context.Context, p *work.Progress) error {
	if len(p.Files) == 0 {
		return nil
	}
	for _, file := range c.sending(p) {
		if file.sent { // an earlier attempt failed only to move it
			continue
		}
		if err := c.verify(file); errors.Is(err, errChanged) {
			return c.inDoubt(file, err)
		}
	}
	return nil
}

// sending returns the files whose outputs the commit holds.
func (c committer) sending(p *work.Progress) []*file {
	return slices.DeleteFunc(c.files(p), func(file *file) bool { return file.skipped || !file.claimed || file.rejection != nil })
}

// failing returns the rejected files whose audit records the commit holds.
func (c committer) failing(p *work.Progress) []*file {
	if !c.audited {
		return nil
	}
	return slices.DeleteFunc(c.files(p), func(file *file) bool { return file.skipped || !file.claimed || file.rejection == nil })
}

// Cluster implements write.Rider.
func (c committer) Cluster(p *work.Progress) *cluster.Cluster {
	if !c.register.records() || len(c.sending(p))+len(c.failing(p)) == 0 {
		return nil
	}
	return c.register.cluster
}

// Admit implements write.Rider.
func (committer) Admit(string) error { return nil }

// Ride implements write.Rider. It records the ids of the files.
func (c committer) Ride(ctx context.Context, producer *produce.Producer, p *work.Progress) error {
	sending := c.sending(p)
	sizes := map[string]int64{}
	for _, file := range sending {
		sizes[file.id] = file.info.Size()
	}
	failing := c.failing(p)
	reasons := map[string]string{}
	for _, file := range failing {
		reason := fault.Describe(file.rejection)
		reasons[file.id] = strings.ToValidUTF8(reason[:min(len(reason), reasonsSize/len(failing))], "")
	}
	if err := c.register.add(ctx, producer, c.registerKey(), entry{Files: sizes, Failed: reasons}); err != nil {
		return err
	}
	for _, file := range slices.Concat(sending, failing) {
		file.recorded = true
	}
	return nil
}

// registerKey is the same for all the folder's records, so compaction keeps only the latest. That is enough,
// since a record names every file that is committed and has not been moved.
func (f *Folder) registerKey() string { return absolute(f.Pattern.String()) }

func (c committer) Commit(_ context.Context, p *work.Progress) (stored bool, err error) {
	if err := c.checkOwnership(p); err != nil {
		return false, err
	}
	files := c.files(p)
	for _, file := range files {
		file.recorded = file.rejection == nil || c.audited
		file.sent = true
	}
	defer c.wake.Raise()
	for _, file := range files {
		if file.claimed && !file.skipped {
			to, err := c.finish(file, file.info.Size())
			if err != nil {
				return false, err
			}
			c.unsynced.add(to, filepath.Join(c.claims, file.id))
		}
		if file.noted {
			c.moved[work.FileOrigin(lastingID(file.id))] = work.Position{Offset: work.FileDone}
		}
		c.reportEmpty(file)
		c.mu.Lock()
		delete(c.ids, file.id)
		c.queue[0] = nil
		c.queue = c.queue[1:]
		c.committed++
		c.mu.Unlock()
	}
	if c.Cramped() {
		c.fillReserve()
	}
	// The moves must be durable before the next record replaces this one.
	if err := c.unsynced.run(); err != nil {
		return false, c.failure(err)
	}
	for _, output := range c.resumers {
		output.Stored(maps.Clone(c.moved))
	}
	clear(c.moved)
	return true, nil
}

// reportEmpty tells of a committed file that had no record, which may mean that a partner's export has failed.
func (f *Folder) reportEmpty(file *file) {
	if !file.empty || file.skipped || file.rejection != nil || file.rejects != nil {
		return
	}
	f.tally.Empty.Add(1)
	if file.info.Size() == 0 {
		f.log.Warn(f.home(file) + " is empty")
	} else {
		f.log.Warn(f.home(file) + " has no record")
	}
}

// explain gives a transaction that ran out of time the fix that suits a file.
func explain(err error) error {
	if _, timedOut := errors.AsType[*produce.TimeoutError](err); !timedOut {
		return err
	}
	return fault.Hint(err, "a file must fit in one transaction: split it, or raise transaction.timeout.ms with -AP, up to the broker's transaction.max.timeout.ms")
}
