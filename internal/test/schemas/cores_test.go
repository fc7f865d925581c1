package schemas

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

// backlog is a partition of orders that takes several fetches, with gaps, huge orders and bad messages among them.
type backlog struct {
	rig
	topic   string
	offsets []int64
	lines   []string // empty for a bad message
}

func (r rig) newBacklog(t *testing.T, seed uint64, codec kgo.CompressionCodec) backlog {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 7))
	b := backlog{rig: r, topic: r.Topic(t, 1)}
	plain := r.register(t, b.topic+"-value", orderSchema(""))
	noted := r.register(t, b.topic+"-value", orderSchema(optionalNote))
	client := r.Client(t, kgo.ProducerBatchCompression(codec))
	for batch := range 8 {
		// A GET converts 256 messages singly, and then blocks of 512. A fetch ends between two batches.
		size := 1000 + random.IntN(600)
		bad := []int{0, size - 1, 255 + random.IntN(3), 511 + random.IntN(2), 767 + random.IntN(2), random.IntN(size), -1}[random.IntN(7)]
		huge := random.IntN(2 * size)
		var records []*kgo.Record
		for i := range size {
			id := len(b.lines)
			note := strings.Repeat("n", random.IntN(100))
			if i == huge {
				note = strings.Repeat("N", 70_000)
			}
			value := order(noted, id) + order(0, len(note))[5:] + note
			line := fmt.Sprintf(`{"id":%d,"note":"%s"}`+"\n", id, note)
			switch {
			case i == bad:
				value, line = value+"left over", ""
			case batch > 3 && i%50 == 49: // a schema that must be fetched in mid-stream
				value, line = order(plain, id), fmt.Sprintf(`{"id":%d}`+"\n", id)
			}
			records = append(records, &kgo.Record{Topic: b.topic, Value: []byte(value)})
			b.lines = append(b.lines, line)
		}
		must(t, client.ProduceSync(t.Context(), records...).FirstErr())
		for _, record := range records {
			b.offsets = append(b.offsets, record.Offset)
		}
		if batch == 2 {
			r.Begin(t, kafkatest.Records(b.topic, "aborted")...).Abort(t)
		}
	}
	return b
}

// getResult is all that a GET leaves behind.
type getResult struct {
	Lines, Said string
	Code        int
	Committed   int64
}

func (b backlog) get(t *testing.T, cores int, group, commands string) getResult {
	t.Helper()
	var said strings.Builder
	get := program(t, "get", "--format", "lines", b.on(b.topic)+"-VHM avro -AOR earliest -LSN 0 -GID "+group+" "+commands)
	get.Env = append(get.Environ(), fmt.Sprint("GOMAXPROCS=", cores))
	get.Stderr = &said
	lines, _ := get.Output() // the exit code says how it ended
	return getResult{string(lines), said.String(), get.ProcessState.ExitCode(), b.Committed(t, group, b.topic)[0]}
}

func TestAGetOnManyCoresWritesAndCommitsWhatOneCoreDoes(t *testing.T) {
	t.Parallel()
	codecs := []kgo.CompressionCodec{kgo.NoCompression(), kgo.ZstdCompression()}
	for seed := range kafkatest.Rounds(2, 3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			b := shared(t).newBacklog(t, uint64(seed), codecs[seed%len(codecs)])
			alone, together := b.Name(t), b.Name(t)
			compare := func(commands string) getResult {
				got := b.get(t, 4, together, commands)
				if diff := cmp.Diff(b.get(t, 1, alone, commands), got); diff != "" {
					t.Fatalf("under %s (-one core +four):\n%.2000s", commands, diff)
				}
				return got
			}

			// Each GET ends at a bad message, and the next steps over it.
			for next := 0; slices.Contains(b.lines[next:], ""); {
				bad := next + slices.Index(b.lines[next:], "")
				got := compare("-QTY S")
				if got.Lines != strings.Join(b.lines[next:bad], "") || got.Code != exitBadInput || got.Committed != b.offsets[bad] {
					t.Fatalf("the message at %d is bad, but the GET ended with code %d at %d: %s", b.offsets[bad], got.Code, got.Committed, got.Said)
				}
				next = bad + 1
				for _, group := range []string{alone, together} {
					kafkatest.Output(t, program(t, "get", "-SRV", b.Addr(), "-TP", b.topic, "-GID", group, "-AOR", "earliest", "-LSN", "0"))
				}
			}

			alone, together = b.Name(t), b.Name(t)
			var all string
			for _, quantity := range []string{"257", "768", "3001", "S"} {
				all += compare("-DFM skip -QTY " + quantity).Lines
			}
			if all != strings.Join(b.lines, "") {
				t.Error("GETs under -DFM skip do not add up to the good messages")
			}

			alone, together = b.Name(t), b.Name(t)
			compare("-DFM bytes -QTY S")
		})
	}
}
