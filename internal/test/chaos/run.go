package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/faults"
	"kafka-adapter/internal/test/chaos/judge"
	"kafka-adapter/internal/test/chaos/member"
	"kafka-adapter/internal/test/chaos/message"
	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest/apache"
)

var errFindings = errors.New("a promise was broken")

// run is one chaos run.
type run struct {
	options
	out   io.Writer
	dir   string
	began time.Time

	cluster   *apache.Cluster
	server    *dbtest.Server // nil unless a workload has a database
	database  *dbtest.Database
	sales     *dbtest.Database  // the database of the workload flow
	registry  *devbroker.Broker // only its schema registry is used, by the same workload
	judge     *judge.Judge
	workloads []*workload
	pace      message.Pace
	feeder    *judge.Feeder // nil if no workload reads
	schedule  faults.Schedule
	input     *check.SharedTopic
}

// execute returns errFindings if the run worked and the product did not.
func execute(ctx context.Context, o options, out io.Writer) (err error) {
	if !member.Supported {
		return errors.New("a chaos run pauses processes, which needs Linux or macOS")
	}
	r := &run{options: o, out: out, began: time.Now()}
	if r.dir, err = os.MkdirTemp("", "kafka-chaos-"); err != nil {
		return err
	}
	defer func() { r.close(r.keep || err != nil && ctx.Err() == nil) }()
	faultLog, err := os.Create(filepath.Join(r.dir, "faults.log"))
	if err != nil {
		return err
	}
	defer faultLog.Close()
	r.schedule.Seed, r.schedule.Log = o.seed, faultLog

	r.say("seed %d; starting three brokers", o.seed)
	for _, step := range []func(context.Context) error{r.build, r.startCluster, r.load, r.drain, r.verify} {
		err := step(ctx)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			r.reportFindings()
			return err
		}
	}
	return r.report()
}

func (r *run) say(format string, args ...any) {
	fmt.Fprintf(r.out, "%4.0fs  %s\n", time.Since(r.began).Seconds(), fmt.Sprintf(format, args...))
}

func (r *run) build(ctx context.Context) (err error) {
	if r.binary != "" {
		r.binary, err = filepath.Abs(r.binary)
		return err
	}
	r.binary = filepath.Join(r.dir, "kafka-adapter")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", r.binary, "kafka-adapter/cmd/kafka-adapter").CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build the program: %w\n%s", err, output)
	}
	return nil
}

func (r *run) startCluster(ctx context.Context) (err error) {
	r.cluster, err = apache.StartCluster(apache.Config{Properties: brokerProperties()})
	if err != nil {
		return err
	}
	if r.judge, err = judge.New(r.cluster.Addr()); err != nil {
		return err
	}
	topics := []string{inputTopic}
	for _, k := range kinds {
		if !slices.Contains(r.options.workloads, k.name) {
			continue
		}
		if err := r.hire(k); err != nil {
			return err
		}
		topics = append(topics, k.outputs...)
	}
	return r.await(ctx, func(ctx context.Context) error {
		err := r.judge.Create(ctx, topics...)
		for i := 0; i < len(topics) && err == nil; i++ {
			_, err = r.judge.Settled(ctx, topics[i])
		}
		return err
	})
}

// await tries until there is no error, and returns the last one when patience runs out.
func (r *run) await(ctx context.Context, try func(context.Context) error) error {
	const attemptTime, pause = 10 * time.Second, 250 * time.Millisecond
	for deadline := time.Now().Add(r.patience); ; time.Sleep(pause) {
		attempt, cancel := context.WithTimeout(ctx, attemptTime)
		err := try(attempt)
		cancel()
		if err == nil || ctx.Err() != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %v, %w", r.patience, err)
		}
	}
}

// saveBrokerLog is for whoever looks into a finding, so a failure only warns.
func (r *run) saveBrokerLog(id int) {
	path := filepath.Join(r.dir, fmt.Sprintf("broker-%d.until-%s.log", id, time.Now().Format("150405")))
	if err := os.WriteFile(path, []byte(r.cluster.Brokers[id].Log()), 0o600); err != nil {
		r.say("%v", err)
	}
}

// close ends every process and deletes the brokers' data.
func (r *run) close(keepLogs bool) {
	for _, w := range r.workloads {
		for _, m := range w.crew {
			m.Close()
		}
		if w.collector != nil {
			w.collector.stop()
		}
	}
	if r.server != nil {
		r.server.Close()
	}
	if r.registry != nil {
		r.registry.Close()
	}
	if r.judge != nil {
		r.judge.Close()
	}
	if r.cluster != nil {
		for id := range r.cluster.Brokers {
			r.saveBrokerLog(id)
		}
		r.cluster.Close()
	}
	if keepLogs {
		r.say("the logs are in %s", r.dir)
	} else if err := os.RemoveAll(r.dir); err != nil {
		r.say("%v", err)
	}
}
