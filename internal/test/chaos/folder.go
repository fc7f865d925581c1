package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/message"
)

// fileMessages is how many messages each of the partner's files has. About one file in ten then has a bad one.
const fileMessages = 50

const (
	// One upload in slowEvery stalls in the middle of a line, for much longer than settle.
	slowEvery = 7
	stallTime = time.Second
	// partnerFolder is the partner's folder, in the inbox and in those for done and failed files.
	partnerFolder = "acme"
)

// folderCards are the inputs that a launcher has in turn, one for each life. All take the partner's
// files, and put them in the same places. Two launchers have the same one at times, and then one stands by.
var folderCards = []struct{ pattern, below string }{
	{"inbox/acme/*.jsonl", partnerFolder},
	{"inbox/*/*.jsonl", ""},
	{"inbox/acme/[0-9]*.jsonl", partnerFolder},
}

const folderMapFile = `inputs:
  - name: row
    file: "%s"
    format: json
    done: archive/%s
    failed: rejected/%[2]s
    settle: 100ms
outputs:
  - kafka: %[3]s
    format: json
    key: row.value.key
    rule: |
      row.value.order.bad ? FAIL("bad on purpose") : row.value.order
  - file: folder.jsonl
    format: json
    rule: row.value.order
`

const folderLauncherFile = `watches:
  - name: chaos
    map: %s
    workers: 8
    order: none
    retry: {attempts: 2, backoff: 5ms}
`

// uploads describes a partner's files. Its inbox and archive are in folder, and its files in their subfolder below, if it has one.
type uploads struct {
	folder, below, extension string
	text                     func(number int64) []byte
}

// partner delivers numbered files to the folder that the launchers share.
type partner struct {
	uploads
	dir       string
	files     atomic.Int64
	stop      context.CancelFunc
	delivered chan error
}

func (r *run) folderCommand(s seat) (*exec.Cmd, error) {
	// The -TID changes with every second life, so a new pattern comes both with a new one and with the old.
	output := s.transactor(fmt.Sprint(s.name, "-", s.life/2%2))
	if r.sabotage == noTransaction {
		output = s.writer() + " -EI false"
	}
	card := folderCards[s.life%len(folderCards)]
	return r.launch(s, fmt.Sprintf(folderMapFile, card.pattern, card.below, output), folderLauncherFile)
}

func (r *run) startPartner(ctx context.Context, u uploads) (*partner, error) {
	p := &partner{uploads: u, dir: filepath.Join(r.dir, u.folder), delivered: make(chan error, 1)}
	if err := os.MkdirAll(filepath.Join(p.dir, "inbox", p.below), 0o700); err != nil {
		return nil, err
	}
	ctx, p.stop = context.WithCancel(ctx)
	go func() { p.delivered <- p.deliver(ctx, r.pace) }()
	return p, nil
}

func (p *partner) deliver(ctx context.Context, pace message.Pace) error {
	var slow errgroup.Group
	for {
		due := pace.Next(ctx, p.files.Load()*fileMessages)
		if due == 0 {
			return slow.Wait()
		}
		for range (due + fileMessages - 1) / fileMessages {
			number := p.files.Add(1) - 1
			path := filepath.Join(p.dir, "inbox", p.below, p.fileName(number))
			if number%slowEvery == 0 && runtime.GOOS == "linux" { // no other system tells of a writer
				slow.Go(func() error { return uploadSlowly(path, p.text(number)) })
			} else if err := errors.Join(os.WriteFile(path+".part", p.text(number), 0o600), os.Rename(path+".part", path)); err != nil {
				return errors.Join(err, slow.Wait())
			}
		}
	}
}

// uploadSlowly writes under the final name, as many SFTP clients do.
func uploadSlowly(path string, text []byte) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	cut := len(text)/2 + 5
	_, first := file.Write(text[:cut])
	time.Sleep(stallTime)
	_, second := file.Write(text[cut:])
	return errors.Join(first, second, file.Close())
}

func (u uploads) fileName(number int64) string { return fmt.Sprintf("%07d%s", number, u.extension) }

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
func (p *partner) archived() int64 { return p.movedTo("archive") * fileMessages }

// movedTo counts the partner's files in a folder. The rejected part of an interchange has a longer name, and does not count.
func (p *partner) movedTo(folder string) int64 {
	return p.count(filepath.Join(folder, p.below, "???????"+p.extension))
}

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
			if left := p.files.Load() - p.movedTo("archive") - p.movedTo("rejected"); left > 0 {
				return fmt.Errorf("%d files are neither archived nor rejected", left)
			}
			return nil
		})
	}
	if err == nil && w.await != nil {
		err = w.await(ctx, r, w)
	}
	if err != nil {
		w.note(check.Stuck, err)
	}
	r.dismiss(ctx, w)
	return nil
}

// verifyFolder checks that each file is whole in the one right place, and the good files' messages once in the topic and once in the appended file.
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
		path := filepath.Join(place, partnerFolder, p.fileName(number))
		if text, err := os.ReadFile(filepath.Join(r.dir, path)); err != nil || !bytes.Equal(text, fileText(number)) {
			w.findings.Add(check.Misfiled, 1, "%s is missing or changed", path)
		}
		for i, id := range ids {
			// Each file counts as a partition, since order holds only within one.
			record := check.Record{ID: id, Partition: int32(number), Offset: int64(i)}
			all = append(all, record)
			if place == "archive" {
				good = append(good, record)
			}
		}
	}
	for pattern, want := range map[string]int64{
		"archive/*/*.jsonl": p.files.Load() - rejected, "rejected/*/*.jsonl": rejected, "rejected/*/*.error": rejected,
		"inbox/*/*.jsonl": 0, "inbox/.*/claims*/*/*/*": 0, "inbox/*/.*/claims*/*/*": 0,
	} {
		if got := p.count(pattern); got != want {
			w.findings.Add(check.Misfiled, 1, "%s matches %d files, not %d", pattern, got, want)
		}
	}
	w.findings.ExactlyOnce(check.NewSharedTopic(good, all), check.Outlet{Name: w.name, Records: topics[w.name]})
	appended, err := os.ReadFile(filepath.Join(r.dir, "folder.jsonl"))
	if err != nil {
		return err
	}
	w.findings.ExactlyOnce(check.NewSharedTopic(good, all), check.Outlet{Name: "the appended file", Records: appendLines(nil, string(appended), "", "\n")})
	w.tally.messages = int64(len(good))
	w.tally.remark = fmt.Sprintf("from %d files; %d more were rejected", p.files.Load()-rejected, rejected)
	return nil
}
