package timespan_test

import (
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/config/timespan"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "0d": 0, "500ms": 500 * time.Millisecond, "30d": 720 * time.Hour, "1.5d": 36 * time.Hour,
		"1d12h30m": 2190 * time.Minute, "-1d1h": -25 * time.Hour, "106751d": 106751 * timespan.Day,
	} {
		if got, err := timespan.Parse(text); err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "d", "7", ".d", "1d5", "1d-1h", "1d1d", "1h1d", "7days", "106752d", "106751d24h"} {
		if got, err := timespan.Parse(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"30d", "-1d1h", "1h30m", "106751d23h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := timespan.Parse(text)
		if want, wantErr := time.ParseDuration(text); wantErr == nil && (err != nil || got != want) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
		if got < 0 && !strings.HasPrefix(text, "-") {
			t.Errorf("%q overflowed to %v", text, got)
		}
	})
}
