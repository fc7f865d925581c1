package launcher_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"kafka-adapter/launcher"
)

// picky notes each request in a file, and fails on one number in 50.
const picky = `
import struct, sys
requests, replies, seen = sys.stdin.buffer, sys.stdout.buffer, open(sys.argv[1], "ab", 0)
while head := requests.read(8):
    number, size = struct.unpack(">ii", head)
    body = requests.read(size)
    seen.write(body + b" ")
    replies.write(struct.pack(">iii", number, int(body) % 50 == 0, size) + body)
    replies.flush()
`

func TestBadMessagesInAPipelineDoNotMultiplyTheRequests(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("needs python3")
	}
	const count = 2000
	r := newRig(t, 1)
	r.fill(0, count, 1, 1)
	seen := filepath.Join(t.TempDir(), "seen")
	m, err := launcher.Program(r.input("-ETP $FAILED"), r.output(""), launcher.ProgramOptions{Pipeline: 1024}, python, "-c", picky, seen)
	must(t, err)
	l := start(t, launcher.Watch{Name: "test", Map: m, Retry: launcher.Retry{Attempts: 3, Backoff: time.Millisecond}})
	equal(t, "error topic writes", l.awaitMessages(count).Counters.ErrorTopicWrites, count/50)
	r.checkExactlyOnce(count)

	requests, err := os.ReadFile(seen)
	must(t, err)
	times := map[int]int{}
	for _, word := range words(string(requests)) {
		times[number([]byte(word))]++
	}
	for n := range count {
		if n%50 != 0 && times[n] > 3 {
			t.Fatalf("the good message %d was sent %d times", n, times[n])
		}
	}
}
