package dates_test

import (
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/mapping/rules/dates"
)

func TestOnlyATimeOfDayIsReadWithoutAYear(t *testing.T) {
	moment := time.Date(2024, 3, 26, 12, 59, 0, 0, time.UTC)
	for source, refused := range map[string]bool{
		time.StampNano: true, "02.01.": true, "January": true, "Mon 15:04": true, "002": true, "MMM d": true, "MM": true, "EEE HH:mm": true,
		"02Jan06": false, "20060102": false, "dd.MM.yy": false, "15:04": false, time.Kitchen: false, "HH:mm:ssXXX": false,
	} {
		layout, err := dates.NewLayout(source)
		if err != nil {
			t.Fatal(err)
		}
		text, err := layout.Format(moment)
		if err != nil {
			t.Fatal(err)
		}
		got, err := layout.Parse(text, time.UTC)
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "no year") {
			t.Errorf("%s: read %v, %v", source, got, err)
		}
	}
}

func TestADayThatTheMonthLacksBecomesItsLast(t *testing.T) {
	for _, test := range []struct {
		from                string
		years, months, days int
		want                string
	}{
		{"2025-01-31", 0, 1, 0, "2025-02-28"},
		{"2024-01-31", 0, 1, 0, "2024-02-29"},
		{"2025-01-31", 0, 2, 0, "2025-03-31"},
		{"2025-01-31", 0, 1, 1, "2025-03-01"},
		{"2025-03-31", 0, -1, 0, "2025-02-28"},
		{"2025-02-28", 0, 1, 0, "2025-03-28"},
		{"2024-02-29", 1, 0, 0, "2025-02-28"},
		{"2024-02-29", 1, 1, 0, "2025-03-29"},
		{"2025-01-31", 0, 0, 31, "2025-03-03"},
	} {
		from, err := dates.Parse(test.from + "T23:30:00-05:00")
		got := dates.Add(from, test.years, test.months, test.days).Format(time.RFC3339)
		if err != nil || got != test.want+"T23:30:00-05:00" {
			t.Errorf("%+v: got %s, %v", test, got, err)
		}
	}
}

func TestGosOwnLayoutsAreWrittenAndReadAsGoDoes(t *testing.T) {
	moment := time.Date(2024, 3, 26, 12, 59, 33, 492e6, time.UTC)
	for _, source := range []string{
		time.Layout, time.ANSIC, time.UnixDate, time.RubyDate, time.RFC822, time.RFC822Z, time.RFC850, time.RFC1123, time.RFC1123Z,
		time.RFC3339, time.RFC3339Nano, time.Kitchen, "2006 " + time.StampNano, time.DateTime, "20060102-150405", "2006-01-02-15.04.05.000000",
		"060102 1504", "02-Jan-06", "2006-01-02 15:04:05 -0000", "2006-01-02T00:00:00.000Z", "15h04", "2006年01月02日", "20060102000000",
	} {
		layout, err := dates.NewLayout(source)
		if err != nil {
			t.Errorf("%v", err)
			continue
		}
		text, err := layout.Format(moment)
		if err != nil || text != moment.Format(source) {
			t.Errorf("%s: wrote %s, %v", source, text, err)
		}
		want, _ := time.Parse(source, text)
		if got, err := layout.Parse(text, time.UTC); err != nil || !got.Equal(want) {
			t.Errorf("%s: read %v, %v", source, got, err)
		}
	}
}

func FuzzDates(f *testing.F) {
	f.Add("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-03-26T12:59:33.492+02:00")
	f.Add("Jan _2 15:04 MST", "Mar  2 12:59 GMT+2")
	f.Add("EEE h a VV", "2024-W13-2T12Z[Europe/Berlin]")
	f.Fuzz(func(t *testing.T, source, text string) {
		moment, err := dates.Parse(text)
		if layout, layoutErr := dates.NewLayout(source); layoutErr == nil {
			_, _ = layout.Format(moment) // it must not panic
			moment, err = layout.Parse(text, time.UTC)
		}
		if _, offset := moment.Zone(); err != nil || offset%60 != 0 || moment.Year() < 0 || moment.Year() > 9999 {
			return
		}
		if again, err := dates.Parse(moment.Format(time.RFC3339Nano)); err != nil || !again.Equal(moment) {
			t.Errorf("%v is read again as %v, %v", moment, again, err)
		}
	})
}
