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

	"kafka-adapter/internal/test/kafkatest/release"
)

const (
	us       = "kafka-adapter"
	released = "the release"
)

// cost is what one run took.
type cost struct {
	wall, cpu time.Duration
	memoryKiB int
}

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
}

func (r *rig) launch(stdout *os.File, args ...string) *process {
	if r.asRelease && args[0] == r.path("kafka-adapter") {
		args = append([]string{must(release.Binary())}, args[1:]...)
	}
	p := &process{report: r.path("time")}
	p.cmd = exec.CommandContext(r.ctx, "time", append([]string{"-q", "-f", "%M", "-o", p.report}, args...)...)
	p.cmd.Stderr = &p.stderr
	if stdout != nil {
		p.cmd.Stdout = stdout
	}
	ownGroup(p.cmd)
	p.started = time.Now()
	check(p.cmd.Start())
	return p
}

// wait fails unless the process exits with 0, or was interrupted by us.
func (p *process) wait(interrupted bool) cost {
	err := p.cmd.Wait()
	wall := time.Since(p.started)
	if err != nil && !interrupted {
		check(fmt.Errorf("%.300s: %w\n%s", p.cmd, err, p.stderr.Bytes()))
	}
	memory := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(p.report))))))
	return cost{wall: wall, cpu: p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime(), memoryKiB: memory}
}

// pipeFrom runs a command with its output in a pipe, which drain reads to the end.
func (r *rig) pipeFrom(drain func(*os.File), args ...string) cost {
	read, write, err := os.Pipe()
	check(err)
	defer read.Close()
	widen(read)
	p := r.launch(write, args...)
	check(write.Close())
	drain(read)
	return p.wait(false)
}

// capture is pipeFrom into memory, so that checking the output costs the tool nothing.
func (r *rig) capture(size int, args ...string) (cost, []byte) {
	if size += 1 << 20; len(r.output) < size {
		r.output = bytes.Repeat([]byte{1}, size) // touched now, so that no run pays for the pages
	}
	out := bytes.NewBuffer(r.output[:0])
	spent := r.pipeFrom(func(pipe *os.File) { must(out.ReadFrom(pipe)) }, args...)
	return spent, out.Bytes()
}

// compare runs the tools in turn, ours first and then as the release, and prints a row of medians for each.
func (r *rig) compare(work string, runs int, tools ...tool) {
	ours := tools[0]
	tools = slices.Insert(tools, 1, tool{released, func() cost {
		r.asRelease = true
		defer func() { r.asRelease = false }()
		return ours.run()
	}})
	tools = slices.DeleteFunc(tools, func(t tool) bool { return t.name != us && !r.peers.MatchString(t.name) })
	costs := make([][]cost, len(tools))
	for range runs {
		for i, t := range tools {
			costs[i] = append(costs[i], t.run())
		}
	}
	for i, t := range tools {
		printRow(work, t.name, medianCost(costs[i]), medianCost(costs[0]))
		work = ""
	}
}

func printRow(work, name string, c, ours cost) {
	ratios := "| |"
	if name != us {
		ratios = fmt.Sprintf("%.2f× | %.0f%% | %.0f%%", c.wall.Seconds()/ours.wall.Seconds(),
			100*ours.cpu.Seconds()/c.cpu.Seconds(), 100*float64(ours.memoryKiB)/float64(c.memoryKiB))
	}
	fmt.Printf("| %s | %s | %s | %s | %d MB | %s |\n", work, name, duration(c.wall), duration(c.cpu), c.memoryKiB*1024/1e6, ratios)
}

func duration(d time.Duration) string {
	if d < 100*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func medianCost(costs []cost) cost {
	return cost{
		wall:      median(costs, func(c cost) time.Duration { return c.wall }),
		cpu:       median(costs, func(c cost) time.Duration { return c.cpu }),
		memoryKiB: median(costs, func(c cost) int { return c.memoryKiB }),
	}
}

func median[T any, V ~int | ~int64 | ~float64](items []T, field func(T) V) V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = field(item)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
