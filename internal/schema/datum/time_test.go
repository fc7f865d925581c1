package datum

import (
	"math/rand/v2"
	"testing"
	"time"

	"kafka-adapter/internal/format/record"
)

func TestTimesAreSpelledAsTheTimePackageDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	first, last := time.Time{}.Unix(), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC).Unix()
	for range 2000 {
		seconds := first + r.Int64N(last-first+1)
		nanos := r.Int64N(1e9)
		nanos -= nanos % []int64{1, 1e3, 1e5, 1e6, 1e9}[r.IntN(5)]
		for digits, fraction := range map[int]string{0: "", 3: ".000", 6: ".000000", 9: ".000000000"} {
			for clock, layout := range map[Clock]string{
				Instant:   "2006-01-02T15:04:05" + fraction + "Z",
				Local:     "2006-01-02T15:04:05" + fraction,
				Date:      time.DateOnly,
				TimeOfDay: time.TimeOnly + fraction,
			} {
				since := seconds
				if clock == TimeOfDay {
					since = (seconds - first) % 86400
				}
				got, _ := clock.New(new(record.Arena), since, nanos, digits, Style{})
				if want := time.Unix(since, nanos).UTC().Format(layout); got.Text() != want {
					t.Fatalf("got %s, want %s", got.Text(), want)
				}
			}
		}
	}
}
