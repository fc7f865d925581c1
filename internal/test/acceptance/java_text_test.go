package acceptance

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/format/text"
	"kafka-adapter/internal/mapping/rules/dates"
	"kafka-adapter/internal/test/kafkatest"
)

// askJava returns the answers of testdata/TextJudge.java, which documents the questions.
func askJava(t *testing.T, questions []string) []string {
	t.Helper()
	output := launch(t, kafkatest.Java(t, "testdata/TextJudge.java")).send(lines(questions)).succeeds()
	answers := strings.Split(strings.TrimSuffix(strings.ReplaceAll(output, "\r", ""), "\n"), "\n")
	if len(answers) != len(questions) {
		t.Fatalf("%d answers to %d questions", len(answers), len(questions))
	}
	return answers
}

func TestDatesAgreeWithJava(t *testing.T) {
	t.Parallel()
	// Lord Howe moves its clocks by half an hour, and Apia skipped a day.
	zones := []string{
		"UTC", "Europe/Berlin", "Europe/Dublin", "America/New_York", "America/Sao_Paulo", "America/St_Johns",
		"Asia/Kolkata", "Australia/Lord_Howe", "Pacific/Apia", "Pacific/Chatham",
	}
	// Each of Java's patterns, and Go's layout for it if there is one.
	patterns := [][]string{
		{"yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2006-01-02T15:04:05.000Z07:00"},
		{"yyyy-MM-dd HH:mm:ss", time.DateTime},
		{"EEE, d MMM yyyy HH:mm:ss Z", "Mon, 2 Jan 2006 15:04:05 -0700"},
		{"EEEE, MMMM d, uuuu h:mm a", "Monday, January 2, 2006 3:04 PM"},
		{"yyyyMMddHHmmssSSS"}, {"d.M.yy H:m:s"}, {"yyyy-DDD hh:mm a X"}, {"y/D Hmm xx"},
		{"dd/MM/yyyy HH 'o''clock' mm.ss,S xxx"}, {"yyyy-MM-dd HH:mm VV"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	var questions, ours []string
	ask := func(answer string, words ...string) {
		questions, ours = append(questions, strings.Join(words, "\t")), append(ours, answer)
	}
	show := func(moment time.Time) string {
		_, offset := moment.Zone()
		return fmt.Sprint(moment.UnixMilli(), " ", offset)
	}
	for range 3000 {
		name, spellings := zones[random.IntN(len(zones))], patterns[random.IntN(len(patterns))]
		zone, err := dates.Zone(name)
		must(t, err)
		// The years 2000 to 2021, on whose zones all releases agree, and mostly near a change of the clocks.
		moment := time.UnixMilli(946771200_000 + random.Int64N(21*365*86400_000)).In(zone)
		if _, change := moment.ZoneBounds(); !change.IsZero() && change.Year() < 2022 && random.IntN(4) > 0 {
			moment = change.Add(time.Duration(random.Int64N(4*3600_000)-2*3600_000) * time.Millisecond)
		}
		// Written at the offset of the day before, a time may fall into a gap.
		_, earlier := moment.Add(-24 * time.Hour).Zone()
		for _, spelling := range spellings {
			layout, err := dates.NewLayout(spelling)
			must(t, err)
			written, err := layout.Format(moment)
			must(t, err)
			ask(written, "format", spellings[0], name, moment.UTC().Format(time.RFC3339Nano))
			written, err = layout.Format(moment.In(time.FixedZone(name, earlier)))
			must(t, err)
			read, err := layout.Parse(written, zone)
			must(t, err)
			ask(show(read), "parse", spellings[0], name, written)
		}
		days := random.IntN(401) - 200
		start := dates.Add(moment, 0, 0, -days)
		ask(show(dates.Add(start, 0, 0, days)), "add", strconv.Itoa(days), name, start.UTC().Format(time.RFC3339Nano))
	}
	for i, theirs := range askJava(t, questions) {
		if ours[i] != theirs {
			t.Errorf("%s: got %s, and Java %s", questions[i], ours[i], theirs)
		}
	}
}

func TestEBCDICAgreesWithJava(t *testing.T) {
	t.Parallel()
	var questions []string
	for page := range strings.FieldsSeq("037 273 277 278 280 284 285 297 500 871 1047 01140 01141 01142 01143 01144 01145 01146 01147 01148 01149") {
		questions = append(questions, "decode\tIBM"+page)
	}
	all := make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	for i, answer := range askJava(t, questions) {
		name := strings.TrimPrefix(questions[i], "decode\t")
		encoding, err := text.Named(name)
		must(t, err)
		// Java's own pages differ on which of 0x15 and 0x25 ends a line. Here both do.
		theirs := strings.ReplaceAll(string(fromHex(t, answer)), "\u0085", "\n")
		if got, err := encoding.Decode(all); err != nil || string(got) != theirs {
			t.Errorf("%s: got %q, %v, and Java %q", name, got, err, theirs)
		}
		exact, err := encoding.KeepingNEL().Decode(all)
		must(t, err)
		if again, err := encoding.Finish(exact, 0, false); err != nil || string(again) != string(all) {
			t.Errorf("%s: written again, the bytes are %x, %v", name, again, err)
		}
	}
}
