package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// rowsIn returns the lines of the files that match, which must each end in a whole one.
func (r *mapRig) rowsIn(pattern string) (rows []string) {
	r.t.Helper()
	paths, err := filepath.Glob(filepath.Join(r.dir, pattern))
	must(r.t, err)
	for _, path := range paths {
		text := r.file(filepath.Base(path))
		if text != "" && !strings.HasSuffix(text, "\n") {
			r.t.Errorf("%s ends in %q", path, text[max(len(text)-20, 0):])
		}
		rows = append(rows, strings.Fields(text)...)
	}
	return rows
}

func TestAKillAroundTheCommitOfOffsetsLeavesEachRowOnce(t *testing.T) {
	const (
		appended = "{file: out.txt, append: true, format: text, rule: m.value}"
		rolled   = "{file: out.txt, roll: {records: 3}, format: text, rule: m.value}"
		put      = `{rule: 'PUT("FILE", "-APPEND out.txt", m.value + "\n")'}`
		topic    = `, {kafka: "%to%", format: text, rule: m.value}`
	)
	run, watch := []string{"run", "m.yaml"}, []string{"launch", "--until-idle", "500ms", "l.yaml"}
	for name, c := range map[string]struct {
		outputs string
		args    []string
		commit  kmsg.Key
	}{
		"run appends":              {appended, run, kmsg.OffsetCommit},
		"run rolls":                {rolled, run, kmsg.OffsetCommit},
		"run puts":                 {put, run, kmsg.OffsetCommit},
		"run rolls beside -TID":    {rolled + topic, run, kmsg.EndTxn},
		"run appends beside -TID":  {appended + topic, run, kmsg.EndTxn},
		"a watch appends":          {appended, watch, kmsg.OffsetCommit},
		"a watch rolls":            {rolled, watch, kmsg.OffsetCommit},
		"get appends":              {appended, []string{"get", "--format", "lines", "--file", "out.txt", "--append"}, kmsg.OffsetCommit},
		"run appends, burst scope": {appended, []string{"run", "m.yaml", "-IAKAFKA1B", "-SYNC"}, kmsg.OffsetCommit},
	} {
		for lost, rule := range map[string]faultproxy.Rule{"request": {Request: faultproxy.Swallow}, "reply": {Reply: faultproxy.Swallow}} {
			t.Run(name+", without the "+lost, func(t *testing.T) {
				t.Parallel()
				// A static member takes its dead predecessor's place at once.
				const input = "-TP %in% -GID %group% -AOR earliest -AP group.instance.id=one"
				first, second := []string{"a0", "a1", "a2", "a3"}, []string{"b0", "b1", "b2", "b3"}
				limit := everything
				if c.args[0] == "launch" {
					limit = ""
				}
				r := newMapRig(t, `inputs: [{name: m, format: text, kafka: "-SRV %srv% `+input+limit+`"}]`+"\noutputs: ["+c.outputs+"]", true, first, second)
				behind, proxy := r.broker.Proxied(t)
				r.write("m.yaml", strings.ReplaceAll(r.file("m.yaml"), r.broker.Addr(), behind.Addr()))
				r.write("l.yaml", "watches: [{name: w, map: m.yaml}]")
				args := c.args
				if args[0] == "get" {
					args = append(slices.Clone(args), "-SRV "+behind.Addr()+" "+strings.NewReplacer("%in%", r.topics["%in%"], "%group%", r.group).Replace(input)+everything)
				}
				rule.Keys, rule.When = faultproxy.On(c.commit), storesProgress
				fault := proxy.Inject(rule)

				p := r.start(args...)
				p.awaitHit(fault)
				if lost == "reply" {
					p.await("the offsets", func() bool { return r.offsets(r.group, "%in%") != "0 0" })
				}
				p.kill()
				if rows := r.rowsIn("out-*"); len(rows) > 0 {
					t.Errorf("%q are visible before their commit is known", rows)
				}
				p = r.start(args...)
				p.succeeds()

				rows := r.rowsIn("out*")
				slices.SortStableFunc(rows, func(a, b string) int { return int(a[0]) - int(b[0]) })
				equal(t, "the rows", strings.Join(rows, " "), strings.Join(slices.Concat(first, second), " "))
				equal(t, "the offsets", r.offsets(r.group, "%in%"), "4 4")
				if strings.Contains(p.stderr.String(), "written again") {
					t.Error("it warns of rows that may be doubled")
				}
			})
		}
	}
}

// storesProgress passes over the commit of the starting positions.
func storesProgress(request kmsg.Request) bool {
	commit, ok := request.(*kmsg.OffsetCommitRequest)
	return !ok || slices.ContainsFunc(commit.Topics[0].Partitions, func(p kmsg.OffsetCommitRequestTopicPartition) bool { return p.Offset > 0 })
}

func TestKillsWhileAWatchWritesLeaveNoPartOfARowAndDoubleNone(t *testing.T) {
	for name, keys := range map[string]string{"appended": "append: true", "rolled": "roll: {size: 3MB}"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var ids, want []string
			note := strings.Repeat("Grüße", 3000)
			for id := range 1000 {
				ids, want = append(ids, fmt.Sprint(id)), append(want, fmt.Sprint(id, ",", note, ",123456"))
			}
			r := newMapRig(t, `inputs: [{name: m, format: json, kafka: "-SRV %srv% -TP %in% -AOR earliest"}]
outputs: [{file: out.csv, `+keys+`, format: csv, rule: '{id: m.value, note: repeat("Grüße", 3000), amount: 123456}'}]`, false, ids)
			r.write("l.yaml", "watches: [{name: w, map: m.yaml, offsets: {file: offsets.json}}]")
			written := func() (size int64) {
				paths, _ := filepath.Glob(filepath.Join(r.dir, "*out*"))
				for _, path := range paths {
					if info, err := os.Stat(path); err == nil {
						size += info.Size()
					}
				}
				return size
			}
			for _, size := range []int64{1e6, 6e6, 12e6, 18e6} {
				p := r.start("launch", "l.yaml")
				for ctx := kafkatest.Context(t); written() < size && ctx.Err() == nil && !isClosed(p.exited); {
					runtime.Gosched() // a pause would let the write end
				}
				p.kill()
			}
			r.start("launch", "--until-idle", "500ms", "l.yaml").succeeds()
			rows := slices.DeleteFunc(r.rowsIn("out*"), func(row string) bool { return row == "id,note,amount" })
			if !slices.Equal(rows, want) {
				t.Errorf("there are %d rows, which are not the %d wanted", len(rows), len(want))
			}
		})
	}
}

func TestAWatchCommitsWhileItsFileIsOpenAndClosesItAtAStop(t *testing.T) {
	t.Parallel()
	r := newMapRig(t, `inputs: [{name: m, format: text, kafka: "-SRV %srv% -TP %in% -GID %group% -AOR earliest"}]
outputs: [{file: out.txt, roll: {records: 100}, format: text, rule: m.value}]`, false, []string{"a", "b"})
	r.write("l.yaml", "watches: [{name: w, map: m.yaml}]")
	p := r.start("launch", "l.yaml")
	p.await("the commit", func() bool { return r.offsets(r.group, "%in%") == "2" })
	equal(t, "what is visible", strings.Join(r.rowsIn("[^.]*.txt"), " "), "")
	p.interrupt()
	equal(t, "the rows", strings.Join(r.rowsIn("out-*"), " "), "a b")
}
