package lease

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var held Lease[int]
		refusal := errors.New("refused")
		down := Outage(errors.New("down"))
		for i, step := range []struct {
			after   time.Duration
			issuer  error
			want    int // the step that fetched it
			wantErr error
		}{
			{0, nil, 0, nil},
			{29 * time.Minute, nil, 0, nil},
			{2 * time.Minute, nil, 2, nil}, // past half its life
			{31 * time.Minute, refusal, 0, refusal},
			{0, down, 2, nil},
			{30 * time.Minute, down, 0, down}, // expired
			{0, nil, 6, nil},
		} {
			time.Sleep(step.after)
			got, err := held.Get(func() (int, time.Time, error) { return i, time.Now().Add(time.Hour), step.issuer })
			if !errors.Is(err, step.wantErr) || err == nil && got != step.want {
				t.Errorf("step %d: got %d, %v; want %d, %v", i, got, err, step.want, step.wantErr)
			}
		}
	})
}
