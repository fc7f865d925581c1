// Package dates reads and writes dates, in layouts of Go's kind and of Java's.
// Where a clock time is skipped or repeated, it decides as java.time does.
package dates

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// Layout is how a date is written. It is safe for concurrent use.
type Layout struct {
	source string
	java   []field // nil for a layout of Go's kind
	// label is a zone that stands in the layout as mere text, such as Z or +00:00.
	label                         string
	year, clock, offset, zoneName bool // which fields it has
	calendar                      bool // it has a month, a day or a weekday
}

var (
	// goField finds numbers and zones as the package time does, which does not export its scanner.
	goField = lazy(`MST|[-Z]07(?::?00){0,2}|[.,](?:0+|9+)\b|002|0[1-6]|15|2006|[1-5]|PM|pm`)
	// foreignField finds the fields of Java, .NET and strftime, which Go would copy out as they stand.
	foreignField = lazy(`(?:^|[^\pL])T?(?:yy+|YY+|MM+|dd|DD|HH|hh|mm|ss|SS+|fff+|XXX|EEE+)+Z?(?:$|[^\pL])|\.S\b|%[A-Za-z]|'[TZ]'`)
	// zoneLabel finds a zone that is written out.
	zoneLabel = lazy(`(?:\d ?|\b(?:UTC|GMT))(\+\d\d(?::?\d\d)?|-(?:0\d|1[0-2]):[03]0|-0\d00)(?:$|[^\d:])|\d ?(Z)(?:$|[^\pL\d])|(?:\b|\d)(UTC|GMT)\b|\d \(?([A-Z]{2,3}T)\b`)
)

// lazy keeps a pattern out of the start-up of every run.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func hasGoField(text string) bool { return time.Unix(1e9, 1e8).UTC().Format(text) != text }

// NewLayout refuses a layout that would give a wrong date without saying so.
func NewLayout(source string) (*Layout, error) {
	const longest = 10_000
	if len(source) > longest {
		return nil, fmt.Errorf("a date layout is longer than the limit of %d bytes", longest)
	}
	l := &Layout{source: source}
	var unquoted string
	for i, piece := range strings.Split(source, "'") {
		if i%2 == 0 {
			unquoted += piece
		}
	}
	fix := l.readGo
	if !hasGoField(unquoted) && strings.ContainsFunc(unquoted, isLetter) {
		fix = l.readJava
	}
	if hint := fix(); hint != "" {
		return nil, fault.Hint(fmt.Errorf("%s is not a date layout", record.Excerpt(source)), "%s", hint)
	}
	return l, nil
}

// readGo fills in l, or says how to mend its source.
func (l *Layout) readGo() (hint string) {
	if !hasGoField(l.source) || showsOtherDate(l.source) {
		return `write how 2 January 2006 at 15:04:05 would look, such as "02.01.2006", or use Java's letters, such as "dd.MM.yyyy"`
	}
	if foreignField().MatchString(l.source) {
		return `write all of it in one way: "2006-01-02 15:04:05.000" or "yyyy-MM-dd HH:mm:ss.SSS"; add other text with +`
	}
	// These two differ in month, day and weekday, and in nothing else.
	l.calendar = time.Date(2006, 1, 2, 0, 0, 0, 0, time.UTC).Format(l.source) != time.Date(2006, 11, 14, 0, 0, 0, 0, time.UTC).Format(l.source)
	for _, at := range goField().FindAllStringIndex(l.source, -1) {
		switch name := l.source[at[0]:at[1]]; name {
		case "2006", "06":
			l.year = true
		case "15", "3", "03", "4", "04":
			l.clock = true
		case "5", "05":
			if rest := strings.TrimLeft(l.source[at[1]:], ":-_ "); strings.HasPrefix(rest, "000") && !strings.HasPrefix(l.source[at[1]:], " -0000") || strings.HasPrefix(rest, "999") {
				return `a fraction of a second follows a point, as in "05.000"; for one without, use Java's letters: "yyyyMMddHHmmssSSS"`
			}
		case "MST":
			l.zoneName = true
		default:
			l.offset = l.offset || strings.HasPrefix(name[1:], "07")
		}
	}
	l.findLabel(l.source)
	if hasGoField(l.label) {
		return fmt.Sprintf(`the digits of %s would be taken for fields; write the zone as -07:00, and choose it with In`, l.label)
	}
	return ""
}

