package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/adapter"
)

const (
	catchUpPartitions = 4
	freshInterval     = 10 * time.Millisecond
)

// outage is one run of launchers that come back to a backlog while a producer goes on.
type outage struct {
	name      string
	catchUp   bool
	launchers int
	kill      bool // the leader, as soon as it has switched
	backlog   int  // as many as take about a minute to drain

	commands, set string

	mu        sync.Mutex
	processed map[int]time.Time // by message number; the backlog's are negative
	drained   int
	from      time.Time // freshness counts for messages written since
}

// catchUps measures how long fresh messages wait behind a backlog. The runs mostly sleep, so they share the machine.
func (r *rig) catchUps() {
	if !r.only.MatchString("Catch-up") {
		return
	}
	outages := []*outage{
		{name: "without -CU", launchers: 1, backlog: 17_500},
		{name: "with -CU", catchUp: true, launchers: 1, backlog: 17_500},
		{name: "with -CU and two launchers", catchUp: true, launchers: 2, backlog: 41_000},
		{name: "with -CU, the leader of two killed at the switch", catchUp: true, launchers: 2, kill: true, backlog: 19_000},
	}
	notes, errs := make([]string, len(outages)), make([]error, len(outages))
	for _, o := range outages {
		r.prepareOutage(o)
	}
	var runs sync.WaitGroup
	for i, o := range outages {
		runs.Go(func() { notes[i], errs[i] = r.runOutage(o) })
	}
	runs.Wait()
	check(errors.Join(errs...))
	r.notes = append(r.notes, notes...)
}

func (r *rig) prepareOutage(o *outage) {
	old := r.fill(catchUpPartitions, o.backlog, "none", func(i int) *kgo.Record {
		return &kgo.Record{Value: strconv.AppendInt(nil, int64(-1-i), 10), Timestamp: time.Now().Add(-time.Hour)}
	})
	o.commands, o.set, o.processed = fmt.Sprintf("-SRV %s -TP %s", r.node.Addr(), old), r.name(), map[int]time.Time{}
	if o.catchUp {
		must(r.admin.CreateTopic(r.ctx, catchUpPartitions, 1, nil, old+"-b"))
		o.commands += fmt.Sprintf(" %s-b -CU %s", old, o.set)
	}
}

func (r *rig) runOutage(o *outage) (string, error) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithTimeout(r.ctx, 4*time.Minute)
	defer cancel()
	started := time.Now()
	var leader *exec.Cmd
	for range o.launchers {
		cmd := exec.CommandContext(ctx, r.path("slowwatch"), o.commands+" -AOR earliest -GID "+o.set)
		out, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return "", err
		}
		helpers.Go(func() {
			o.listen(bufio.NewScanner(out))
			_ = cmd.Wait() // it ends by being killed
		})
		if leader == nil { // the first to join leads
			leader = cmd
			time.Sleep(time.Second)
		}
	}
	if o.catchUp {
		helpers.Go(func() { r.awaitSwitch(ctx, o, leader) })
	} else {
		o.update(func() { o.from = started })
	}
	written, err := o.produce(ctx)
	drainTime := time.Since(started)
	for left := 1; left > 0 && err == nil; err = ctx.Err() {
		time.Sleep(100 * time.Millisecond)
		o.update(func() { left = o.backlog + len(written) - len(o.processed) })
	}
	if err != nil {
		return "", fmt.Errorf("catch-up %s: not every message was processed: %w", o.name, err)
	}
	return o.summary(written, drainTime)
}

func (o *outage) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
}

func (o *outage) listen(lines *bufio.Scanner) {
	for shared := false; lines.Scan(); {
		var kind string
		var number int
		var nanos int64
		if _, err := fmt.Sscan(lines.Text(), &kind, &number, &nanos); err != nil {
			continue // the last line of a killed launcher
		}
		o.update(func() {
			_, repeated := o.processed[number]
			switch {
			case kind == "partitions":
				if shared = shared || number == catchUpPartitions; shared && number == 2*catchUpPartitions {
					o.from = time.Unix(0, nanos) // the takeover has ended
				}
			case !repeated:
				o.processed[number] = time.Unix(0, nanos)
				if number < 0 {
					o.drained++
				}
			}
		})
	}
}

func (r *rig) awaitSwitch(ctx context.Context, o *outage, leader *exec.Cmd) {
	client := r.newClient(kgo.ConsumeTopics(o.set+".catchup"), kgo.MetadataMinAge(100*time.Millisecond))
	defer client.Close()
	var records []*kgo.Record
	for len(records) == 0 {
		records = client.PollFetches(ctx).Records()
		if ctx.Err() != nil {
			return
		}
	}
	if o.kill {
		_ = leader.Process.Kill()
	} else { // the producer needs a moment to hear of it
		o.update(func() { o.from = records[0].Timestamp.Add(250 * time.Millisecond) })
	}
}

// produce writes fresh messages until the backlog is gone, and returns when each was written.
func (o *outage) produce(ctx context.Context) (written []time.Time, err error) {
	session := adapter.New()
	defer session.Close()
	ticker := time.NewTicker(freshInterval)
	defer ticker.Stop()
	for done := false; !done && err == nil; <-ticker.C {
		written = append(written, time.Now())
		if err = session.Put(o.commands, strconv.AppendInt(nil, int64(len(written)-1), 10)); err == nil {
			err = session.Commit(ctx)
		}
		o.update(func() { done = o.drained == o.backlog })
	}
	return written, err
}

func (o *outage) summary(written []time.Time, drainTime time.Duration) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var waits []time.Duration
	for number, at := range written {
		if !o.from.IsZero() && at.After(o.from) {
			waits = append(waits, o.processed[number].Sub(at))
		}
	}
	if len(waits) == 0 {
		return "", fmt.Errorf("catch-up %s: there was no switch or no takeover", o.name)
	}
	slices.Sort(waits)
	return fmt.Sprintf("Catch-up %s: the backlog took %.0f s; %d fresh messages waited %s at the median and %s at most.",
		o.name, drainTime.Seconds(), len(waits), duration(waits[len(waits)/2]), duration(waits[len(waits)-1])), nil
}
