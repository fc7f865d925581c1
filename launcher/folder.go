package launcher

import (
	"context"
	"errors"
	"io"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/folder"
	"kafka-adapter/internal/card/folder/writers"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// standbyInterval is how often a launcher that stands by tries a folder's lock.
const standbyInterval = 500 * time.Millisecond

// FolderStatus is the progress of a watch on a folder.
type FolderStatus struct {
	Pattern string `json:"pattern"`
	// Standby is true while another process takes the files. Nothing counts as waiting then.
	Standby bool `json:"standby"`
	// Done and Failed count the files that have left the folder. They only grow, through reloads too.
	Done   uint64 `json:"done"`
	Failed uint64 `json:"failed"`
	// Empty counts those of Done that had no record, such as a file that is only a header.
	Empty uint64 `json:"empty"`
	// Waiting counts the files that are settling, queued or being mapped.
	Waiting int `json:"waiting"`
	// WaitingSeconds is how long the oldest of them has been there.
	WaitingSeconds float64 `json:"waiting_seconds"`
	// PassedOver counts the files that are not taken though someone may expect it, such as A.CSV under *.csv.
	PassedOver int `json:"passed_over"`
	// PassedOverReasons names up to ten of them, each with its reason, with semicolons between.
	PassedOverReasons string `json:"passed_over_reasons"`
}

// folderState is what a runner knows of its folder. The runner's lock guards it.
type folderState struct {
	tally   *folder.Tally
	tracker *writers.Tracker
	source  *folder.Source // nil while there is no engine
	standby time.Time      // since when, or zero
}

func (w Watch) checkFolder() error {
	switch {
	case !w.Map.folder.Moves():
		return fault.Refuse("input 1 has no done, so the watch would take each file again and again", "add done: archive/, or done: delete")
	case w.Offsets != nil || w.OffsetFile != "":
		return fault.Refuse("a folder has no offsets to keep", "leave offsets out")
	case w.Order == ByKey:
		return fault.Refuse("files have no key to be ordered by", "use order partition for one file at a time, or none")
	}
	return nil
}

// checkFolderPair refuses two watches of which only one could ever work.
func checkFolderPair(a, b Watch, both string) error {
	if a.Map.folder == nil || b.Map.folder == nil {
		return nil
	}
	if a.Map.folder.Pattern == b.Map.folder.Pattern {
		return fault.Refuse(both+" take the same files", "give each a pattern of its own, or keep one watch with all the outputs")
	}
	for _, one := range a.Map.outputs {
		for _, other := range b.Map.outputs {
			if id := one.Delivery.TransactionalID; id != "" && id == other.Delivery.TransactionalID && one.Connection.Servers == other.Connection.Servers {
				return fault.Refuse(both+" take files under one -TID "+id+", so each would fence the other", "give each its own")
			}
		}
	}
	return nil
}

// lockFolder stands by until no other process takes the files.
func (r *runner) lockFolder(p *parts) error {
	p.folder = folder.New(*r.watch.Map.folder, r.files.tally, r.files.tracker, r.log)
	defer r.update(func() { r.files.standby = time.Time{} })
	return r.persist(func() error {
		for {
			err := p.folder.Lock()
			if !errors.Is(err, folder.ErrBusy) {
				r.update(func() { r.files.standby = time.Time{} })
				return err
			}
			r.update(func() {
				if r.outage = nil; r.files.standby.IsZero() {
					r.files.standby = time.Now()
				}
			})
			if !wait.Sleep(r.wanted, standbyInterval) {
				return err
			}
		}
	})
}

// takeFiles runs one engine on the folder, to its end.
func (r *runner) takeFiles(p *parts) error {
	opened := p.runner.(*mapping.Runner) // only a map file can name a folder
	register, err := opened.Register()
	if err != nil {
		return err
	}
	var source *folder.Source
	err = r.persist(func() (err error) {
		// Connecting ends a transaction that was left open, so it comes before reading the register.
		if err = p.connect(r.wanted); err == nil {
			err = p.folder.TakeOver(r.wanted, opened.Resumers())
		}
		if err == nil {
			source, err = p.folder.Source(r.wanted, register)
		}
		return err
	})
	if err != nil {
		return err
	}
	config := p.config
	config.Map, config.Errors = fileMap{source, opened}, source
	en := engine.New(r.alive, config, source)
	r.log.Info("taking files", "pattern", p.folder.Pattern.String())
	r.attach(p, en, func() { r.files.source = source })
	err = en.Run(r.wanted.Done())
	r.update(func() { r.engine, r.files.source, r.outage = nil, nil, en.Outage() })
	return r.closeEngine(en, source.Close, err)
}

// fileMap runs a map on the file that an event stands for.
type fileMap struct {
	source *folder.Source
	runner *mapping.Runner
}

func (m fileMap) Burst(ctx context.Context, u *work.Unit, messages []header.Message) error {
	return m.source.Process(u, &messages[0], func(path string, content io.Reader) (int64, error) {
		return m.runner.BurstFile(ctx, u, path, content)
	})
}

// describeFolder puts a folder's figures in place of those about partitions and the error topic. It needs r.mu.
func (r *runner) describeFolder(status *WatchStatus) {
	files := &FolderStatus{
		Pattern: r.watch.Map.folder.Pattern.String(), Standby: !r.files.standby.IsZero(),
		Done: r.files.tally.Done.Load(), Failed: r.files.tally.Failed.Load(), Empty: r.files.tally.Empty.Load(),
	}
	if r.files.source != nil {
		waiting, longest := r.files.source.Waiting()
		files.Waiting, files.WaitingSeconds = waiting, longest.Seconds()
		files.PassedOver, files.PassedOverReasons = r.files.source.PassedOver()
	}
	status.Folder, status.Partitions, status.Counters.ErrorTopicWrites = files, []PartitionStatus{}, 0
	for i := range status.Failures {
		if failure := &status.Failures[i]; failure.Outcome == engine.SetAside {
			failure.Outcome = "rejected"
		}
	}
}
