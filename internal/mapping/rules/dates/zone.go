package dates

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must not depend on what the machine has installed

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

var zones sync.Map // name to *time.Location

// Zone returns a zone by its name, such as Europe/Berlin, or by its offset, such as +02:00 or GMT+2.
func Zone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	name = strings.Clone(name)
	zone, err := time.LoadLocation(name)
	if err == nil && name != "" {
		zones.Store(name, zone)
		return zone, nil
	}
	if offset, ok := offsetOf(name); ok {
		return time.FixedZone("", offset), nil
	}
	return time.UTC, fault.Hint(fmt.Errorf("unknown time zone %s", record.Excerpt(name)), "use a name such as UTC or Europe/Berlin")
}

var offsetPattern = lazy(`^(?:GMT|UTC?)?([+-])(\d\d?)(?::?([0-5]\d)(?::?([0-5]\d))?)?$`)

// offsetOf reads a zone that is a number of seconds east of UTC.
func offsetOf(name string) (seconds int, ok bool) {
	switch name {
	case "Z", "z", "UTC", "UT", "GMT":
		return 0, true
	}
	parts := offsetPattern().FindStringSubmatch(name)
	if parts == nil {
		return 0, false
	}
	seconds = number(parts[2])*3600 + number(parts[3])*60 + number(parts[4])
	if parts[1] == "-" {
		return -seconds, seconds <= 24*3600
	}
	return seconds, seconds <= 24*3600
}

// number reads digits. No digits are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// A reading is what the text of a date says.
type reading struct {
	wall   time.Time // the calendar and the clock, held as if in UTC
	zone   string    // an offset or an abbreviation, if any
	region string    // a zone's name, if any
}

// moment places the reading in time. Zone is for one that names none.
func (r reading) moment(zone *time.Location) (_ time.Time, err error) {
	if r.region != "" {
		if zone, err = Zone(r.region); err != nil {
			return time.Time{}, err
		}
	}
	if r.zone == "" {
		return resolve(r.wall, zone), nil
	}
	if offset, ok := offsetOf(r.zone); ok {
		t, agrees := at(r.wall, offset, zone)
		switch {
		case agrees || r.region != "":
			return t, nil
		case offset == 0:
			return t.UTC(), nil
		}
		return t.In(time.FixedZone("", offset)), nil
	}
	// Go takes an abbreviation that the zone does not have for UTC, in a location of its own.
	t, err := time.ParseInLocation(time.DateTime+" MST", r.wall.Format(time.DateTime+".999999999 ")+r.zone, zone)
	if err != nil || t.Location() != zone {
		return t, fault.Hint(fmt.Errorf("the abbreviation %s names no offset", r.zone), "give a layout, and its zone as the third argument")
	}
	return t, nil
}

func wallOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// at returns the moment that wall means at an offset, and whether the zone then has that offset.
func at(wall time.Time, offset int, zone *time.Location) (t time.Time, agrees bool) {
	t = wall.Add(-time.Duration(offset) * time.Second).In(zone)
	_, actual := t.Zone()
	return t, actual == offset
}

// resolve moves a time in a gap forward by the gap's length, and takes the earlier of two.
// time.Date promises neither.
func resolve(wall time.Time, zone *time.Location) time.Time {
	_, before := wall.Add(-24 * time.Hour).In(zone).Zone()
	earlier, agrees := at(wall, before, zone)
	if agrees {
		return earlier
	}
	_, after := earlier.Zone()
	if later, agrees := at(wall, after, zone); agrees {
		return later
	}
	return earlier
}

// Add adds the years and months, and then the days, as Java and SQL do: a day that the new
// month lacks becomes its last. A time that occurs twice keeps t's offset if it can.
func Add(t time.Time, years, months, days int) time.Time {
	start := wallOf(t)
	wall := start.AddDate(years, months, 0)
	if wall.Day() != start.Day() {
		wall = wall.AddDate(0, 0, -wall.Day()) // Go has run over into the month after
	}
	wall = wall.AddDate(0, 0, days)
	_, offset := t.Zone()
	if same, agrees := at(wall, offset, t.Location()); agrees {
		return same
	}
	return resolve(wall, t.Location())
}
