package schedule

import (
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func moment(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func parse(t *testing.T, expression, zone string, missed Missed) *Times {
	t.Helper()
	times, err := Parse(expression, zone, missed)
	if err != nil {
		t.Fatal(err)
	}
	return times
}

func TestNextTimes(t *testing.T) {
	const berlin = "Europe/Berlin"
	for _, c := range []struct{ name, expression, zone, from, want string }{
		{"UTC by default", "0 18 * * *", "", "2026-01-01T18:00:00Z", "2026-01-02T18:00:00Z"},
		{"a skipped time fires after the gap", "30 2 * * *", berlin, "2026-03-28T12:00:00Z", "2026-03-29T03:00:00+02:00 2026-03-30T02:30:00+02:00"},
		{"several skipped times fire once", "*/20 2,3 * * *", berlin, "2026-03-28T12:00:00Z", "2026-03-29T03:00:00+02:00 2026-03-29T03:20:00+02:00"},
		{"a doubled time fires once", "30 2 * * *", berlin, "2026-10-24T12:00:00Z", "2026-10-25T02:30:00+02:00 2026-10-26T02:30:00+01:00"},
		{"a start in the doubled hour", "30 2 * * *", berlin, "2026-10-25T02:10:00+01:00", "2026-10-26T02:30:00+01:00"},
		{"a skipped midnight", "@daily", "America/Santiago", "2026-09-05T12:00:00Z", "2026-09-06T01:00:00-03:00 2026-09-07T00:00:00-03:00"},
		{"a skipped day", "0 12 * * *", "Pacific/Apia", "2011-12-29T13:00:00-10:00", "2011-12-31T00:00:00+14:00 2011-12-31T12:00:00+14:00"},
		{"an interval ignores summer time", "@every 1h", berlin, "2026-10-25T01:10:00+02:00", "2026-10-25T02:00:00+02:00 2026-10-25T02:00:00+01:00"},
		{"a leap day", "0 0 29 2 *", "", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
		{"a month's last day", "0 6 L * *", "", "2026-02-01T00:00:00Z", "2026-02-28T06:00:00Z 2026-03-31T06:00:00Z"},
		{"a day or a weekday, as in cron", "0 0 1 * MON", "", "2026-03-29T00:00:00Z", "2026-03-30T00:00:00Z 2026-04-01T00:00:00Z"},
		{"a week that ends on Sunday", "0 9 ? * SAT-SUN", "", "2026-03-25T00:00:00Z", "2026-03-28T09:00:00Z 2026-03-29T09:00:00Z 2026-04-04T09:00:00Z"},
		{"a month's last Friday", "0 0 * * FRI#L", "", "2026-03-01T00:00:00Z", "2026-03-27T00:00:00Z 2026-04-24T00:00:00Z"},
		{"a month's last weekday", "0 0 LW * *", "", "2026-05-01T00:00:00Z", "2026-05-29T00:00:00Z"},
		{"a day with a star and a weekday, as in cron", "0 0 */2 * MON", "", "2026-03-01T00:00:00Z", "2026-03-09T00:00:00Z 2026-03-23T00:00:00Z"},
		{"Sunday as 7", " 0  0 * * 7", "", "2026-03-25T00:00:00Z", "2026-03-29T00:00:00Z"},
	} {
		times, at := parse(t, c.expression, c.zone, ""), moment(t, c.from)
		for _, want := range strings.Fields(c.want) {
			at = times.Next(at)
			if got := at.Format(time.RFC3339); got != want {
				t.Errorf("%s: got %s, want %s", c.name, got, want)
			}
		}
	}
}

func TestADailyTimeFiresOnceOnEachDay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Africa/Cairo"} {
		for hour := range 4 {
			times := parse(t, time.Date(0, 1, 1, hour, random.IntN(60), 0, 0, time.UTC).Format("4 15 * * *"), zone, "")
			at := time.Date(2025, 12, 31, 12, 0, 0, 0, times.zone)
			for day := 1; day <= 365; day++ {
				at = times.Next(at)
				if at.YearDay() != day {
					t.Fatalf("%s in %s: time %d is %s", times.expression, zone, day, at)
				}
			}
		}
	}
}

func TestMissedTimes(t *testing.T) {
	for _, c := range []struct {
		missed Missed
		now    string
		want   []string
	}{
		{Last, "2026-05-04T20:00:00Z", []string{"05-04"}},
		{All, "2026-05-04T20:00:00Z", []string{"05-02", "05-03", "05-04"}},
		{Skip, "2026-05-04T20:00:00Z", nil},
		{Skip, "2026-05-04T18:00:30Z", []string{"05-04"}},
		{Last, "2036-05-04T17:00:00Z", []string{"05-03"}},
		{Last, "2026-04-01T00:00:00Z", nil}, // the clock was set back
	} {
		s := &source{times: parse(t, "0 18 * * *", "", c.missed), place: place{Done: moment(t, "2026-05-01T18:00:00Z").UnixMilli()}}
		var ran []string
		for {
			next, pause := s.plan(moment(t, c.now))
			if pause > 0 {
				break
			}
			ran = append(ran, s.times.at(next.Due).Format("01-02"))
			s.place = place{Done: next.Due}
		}
		if !slices.Equal(ran, c.want) {
			t.Errorf("missed: %s at %s ran %v, want %v", c.missed, c.now, ran, c.want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, c := range []struct{ expression, zone, missed, want string }{
		{"0 0 30 2 *", "", "", "never comes"},
		{"0 18 * *", "", "", "5 fields"},
		{"0 24 * * *", "", "", "24"},
		{"0 9 * * Monday", "", "", `"monday" is no number and no name`},
		{"@every 10ms", "", "", "at least a second"},
		{"@every day", "", "", "at least a second"},
		{"TZ=Europe/Berlin 0 18 * * *", "", "", "holds a setting"},
		{"@daily", "Europe/Berlim", "", "unknown time zone"},
		{"@daily", "", "first", "unknown missed"},
	} {
		if _, err := Parse(c.expression, c.zone, Missed(c.missed)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.expression, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"0 18 * * *", "@every 5m", "0 0 L * FRI#3", "*/7 1-5 31 4,5 ?"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		times, err := Parse(expression, "Europe/Berlin", "")
		if from := time.UnixMilli(1_800_000_000_000); err == nil && !times.Next(from).After(from) {
			t.Errorf("%q has no time after %s", expression, from)
		}
	})
}

func TestAStoredPlaceStaysReadable(t *testing.T) {
	golden, err := os.ReadFile("testdata/place-1.json")
	if err != nil {
		t.Fatal(err)
	}
	want := place{Done: 1777658400000, Ran: 1777572000000, Due: 1777744800000}
	if got, err := parsePlace(golden); !got.equal(want) || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if got := string(want.encode()); got != strings.TrimSpace(string(golden)) {
		t.Errorf("a place is written as %s", got)
	}
	const read = `{"version":1,"done":1,"due":2,"schedule":5,"next":2,"ends":[{"topic":"a","partition":3,"offset":4}],` +
		`"refused":[{"topic":"a","partition":3,"offset":0,"messages":1,"code":9,"reason":"no"}]}`
	if got, err := parsePlace([]byte(read)); err != nil || string(got.withEnds(got.ends()).encode()) != read {
		t.Errorf("a place with ends gave %+v, %v", got, err)
	}
	if _, err := parsePlace([]byte(`{"version":2,"done":1}`)); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a later version gave %v", err)
	}
}

// A change in these would make every stored schedule look changed.
func TestTheIDsOfSchedulesLast(t *testing.T) {
	for text, times := range map[string]*Times{
		"0 18 * * mon Europe/Berlin": parse(t, " 0  18 * * MON", "Europe/Berlin", All),
		"@daily UTC":                 parse(t, "@daily", "", ""),
		"300000":                     parse(t, "@every 300s", "Europe/Berlin", ""),
	} {
		if want := int64(crc32.ChecksumIEEE([]byte(text))) + 1; times.id() != want {
			t.Errorf("%s has the id %d, want %d", times.expression, times.id(), want)
		}
	}
}
