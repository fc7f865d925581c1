package dates_test

import (
	"testing"
	"time"

	"kafka-adapter/internal/mapping/rules/dates"
)

func TestADayWithoutAYearIsNoticed(t *testing.T) {
	for source, want := range map[string]bool{
		"Jan _2 15:04:05": true, "02.01.": true, "MMM d": true, "02Jan06": false, "20060102": false, "15:04": false, "dd.MM.yy": false,
	} {
		if layout, err := dates.NewLayout(source); err != nil || layout.LacksYear() != want {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestGosOwnLayoutsAreWrittenAndReadAsGoDoes(t *testing.T) {
	moment := time.Date(2024, 3, 26, 12, 59, 33, 492e6, time.UTC)
	for _, source := range []string{
		time.Layout, time.ANSIC, time.UnixDate, time.RubyDate, time.RFC822, time.RFC822Z, time.RFC850, time.RFC1123, time.RFC1123Z,
		time.RFC3339, time.RFC3339Nano, time.Kitchen, time.StampNano, time.DateTime, "20060102-150405", "2006-01-02-15.04.05.000000",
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
