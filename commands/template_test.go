package commands_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
)

// template parses text that has {} for each hole.
func template(t testing.TB, text string, side commands.Side) *commands.Template {
	t.Helper()
	parsed, err := commands.ParseTemplate(strings.Split(text, "{}"), side, commands.Options{Resources: commands.Resources{"r": "x"}})
	if err != nil {
		t.Fatalf("%s: %s", text, fault.Describe(err))
	}
	return parsed
}

func TestATemplateEqualsTheTextWrittenOut(t *testing.T) {
	for text, values := range map[string][]string{
		base:                            nil,
		"-SRV {} -TP {}":                {"broker:1", "orders"},
		"-SRV {}:{},b-{} -TP a-{}{}:{}": {"a", "1", "2", "e", "u", "3"},
		base + "-KEY {} -H {}={} b={} -TID tx-{}":     {"k", "n", "v", "w", "7"},
		base + "-GID {} -ACKFILE out/{}.jsonl -T+ {}": {"other-side", "eu", "trace"},
		base + "-AP client.id={} -CT {} -CID {}":      {"wins", "lz4", "loses"},
	} {
		got, err := template(t, text, put).Producer(values)
		written := text
		for _, value := range values {
			written = strings.Replace(written, "{}", value, 1)
		}
		equal(t, fmt.Sprint(text, " ", err), got, producer(t, written, none))
	}

	reading := template(t, "-SRV a -TP t:{}-{} -QTY {} -LSN {} -FROM {}T00:00:00Z", get)
	for _, listen := range []string{"0", "5"} { // only the first changes the default of -AOR
		got, err := reading.Consumer([]string{"1", "20", "S", listen, "2026-03-01"})
		equal(t, fmt.Sprint(listen, " ", err), got, consumer(t, "-SRV a -TP t:1-20 -QTY S -FROM 2026-03-01T00:00:00Z -LSN "+listen, none))
	}
}

func TestHolesThatCannotBeMadeSafeAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"{}":                           "is not the value of a command",
		base + "-KEY a {}":             "is not the value of a command",
		base + "-SYNC {}":              "is not the value of a command",
		base + "-{} x":                 "the name of the command at column 27 is computed",
		base + "-KEY{}":                "is computed",
		base + "-APF {}":               "cannot be computed",
		base + "-SP {}":                "cannot be computed",
		base + "-SP SSL -TSL {}":       "cannot be computed",
		base + "-AP {}":                "cannot be computed",
		base + "-AP {}=1":              "cannot be computed",
		base + "-AP sasl.username={}":  "cannot be computed",
		base + "-KEY %env:{}%":         "cannot be computed",
		base + "-H {}":                 "must be written out",
		"-SRV {} -TP a -SP SASL_SSL":   "cannot be computed under SASL",
		"-SRV a -TP a/{}":              "holds only the letters",
		"-SRV a -TP a {}":              "a producer takes one",
		"-SRV a -TP {} -TID a -ACK 1":  "needs -ACK all",
		"-SRV a -TP {} -TSL trust.jks": "-SP SSL",
	} {
		_, err := commands.ParseTemplate(strings.Split(text, "{}"), put, none)
		refused(t, text, err, fault.Usage, want)
	}
}

func TestValuesThatDoNotFitAreTheMessagesFault(t *testing.T) {
	for text, values := range map[string][]string{
		"-SRV a -TP alerts-{}":      {"eu -TID x", "eu,other", "eu other", "eu:1", "%r%", "", strings.Repeat("a", 250)},
		"-SRV a -TP {}":             {"-SYNC", ".."},
		"-SRV a -TP t:{}":           {"*", "0-5", "-1", "x", "99999999999"},
		"-SRV {} -TP t":             {"a,b", "a b", "SSL://a", "a:0"},
		base + "-H {}=v":            {"a=b", ""},
		base + "-ACKFILE out/{}":    {"..", ".", "../x", `..\x`, "", ".. ", "a\x00", "c:x"},
		base + "-ACKFILE out/.{}/a": {".", ""},
		base + "-T {}/a":            {"", "~", "/etc"},
		base + "-TID {}":            {"", "a\nb"},
		base + "-KEY {}":            {strings.Repeat("a", 64<<10+1)},
	} {
		parsed := template(t, text, put)
		for _, value := range values {
			_, err := parsed.Producer([]string{value})
			refused(t, fmt.Sprintf("%s with %.20s", text, value), err, fault.BadOutput, "computed value")
		}
	}
	_, err := template(t, "-SRV a -TP {} -ETP failed", get).Consumer([]string{"failed"})
	refused(t, "a computed topic that is the error topic", err, fault.BadOutput, "also read")
}

func TestTemplateMisuse(t *testing.T) {
	parsed := template(t, base+"-KEY {} -QTY 1", put)
	equal(t, "warnings", parsed.Warnings(), []string{"-QTY is for a consumer, and has no effect on a producer"})
	_, err := parsed.Producer(nil)
	refused(t, "too few values", err, fault.Usage, "1 holes")
	_, err = parsed.Consumer([]string{"a"})
	refused(t, "the other side", err, fault.Usage, "filled as a consumer's")
}

func TestATemplateIsSafeForConcurrentUse(t *testing.T) {
	parsed := template(t, "-SRV a -TP t-{} -H a=1 b={} -ACK 1 -QTY 1", put)
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for i := range 200 {
				id := fmt.Sprint(worker, "-", i)
				p, err := parsed.Producer([]string{id, id})
				if err != nil || p.Topics[0].Name != "t-"+id || string(p.Headers[1].Value) != id || string(p.Headers[0].Value) != "1" {
					t.Errorf("%s: %+v, %v", id, p, err)
					return
				}
				p.Headers[0].Value[0], p.Warnings[0] = 'x', "changed"
			}
		})
	}
	group.Wait()
}

func BenchmarkTemplate(b *testing.B) {
	parsed := template(b, "-SRV a:9092,b:9092 -TP alerts-{} -KEY {} -CT zstd", put)
	values := []string{"eu", "customer-1042"}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := parsed.Producer(values); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := commands.ParseProducer("-SRV a:9092,b:9092 -TP alerts-eu -KEY customer-1042 -CT zstd", none); err != nil {
			b.Fatal(err)
		}
	}
}
