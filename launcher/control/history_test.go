package control

import (
	"testing"
	"time"

	"kafka-adapter/launcher"
)

func TestHistoryKeepsRatesForAQuarterOfAnHour(t *testing.T) {
	after := func(name string, events int) launcher.Status {
		return launcher.Status{Watches: []launcher.WatchStatus{{Name: name, Counters: launcher.Counters{Events: uint64(events)}}}}
	}
	var h history
	now := time.UnixMilli(1_000_000)
	h.begin(after("w", 5000), now)
	for i := 1; i <= 1000; i++ {
		now = now.Add(2 * time.Second)
		h.add(after("w", 5000+100*i), now)
		if latest := h.since(now.UnixMilli() - 1)["w"]; len(latest) != 1 || latest[0].Rate != 50 {
			t.Fatalf("sample %d: %+v", i, latest)
		}
	}
	if kept := h.since(0)["w"]; len(kept) != 450 {
		t.Errorf("%d samples are kept", len(kept))
	}

	h.add(after("w", 3), now.Add(2*time.Second))
	if rate := h.since(now.UnixMilli())["w"][0].Rate; rate != 0 {
		t.Errorf("counters that began again gave a rate of %v", rate)
	}
	h.add(after("renamed", 0), now.Add(4*time.Second))
	if all := h.since(0); len(all) != 1 || len(all["renamed"]) != 1 {
		t.Errorf("after a watch has gone: %v", all)
	}
}

func TestSamplesAreRareWhileNothingIsMappedAndNobodyLooks(t *testing.T) {
	var h history
	now, status := time.Now(), launcher.Status{Watches: []launcher.WatchStatus{{Name: "w"}}}
	h.begin(status, now)
	var got string
	for tick := range 13 {
		switch now = now.Add(sampleInterval); tick {
		case 7:
			h.since(0)
		case 9:
			status.Watches[0].Counters.Events++
		}
		if !h.due(now) {
			got += "."
			continue
		}
		h.add(status, now)
		got += "s"
	}
	if want := "s....s.s....s"; got != want || !h.due(now.Add(sampleInterval)) {
		t.Errorf("got %s, want %s and then a sample at every tick", got, want)
	}
}
