package dates

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// A field is a run of one of DateTimeFormatter's letters, or else literal text.
type field struct {
	letter  byte
	count   int
	literal string
}

// goForms holds Go's spelling of each run of letters, by its length. Runs that need more are in formatJava.
var goForms = map[byte][]string{
	'y': {"2006", "06", "2006", "2006"},
	'M': {"1", "01", "Jan", "January"},
	'd': {"2", "02"},
	'D': {"002", "002", "002"},
	'E': {"Mon", "Mon", "Mon", "Monday"},
	'H': {"15", "15"},
	'h': {"3", "03"},
	'a': {"PM"},
	'm': {"4", "04"},
	's': {"5", "05"},
	'S': {".0", ".00", ".000", ".0000", ".00000", ".000000", ".0000000", ".00000000", ".000000000"},
	'X': {"Z0700", "Z0700", "Z07:00"},
	'x': {"-0700", "-0700", "-07:00"},
	'Z': {"-0700", "-0700", "-0700", "", "Z07:00"},
	'z': {"MST", "MST", "MST"},
	'V': {"", "Z07:00"},
}

func isLetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }

// readJava fills in l, or says how to mend its source.
func (l *Layout) readJava() (hint string) {
	var letters, outline string // outline has a digit for each field
	for rest, quoted := l.source, false; rest != "" || quoted; {
		f, size := field{literal: rest[:min(1, len(rest))]}, 1
		switch {
		case rest == "":
			return "close the quote"
		case strings.HasPrefix(rest, "''"):
			size = 2
		case rest[0] == '\'':
			f.literal, quoted = "", !quoted
		case quoted:
		case strings.IndexByte("[]{}#%", rest[0]) >= 0:
			return fmt.Sprintf("put %c in single quotes; optional sections and strftime's fields are not supported", rest[0])
		case isLetter(rune(rest[0])):
			size = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			if f = (field{letter: rest[0], count: size}); f.letter == 'u' {
				f.letter = 'y'
			}
			if forms := goForms[f.letter]; size > len(forms) || forms[size-1] == "" {
				return fmt.Sprintf("%s is not among its fields: the year is yyyy, the day dd, and text goes in single quotes, as in 'T'", rest[:size])
			}
			letters, outline = letters+string(f.letter), outline+"9"
		}
		l.java, outline, rest = append(l.java, f), outline+f.literal, rest[size:]
	}
	has := func(some string) bool { return strings.ContainsAny(letters, some) }
	l.year, l.calendar, l.clock, l.offset, l.zoneName = has("y"), has("MdDE"), has("Hh"), has("XxZ"), has("zV")
	l.findLabel(outline)
	// These are valid in Java, but nearly always slips of the shift key.
	switch {
	case has("D") && has("M"):
		return "D is the day of the year; the day of the month is dd"
	case has("m") && !l.clock && has("yd"), strings.Contains(letters, "ymd"), strings.Contains(letters, "dmy"), strings.Contains(letters, "mdy"):
		return "mm is the minute; the month is MM"
	case !has("m") && (strings.Contains(letters, "HMs") || strings.HasSuffix(letters, "HM") || strings.Contains(letters, "hM")):
		return "MM is the month; the minute is mm"
	case has("S") && has("m") && !has("s"):
		return "S is a fraction of a second; the second is ss"
	case has("h") && !has("a"):
		return "hh counts to 12, and needs a for AM or PM; HH counts to 23"
	}
	return ""
}

func formatJava(fields []field, t time.Time) string {
	var out strings.Builder
	for _, f := range fields {
		if f.letter == 0 {
			out.WriteString(f.literal)
			continue
		}
		text := t.Format(goForms[f.letter][f.count-1])
		switch {
		case f.letter == 'S':
			text = text[1:]
		case f.letter == 'H', f.letter == 'D', f.letter == 'y' && f.count != 2:
			text = fmt.Sprintf("%0*d", f.count, number(text))
		case (f.letter == 'X' || f.letter == 'x') && f.count == 1:
			text = strings.TrimSuffix(text, "00")
		case f.letter == 'V':
			text = cmp.Or(t.Location().String(), text)
		}
		out.WriteString(text)
	}
	return out.String()
}

