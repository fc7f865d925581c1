package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/message"
)

const (
	rolledRecords = 500
	rolledStart   = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<orders>\n"
	rolledEnd     = "</orders>\n"
)

// rollMapFile writes XML, whose end tag shows a file to be complete, and appends the same messages to one file.
const rollMapFile = `inputs:
  - name: order
    kafka: %s
    format: text
outputs:
  - file: outbox/orders.xml
    format: xml
    root: orders
    roll: {every: 2s, records: %d}
    rule: '{order: order.value}'
  - file: outbox/all.log
    format: text
    rule: order.value
`

func (r *run) rollCommand(s seat) (*exec.Cmd, error) {
	return r.launch(s, fmt.Sprintf(rollMapFile, s.reader(), rolledRecords), launcherFile)
}

// collector is a partner that takes each rolled file away as soon as it appears.
type collector struct {
	files map[string]string // by name; read it after stop
	stop  func()            // after a last look
}

func (r *run) startCollector(w *workload) *collector {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	c := &collector{files: map[string]string{}, stop: sync.OnceFunc(func() {
		close(stopping)
		<-stopped
	})}
	go func() {
		defer close(stopped)
		for last := false; !last; {
			select {
			case <-stopping:
				last = true
			case <-time.After(20 * time.Millisecond):
			}
			for _, path := range r.files(w.gives...) {
				text, err := os.ReadFile(path)
				if _, again := c.files[path]; again {
					err = fmt.Errorf("%s has appeared twice", path)
				}
				if err = errors.Join(err, os.Remove(path)); err != nil {
					w.note(check.Incomplete, err)
				}
				c.files[path] = string(text)
			}
		}
	}()
	return c
}

// collected stops the collector, and returns the texts that it has, by path. No file may be left hidden.
func (r *run) collected(w *workload) map[string]string {
	w.collector.stop()
	for _, path := range r.hidden(w) {
		w.findings.Add(check.Incomplete, 1, "%s is still hidden", path)
	}
	return w.collector.files
}

// hidden returns the rolled files that are not closed yet.
func (r *run) hidden(w *workload) []string {
	return r.files(filepath.Join(filepath.Dir(w.gives[0]), ".*.part"))
}

func (r *run) files(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(filepath.Join(r.dir, pattern)) // the patterns are valid
		paths = append(paths, found...)
	}
	return paths
}

// verifyRoll checks that each input is once in the rolled files, and once in the appended one.
func (r *run) verifyRoll(w *workload, _ map[string][]check.Record) error {
	var rolled, appended []check.Record
	for _, name := range slices.Sorted(maps.Keys(r.collected(w))) {
		body, started := strings.CutPrefix(w.collector.files[name], rolledStart)
		body, ended := strings.CutSuffix(body, rolledEnd)
		if count := strings.Count(body, "\n"); !started || !ended || count == 0 || count > rolledRecords {
			w.findings.Add(check.Incomplete, 1, "%s, with %d lines", name, count)
		}
		rolled = appendLines(rolled, body, "<order>", "</order>\n")
	}
	for _, path := range r.files("outbox/all.log") {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		appended = appendLines(appended, string(text), "", "\n")
	}
	w.findings.ExactlyOnce(r.input, check.Outlet{Name: "the rolled files", Records: rolled})
	w.findings.ExactlyOnce(r.input, check.Outlet{Name: "the appended file", Records: appended})
	w.tally.remark = fmt.Sprintf("%d in %d rolled files, and %d in the appended file", len(rolled), len(w.collector.files), len(appended))
	return nil
}

// appendLines adds the message on each line. Its offset is its place among all the lines.
func appendLines(records []check.Record, text, before, after string) []check.Record {
	for line := range strings.Lines(text) {
		value := strings.TrimSuffix(strings.TrimPrefix(line, before), after)
		records = append(records, check.Record{ID: message.Identify([]byte(value)), Offset: int64(len(records))})
	}
	return records
}
