package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	idlePartitions = 1000
	idleSettling   = 10 * time.Second
	idleSpan       = 30 * time.Second
)

// idle measures what a watch with a status server costs while no message comes.
func (r *rig) idle() {
	w := work{Name: fmt.Sprintf("Idle watch: %d partitions", idlePartitions)}
	if !r.only.MatchString(w.Name) {
		return
	}
	topic := r.fill(idlePartitions, idlePartitions, "none", func(int) *kgo.Record { return &kgo.Record{Value: []byte("old")} })
	defer r.drop(topic)
	r.measure(w, 1, tool{us, func() cost {
		spent := r.idleWatch(topic)
		r.notes = append(r.notes, fmt.Sprintf("Idle on %d partitions, %s uses %.2f%% of a core.", idlePartitions, us, 100*spent.CPU.Seconds()/spent.Wall.Seconds()))
		return spent
	}})
}

// idleWatch times a quiet span. The watch proves before and after it that it reads every partition.
func (r *rig) idleWatch(topic string) cost {
	group := r.name()
	p := r.launch(nil, r.ours("watch", "--listen", "127.0.0.1:0", "-TP", topic, "-GID", group, "-AOR", "earliest")...)
	caughtUp := func() bool {
		total := 0
		for _, end := range must(r.admin.ListEndOffsets(r.ctx, topic))[topic] {
			total += int(end.Offset)
		}
		for started := time.Now(); r.committed(group) < total; time.Sleep(100 * time.Millisecond) {
			if time.Since(started) > time.Minute || r.ctx.Err() != nil {
				return false
			}
		}
		return true
	}
	ready := caughtUp()
	time.Sleep(idleSettling)
	started, before := time.Now(), p.cpuSoFar()
	time.Sleep(idleSpan)
	wall, cpu := time.Since(started), p.cpuSoFar()-before

	producer := r.newClient(kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.DefaultProduceTopic(topic))
	defer producer.Close()
	records := make([]*kgo.Record, idlePartitions)
	for i := range records {
		records[i] = &kgo.Record{Value: []byte("new")}
	}
	check(producer.ProduceSync(r.ctx, records...).FirstErr())
	alive := caughtUp()
	spent := p.stop()
	if !ready || !alive {
		check(fmt.Errorf("%.200s did not commit every message:\n%s", p.cmd, p.stderr.Bytes()))
	}
	spent.Wall, spent.CPU = wall, cpu
	return spent
}

// cpuSoFar sums the time that the threads of GNU time's child have run. Their
// schedstat counts nanoseconds, where stat counts hundredths of a second.
func (p *process) cpuSoFar() (total time.Duration) {
	first := func(path string) int64 {
		field, _, _ := strings.Cut(string(must(os.ReadFile(path))), " ")
		return must(strconv.ParseInt(field, 10, 64))
	}
	child := first(fmt.Sprintf("/proc/%d/task/%[1]d/children", p.cmd.Process.Pid))
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", child))) {
		total += time.Duration(first(path))
	}
	return total
}
