package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	us = "kafka-adapter"
)

// tool is one contender. Run does the work once, and checks it.
type tool struct {
	name string
	run  func() cost
}

// process is a command under GNU time. Linux starts a child's peak memory at
// its parent's, so the figure must come from a parent smaller than this one.
type process struct {
	cmd     *exec.Cmd
	stderr  bytes.Buffer
	report  string
	started time.Time
	exited  chan struct{} // closed once wall and err are set
	wall    time.Duration
	err     error
}

func (r *rig) launch(stdout *os.File, args ...string) *process {
	p := &process{report: r.path("time"), exited: make(chan struct{})}
	p.cmd = exec.CommandContext(r.ctx, "time", append([]string{"-q", "-f", "%M", "-o", p.report}, args...)...)
	p.cmd.Stderr = &p.stderr
	if stdout != nil {
		p.cmd.Stdout = stdout
	}
	ownGroup(p.cmd)
	p.started = time.Now()
	check(p.cmd.Start())
	go func() {
		defer close(p.exited)
		p.err = p.cmd.Wait()
		p.wall = time.Since(p.started)
	}()
	return p
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// stop ends a service. One that has already failed fails the run.
func (p *process) stop() cost {
	running := p.running()
	if running {
		interrupt(p.cmd)
	}
	return p.wait(running)
}

// wait fails unless the process exits with 0, or was interrupted by us.
func (p *process) wait(interrupted bool) cost {
	<-p.exited
	if p.err != nil && !interrupted {
		check(fmt.Errorf("%.300s: %w\n%s", p.cmd, p.err, p.stderr.Bytes()))
	}
	memory := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(p.report))))))
	return cost{Wall: p.wall, CPU: p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime(), MemoryKiB: memory}
}

// piped starts a command with its output in a pipe.
func (r *rig) piped(args ...string) (*process, *os.File) {
	read, write, err := os.Pipe()
	check(err)
	widen(read)
	p := r.launch(write, args...)
	check(write.Close())
	return p, read
}

// pipeFrom runs a command with its output in a pipe, which drain reads to the end.
func (r *rig) pipeFrom(drain func(*os.File), args ...string) cost {
	p, pipe := r.piped(args...)
	defer pipe.Close()
	drain(pipe)
	return p.wait(false)
}

func (r *rig) outputBuffer(size int) *bytes.Buffer {
	size += 1 << 20
	if len(r.output) < size {
		r.output = bytes.Repeat([]byte{1}, size) // touched now, so that no run pays for the pages
	}
	return bytes.NewBuffer(r.output[:0])
}

// capture is pipeFrom into memory, so that checking the output costs the tool nothing.
func (r *rig) capture(size int, args ...string) (cost, []byte) {
	out := r.outputBuffer(size)
	spent := r.pipeFrom(func(pipe *os.File) { must(out.ReadFrom(pipe)) }, args...)
	return spent, out.Bytes()
}

// captureLines is capture for a service, which never ends by itself. Its wall time ends with the last line.
func (r *rig) captureLines(size, lines int, args ...string) (cost, []byte) {
	out, chunk := r.outputBuffer(size), make([]byte, 1<<20)
	p, pipe := r.piped(args...)
	defer pipe.Close()
	err := pipe.SetReadDeadline(time.Now().Add(5 * time.Minute))
	for lines > 0 && err == nil {
		var n int
		n, err = pipe.Read(chunk)
		lines -= bytes.Count(chunk[:n], []byte("\n"))
		out.Write(chunk[:n])
	}
	wall := time.Since(p.started)
	spent := p.stop()
	if err != nil {
		check(fmt.Errorf("%.300s owes %d lines: %w\n%s", p.cmd, lines, err, p.stderr.Bytes()))
	}
	must(out.ReadFrom(pipe)) // a surplus
	spent.Wall = wall
	return spent, out.Bytes()
}

// measure runs the tools in turn, ours first, and records the medians of each.
func (r *rig) measure(w work, runs int, tools ...tool) {
	tools = slices.DeleteFunc(tools, func(t tool) bool { return t.name != us && !r.peers.MatchString(t.name) })
	costs := make([][]cost, len(tools))
	for range runs {
		for i, t := range tools {
			costs[i] = append(costs[i], t.run())
		}
	}
	res := result{work: w, Runs: runs}
	for i, t := range tools {
		res.Rows = append(res.Rows, row{t.name, medianCost(costs[i])})
	}
	r.record(res)
}
