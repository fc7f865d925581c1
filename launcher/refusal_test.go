package launcher_test

import (
	"fmt"
	"runtime"
	"testing"

	"kafka-adapter/internal/fault"
)

func TestRefusedOutputsDoNotMultiplyTheWritesOfATransaction(t *testing.T) {
	for every, count := range map[int]int{50: 3000, 1: 200} {
		t.Run(fmt.Sprint("one in ", every), func(t *testing.T) {
			r := newRig(t, 2)
			r.out = r.Topic(t, 2, narrow)
			r.fill(0, count, 2, 10)
			var guilty []int
			for n := every - 1; n < count; n += every {
				guilty = append(guilty, n)
			}
			l := start(t, r.watch("-ETP $FAILED", "-TID $GROUP", inflate(guilty...)))
			equal(t, "error topic writes", l.awaitMessages(count).Counters.ErrorTopicWrites, uint64(len(guilty)))
			r.checkExactlyOnce(count)
			out := r.Ends(t, r.out)
			if written := out[0] + out[1] + r.Ends(t, r.failed)[0]; written > int64(10*count) {
				t.Errorf("%d records were written to commit %d", written, count)
			}
		})
	}
}

func TestAnAckFileThatCannotBeWrittenStopsTheWatchAndDoublesNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /dev/full")
	}
	eachDelivery(t, func(t *testing.T, output string) {
		r := newRig(t, 1)
		r.put(0, "a")
		err := start(t, r.watch("", output+" -ACKFILE /dev/full", copyEvent)).wait()
		equal(t, "exit code", fault.ExitCode(err), 9)
		contains(t, err.Error(), "cannot write -ACKFILE")
		r.awaitCommitted(0, 1)
		equal(t, "outputs", r.values(r.out), words("a"))
	})
}
