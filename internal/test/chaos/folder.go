package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/message"
)

// fileMessages is how many messages each of the partner's files has. About one file in ten then has a bad one.
const fileMessages = 50

const folderMapFile = `inputs:
  - name: row
    file: inbox/*.jsonl
    format: json
    done: archive
    failed: rejected
    settle: 100ms
outputs:
  - kafka: %s
    format: json
    key: row.value.key
    rule: |
      row.value.order.bad ? FAIL("bad on purpose") : row.value.order
`

const folderLauncherFile = `watches:
  - name: chaos
    map: %s
    workers: 8
    order: none
    retry: {attempts: 2, backoff: 5ms}
`

// partner delivers numbered files to the folder that the launchers share.
type partner struct {
	dir       string
	files     atomic.Int64
	stop      context.CancelFunc
	delivered chan error
}

func (r *run) folderCommand(s seat) (*exec.Cmd, error) {
	output := s.transactor(s.workload.name)
	if r.sabotage == noTransaction {
		output = s.writer() + " -EI false"
	}
	return r.launch(s, fmt.Sprintf(folderMapFile, output), folderLauncherFile)
}

func (r *run) startPartner(ctx context.Context) (*partner, error) {
	p := &partner{dir: r.dir, delivered: make(chan error, 1)}
	if err := os.Mkdir(filepath.Join(r.dir, "inbox"), 0o700); err != nil {
		return nil, err
	}
	ctx, p.stop = context.WithCancel(ctx)
	go func() { p.delivered <- p.deliver(ctx, r.pace) }()
	return p, nil
}

func (p *partner) deliver(ctx context.Context, pace message.Pace) error {
	for {
		due := pace.Next(ctx, p.files.Load()*fileMessages)
		if due == 0 {
			return nil
		}
		for range (due + fileMessages - 1) / fileMessages {
			number := p.files.Load()
			path := filepath.Join(p.dir, "inbox", fileName(number))
			if err := errors.Join(os.WriteFile(path+".part", fileText(number), 0o600), os.Rename(path+".part", path)); err != nil {
				return err
			}
			p.files.Add(1)
		}
	}
}

func fileName(number int64) string { return fmt.Sprintf("%07d.jsonl", number) }

func fileIDs(number int64) (ids []message.ID) {
	for i := range int64(fileMessages) {
		ids = append(ids, message.First(0)+message.ID(number*fileMessages+i))
	}
	return ids
}

func fileText(number int64) (text []byte) {
	for _, id := range fileIDs(number) {
		text = fmt.Appendf(text, "{\"key\":%q,\"order\":%s}\n", id.Key(), id.Value())
	}
	return text
}

func (p *partner) count(pattern string) int64 {
	paths, _ := filepath.Glob(filepath.Join(p.dir, pattern)) // the patterns are valid
	return int64(len(paths))
}

// archived returns how many messages have gone through.
func (p *partner) archived() int64 { return p.count("archive/*.jsonl") * fileMessages }

func (p *partner) atWork() error {
	if p.archived() == 0 {
		return errors.New("no file is archived")
	}
	return nil
}

// finishFiles waits for the least number of messages, stops the partner, and waits for the folder to be empty.
func (r *run) finishFiles(ctx context.Context, w *workload) error {
	p := w.partner
	err := r.await(ctx, func(context.Context) error {
		if archived := p.archived(); archived < r.messages {
			return fmt.Errorf("only %d messages are archived", archived)
		}
		return nil
	})
	p.stop()
	if err := <-p.delivered; err != nil {
		return err
	}
	if err == nil {
		err = r.await(ctx, func(context.Context) error {
			if left := p.files.Load() - p.count("archive/*.jsonl") - p.count("rejected/*.jsonl"); left > 0 {
				return fmt.Errorf("%d files are neither archived nor rejected", left)
			}
			return nil
		})
	}
	if err != nil {
		w.note(check.Stuck, err)
	}
	r.dismiss(ctx, w)
	return nil
}

// verifyFolder checks that each file is whole in the one right place, and the good files' messages in the topic once.
func (r *run) verifyFolder(w *workload, topics map[string][]check.Record) error {
	p := w.partner
	var good, all []check.Record
	var rejected int64
	for number := range p.files.Load() {
		ids, place := fileIDs(number), "archive"
		if slices.ContainsFunc(ids, message.ID.Bad) {
			place = "rejected"
			rejected++
		}
		path := filepath.Join(place, fileName(number))
		if text, err := os.ReadFile(filepath.Join(r.dir, path)); err != nil || !bytes.Equal(text, fileText(number)) {
			w.findings.Add(check.Misfiled, 1, "%s is missing or changed", path)
		}
		for i, id := range ids {
			// Each file counts as a partition, since order holds only within one.
			record := check.Record{ID: id, Partition: int32(number), Offset: int64(i)}
			if all = append(all, record); place == "archive" {
				good = append(good, record)
			}
		}
	}
	for pattern, want := range map[string]int64{
		"archive/*.jsonl": p.files.Load() - rejected, "rejected/*.jsonl": rejected, "rejected/*.error": rejected,
		"inbox/*.jsonl": 0, "inbox/.*/*/*/*": 0,
	} {
		if got := p.count(pattern); got != want {
			w.findings.Add(check.Misfiled, 1, "%s matches %d files, not %d", pattern, got, want)
		}
	}
	w.findings.ExactlyOnce(check.NewInput(good, all), check.Outlet{Name: w.name, Records: topics[w.name]})
	w.tally.messages = int64(len(good))
	w.tally.remark = fmt.Sprintf("from %d files; %d more were rejected", p.files.Load()-rejected, rejected)
	return nil
}
