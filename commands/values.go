package commands

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"kafka-adapter/header"
	"kafka-adapter/internal/config/textfile"
)

// An applier checks one value and stores it in a draft.
type applier = func(d *draft, value string) error

func accept(*draft, string) error { return nil }

func text[T ~string](field func(*draft) *T) applier {
	return func(d *draft, value string) error {
		*field(d) = T(value)
		return nil
	}
}

// identifier is text that travels in a string of Kafka's protocol.
func identifier(field func(*draft) *string) applier {
	return func(d *draft, value string) error {
		switch {
		case len(value) > math.MaxInt16:
			return fmt.Errorf("expected at most %d bytes", math.MaxInt16)
		case !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
			return errors.New("expected text on one line, without control characters")
		}
		*field(d) = value
		return nil
	}
}

func switchOn(field func(*draft) *bool) applier {
	return func(d *draft, _ string) error {
		*field(d) = true
		return nil
	}
}

func boolean(field func(*draft) *bool) applier {
	return choice(field, "true or false", map[string]bool{"true": true, "false": false})
}

// choice stores what a keyword means. The keys of meanings are in lower case.
func choice[T any](field func(*draft) *T, expected string, meanings map[string]T) applier {
	return func(d *draft, value string) error {
		meaning, ok := meanings[strings.ToLower(plainDash(strings.TrimSpace(value)))]
		if !ok {
			return errors.New("expected " + expected)
		}
		*field(d) = meaning
		return nil
	}
}

// keyword stores one of the keywords, spelled as it is here.
func keyword[T ~string](field func(*draft) *T, keywords ...T) applier {
	meanings := map[string]T{}
	var names []string
	for _, keyword := range keywords {
		meanings[strings.ToLower(string(keyword))] = keyword
		names = append(names, string(keyword))
	}
	return choice(field, either(names), meanings)
}

// only accepts the values that ask for what is done anyway.
func only(supported ...string) applier {
	return func(_ *draft, value string) error {
		for _, keyword := range supported {
			if strings.EqualFold(value, keyword) {
				return nil
			}
		}
		return fmt.Errorf("only %s is supported", either(supported))
	}
}

// either joins alternatives as "a, b or c".
func either(names []string) string {
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

func number[T int | int32 | int64](least, most int64, field func(*draft) *T) applier {
	return func(d *draft, value string) error {
		n, err := parseNumber(value, least, most)
		*field(d) = T(n)
		return err
	}
}

func parseNumber(value string, least, most int64) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
	switch {
	case err == nil && n >= least && n <= most:
		return n, nil
	case most == math.MaxInt64:
		return 0, fmt.Errorf("expected a whole number from %d up, in digits only", least)
	}
	return 0, fmt.Errorf("expected a whole number from %d to %d, in digits only", least, most)
}

func countOrAll(least int64, field func(*draft) *int64) applier {
	return func(d *draft, value string) error {
		if strings.EqualFold(value, "S") {
			*field(d) = Unlimited
			return nil
		}
		n, err := parseNumber(value, least, math.MaxInt64)
		if err != nil {
			return fmt.Errorf("expected a whole number from %d up, or S for no limit", least)
		}
		*field(d) = n
		return nil
	}
}

var decimalNumber = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)$`)

// parseDuration reads a number, which may have a fraction, in the given unit.
func parseDuration(value, unit string) (time.Duration, bool) {
	value = strings.TrimSpace(value)
	duration, err := time.ParseDuration(value + unit)
	return duration, err == nil && decimalNumber.MatchString(value)
}

// longestTimeout is the bound of Kafka's protocol on timeouts.
const longestTimeout = math.MaxInt32 * time.Millisecond

func millis(least time.Duration, field func(*draft) *time.Duration) applier {
	return func(d *draft, value string) error {
		duration, ok := parseDuration(value, "ms")
		if value == strconv.FormatInt(math.MaxInt64, 10) { // Java's Long.MAX_VALUE, for "no limit"
			duration, ok = longestTimeout, true
		}
		if !ok || duration < least*time.Millisecond || duration > longestTimeout {
			return fmt.Errorf("expected milliseconds from %d to %d, without a unit", int64(least), math.MaxInt32)
		}
		*field(d) = duration
		return nil
	}
}

func setListen(d *draft, value string) error {
	wait, ok := Forever, strings.EqualFold(value, "S")
	if !ok {
		wait, ok = parseDuration(value, "s")
	}
	if !ok {
		return errors.New("expected seconds, such as 30 or 0.5, or S to wait for ever")
	}
	d.consumer.Listen = wait
	return nil
}

func setBatchSize(d *draft, value string) error {
	size, err := parseNumber(value, 0, math.MaxInt32)
	// Java's 0 turns batching off, while 0 in the settings means no limit.
	d.producer.Delivery.BatchSize = int(max(size, 1))
	return err
}

func addHeader(d *draft, value string) error {
	name, content, found := strings.Cut(value, "=")
	if !found || name == "" || !utf8.ValidString(name) {
		return errors.New("expected name=value, in quotes if it holds a space")
	}
	d.producer.Headers = append(d.producer.Headers, header.Field{Key: []byte(name), Value: []byte(content)})
	return nil
}

func isListSeparator(r rune) bool { return r == ',' || r == ';' || textfile.IsSpace(r) }

func splitList(value string) []string { return strings.FieldsFunc(value, isListSeparator) }
