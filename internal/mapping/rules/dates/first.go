package dates

import "time"

// FirstAt returns the first moment at which a zone's clocks show a time, or a later one. The time is given as if in UTC.
func FirstAt(wall time.Time, zone *time.Location) time.Time {
	t := resolve(wall, zone)
	if wallOf(t).After(wall) { // the clocks skip it
		t, _ = t.ZoneBounds()
	}
	return t
}
