package acceptance

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// noise returns text that compression can shorten by no more than half.
func noise(size int) string { return hex.EncodeToString(incompressible(size / 2)) }

func incompressible(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return data
}

const failingMap = `
inputs: [{name: m, format: text, kafka: "-SRV BROKER -TP STEM.in -GID STEM -AOR earliest -ETP STEM.failed -QTY S -LSN 0"}]
scope: burst
outputs: [{kafka: "-SRV BROKER -TP STEM.out OPTIONS", rule: FAIL("no")}]`

// failOn returns a folder whose map fails on one message, which its producer has compressed.
func (f *family) failOn(value string, codec kgo.CompressionCodec, options string) *mapRig {
	f.add(".in")
	f.add(".out")
	producer := f.Client(f.t, kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(8<<20))
	must(f.t, producer.ProduceSync(kafkatest.Context(f.t), kafkatest.Records(f.stem+".in", value)...).FirstErr())
	r := f.folder(strings.Replace(failingMap, "OPTIONS", options, 1))
	r.write("l.yaml", "watches: [{name: w, map: m.yaml, retry: {attempts: 1}}]")
	return r
}

func TestAMessageThatFitsOnlyWhenCompressedIsSetAsideAndReplayed(t *testing.T) {
	t.Parallel()
	repetitive := strings.Repeat("ab", 1_000_000)
	for name, c := range map[string]struct {
		value   string
		codec   kgo.CompressionCodec
		options string
	}{
		"plain":               {repetitive, kgo.GzipCompression(), ""},
		"TID":                 {repetitive, kgo.GzipCompression(), "-TID STEM"},
		"TID with low limits": {repetitive, kgo.GzipCompression(), "-TID STEM -BM 1000000 -AP max.request.size=500000"},
		"an attachment":       {base64.StdEncoding.EncodeToString(incompressible(1_000_000)), kgo.GzipCompression().WithLevel(gzip.BestCompression), ""},
		"beyond gzip":         {strings.Repeat(noise(40_000), 75), kgo.ZstdCompression(), ""},
	} {
		for _, verb := range []string{"run m.yaml", "launch l.yaml"} {
			t.Run(name+"/"+verb, func(t *testing.T) {
				f := newFamily(t)
				f.add(".failed")
				p := f.failOn(c.value, c.codec, c.options).start(strings.Fields(verb)...)
				p.await("the commit", func() bool { return f.Committed(t, f.stem, f.stem+".in")[0] == 1 })
				if verb != "run m.yaml" {
					p.interrupt()
				}
				f.start("replay --execute", "-TP STEM.failed -GID STEM-replay").succeeds()
				all := f.ReadAll(t, f.stem+".in")
				equal(t, "messages in the input", len(all), 2)
				equal(t, "the replayed message is whole", string(all[1].Value) == c.value, true)
			})
		}
	}
}

func TestAnErrorTopicThatIsTooNarrowIsToldTheLimitThatItNeeds(t *testing.T) {
	f := newFamily(t)
	f.CreateTopic(t, f.stem+".failed", 1, narrow)
	r := f.failOn(noise(100_000), kgo.GzipCompression(), "")
	refused := r.start("run", "m.yaml")
	equal(t, "the exit code", refused.wait(), exitBadOutput)
	needed := regexp.MustCompile(`max\.message\.bytes to (\d{5})\b`).FindStringSubmatch(refused.stderr.String())
	if needed == nil {
		t.Fatalf("no limit of five digits is named: %s", refused.stderr.String())
	}
	_, err := f.Admin(t).AlterTopicConfigs(kafkatest.Context(t), []kadm.AlterConfig{{Name: "max.message.bytes", Value: &needed[1]}}, f.stem+".failed")
	must(t, err)
	kafkatest.Eventually(t, "the new limit to apply", func() bool { return r.start("run", "m.yaml").wait() == 0 })
	equal(t, "messages set aside", len(f.ReadAll(t, f.stem+".failed")), 1)
}

func TestAnErrorTopicThatTakesNoCompressionIsToldTheWholeSize(t *testing.T) {
	t.Parallel()
	broker, proxy := kafkatest.Proxied(t)
	f := &family{Broker: broker, t: t, stem: broker.Name(t)}
	f.CreateTopic(t, f.stem+".failed", 1, narrow)
	r := f.failOn(strings.Repeat("ab", 25_000), kgo.GzipCompression(), "")
	// The first request has the message as it is, and the second has it compressed.
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Skip: 1, Answer: faultproxy.Failing(kerr.UnsupportedForMessageFormat)})
	refused := r.start("run", "m.yaml")
	equal(t, "the exit code", refused.wait(), exitBadOutput)
	refused.said("max.message.bytes to 51")
}