// digits returns how many digits a field takes, which is none if it is no number.
func (f field) digits() (least, most int) {
	switch {
	case f.letter == 'y' && f.count != 2:
		return f.count, 4
	case f.letter == 'D':
		return f.count, 3
	case f.letter == 'S':
		return f.count, f.count
	case f.count <= 2 && strings.IndexByte("yMdHhms", f.letter) >= 0:
		return f.count, 2
	}
	return 0, 0
}

var (
	leadingOffset = lazy(`^(?:Z|[+-]\d\d(?::?\d\d)?)`)
	leadingZone   = lazy(`^(?:(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?|[A-Za-z]+(?:/[\w+-]+)*)`)
)

func (l *Layout) parseJava(text string) (r reading, ok bool) {
	values := map[byte]int{}
	for i, f := range l.java {
		var taken string
		var value int
		switch least, most := f.digits(); {
		case f.letter == 0:
			if text, ok = strings.CutPrefix(text, f.literal); !ok {
				return r, false
			}
			continue
		case most > 0:
			// As in Hmm, a field leaves the digits that the fields right after it need.
			available := len(text) - len(strings.TrimLeft(text, "0123456789"))
			for _, next := range l.java[i+1:] {
				needed, _ := next.digits()
				available -= needed
				if needed == 0 {
					break
				}
			}
			if available < least {
				return r, false
			}
			taken = text[:min(available, most)]
			value = number(taken)
			if f.letter == 'S' {
				value = nanoseconds(taken)
			} else if f.letter == 'y' && f.count == 2 {
				value += 2000
			}
		case f.letter == 'V':
			taken = leadingZone().FindString(text)
			r.region = taken
		case f.letter == 'z':
			taken = leadingZone().FindString(text)
			r.zone = cmp.Or(r.zone, taken)
		case f.letter == 'X', f.letter == 'x', f.letter == 'Z':
			taken = leadingOffset().FindString(text)
			r.zone = taken
		default:
			taken, value = f.leadingName(text)
		}
		if earlier, twice := values[f.letter]; taken == "" || twice && earlier != value {
			return r, false
		}
		values[f.letter], text = value, text[len(taken):]
	}
	r.wall, ok = wallFrom(values)
	return r, ok && text == ""
}

// leadingName reads the English name of a month, a weekday or a half of the day, in any letter case.
func (f field) leadingName(text string) (taken string, value int) {
	for n := range 12 {
		sample := time.Date(2023, 1, 1+n%7, 12*(n%2), 0, 0, 0, time.UTC) // from a Sunday on
		value = n
		if f.letter == 'M' {
			sample, value = sample.AddDate(0, n, 0), n+1
		}
		if name := sample.Format(goForms[f.letter][f.count-1]); strings.EqualFold(name, text[:min(len(name), len(text))]) {
			return text[:len(name)], value
		}
	}
	return "", 0
}

// wallFrom puts together the values of fields, by their letters.
func wallFrom(values map[byte]int) (time.Time, bool) {
	or := func(letter byte, otherwise int) int {
		if value, has := values[letter]; has {
			return value
		}
		return otherwise
	}
	date, ok := calendarDate(values['y'], or('M', 1), or('d', 1))
	if day, has := values['D']; has {
		date, ok = ordinalDate(values['y'], day)
	}
	hour := or('H', values['h']%12+12*values['a'])
	clock, valid := clockTime(hour, values['m'], values['s'], values['S'])
	wholeDate := values['y'] > 0 && values['d']+values['D'] > 0
	agrees := or('a', hour/12) == hour/12 && (!wholeDate || or('E', int(date.Weekday())) == int(date.Weekday()))
	return date.Add(clock), ok && valid && agrees && values['h'] <= 12
}