func (l *Layout) findLabel(text string) {
	if l.offset || l.zoneName {
		return
	}
	if found := zoneLabel().FindStringSubmatch(text); found != nil {
		l.label = strings.Join(found[1:], "")
	}
	// In "05 GMT+02", the offset says more than the name before it.
	_, rest, _ := strings.Cut(text, l.label)
	if l.label == "UTC" || l.label == "GMT" {
		if found := zoneLabel().FindStringSubmatch(l.label + rest); found != nil && found[1] != "" {
			l.label = found[1]
		}
	}
}

// showsOtherDate reports whether a field of one digit, 1 to 5, touches another
// digit, as in 2024 or 31. No date written so could be read again.
func showsOtherDate(layout string) bool {
	isDigit := func(i int) bool { return i >= 0 && i < len(layout) && layout[i]-'0' <= 9 }
	for i := 0; i < len(layout); i++ {
		switch rest := layout[i:]; {
		case strings.HasPrefix(rest, "2006"):
			i += 3
		case strings.HasPrefix(rest, "15"), rest[0] == '0' && isDigit(i+1) && rest[1] != '0':
			i++
		case rest[0] >= '1' && rest[0] <= '5' && (isDigit(i-1) || isDigit(i+1)):
			return true
		}
	}
	return false
}

// CheckYear refuses to read with a layout that has part of a date but no year. A time of day alone needs none.
func (l *Layout) CheckYear() error {
	if l.year || !l.calendar {
		return nil
	}
	return fault.Hint(fmt.Errorf("the layout %s has no year", record.Excerpt(l.source)),
		`put one before the text and the layout, as in date("2024 " + x, "2006 Jan _2") or date("2024 " + x, "yyyy MMM d")`)
}

// Format writes t. A layout that spells out a zone gets the time in that zone.
func (l *Layout) Format(t time.Time) (string, error) {
	if l.label != "" {
		name, offset := t.Zone()
		labelled, fixed := offsetOf(l.label)
		switch {
		case name == l.label || fixed && offset == labelled:
		case fixed && l.clock:
			t = t.In(time.FixedZone("", labelled))
		default:
			return "", fault.Hint(fmt.Errorf("the layout says %s, and the date is %s", l.label, t.Format(time.RFC3339)),
				"move it there first with UTC() or In(zone)")
		}
	}
	if l.java != nil {
		return formatJava(l.java, t), nil
	}
	return t.Format(l.source), nil
}

// Parse reads a date, which is in the given zone unless the text or the layout names one.
func (l *Layout) Parse(text string, zone *time.Location) (time.Time, error) {
	if err := l.CheckYear(); err != nil {
		return time.Time{}, err
	}
	read := l.parseGo
	if l.java != nil {
		read = l.parseJava
	}
	r, ok := read(text)
	if !ok {
		return time.Time{}, fmt.Errorf("%s is not a date with the layout %s", record.Excerpt(text), record.Excerpt(l.source))
	}
	if l.label != "" {
		r.zone = l.label
	}
	return r.moment(zone)
}

var namedOffset = lazy(`\b(?:GMT|UTC)[+-]\d\d?(?::?\d\d)?\b`)

func (l *Layout) parseGo(text string) (r reading, ok bool) {
	if l.zoneName && !l.offset {
		// Go reads GMT+2 without applying it, and refuses GMT+05:30.
		if r.zone = namedOffset().FindString(text); r.zone != "" {
			text = strings.Replace(text, r.zone, "UTC", 1)
		}
	}
	t, err := time.ParseInLocation(l.source, text, time.UTC)
	r.wall = wallOf(t)
	switch {
	case l.offset:
		r.zone = t.Format("-07:00:00")
	case l.zoneName && r.zone == "":
		r.zone, _ = t.Zone()
	}
	return r, err == nil
}
