package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"kafka-adapter/internal/format/record"
)

// A numberPattern says how formatNumber writes a number, as #,##0.00 does.
type numberPattern struct {
	positive, negative      affixes
	grouped                 bool
	leastDigits             int // before the decimal mark
	leastPlaces, mostPlaces int
}

type affixes struct{ before, after string }

var (
	numberPatterns = memo[numberPattern]{build: parseNumberPattern}

	// The text around the digits has no character to which Java or Excel gives a meaning.
	numberPatternParts = regexp.MustCompile(`^([^#0-9.,;%‰¤'"]*)([#0]+|[#0]{1,3}(?:,[#0]{3})+)(?:\.(0*)(#*))?([^#0-9.,;%‰¤'"]*)$`)
)

func parseNumberPattern(text string) (numberPattern, error) {
	positive, negative, hasNegative := strings.Cut(text, ";")
	parts, negativeParts := numberPatternParts.FindStringSubmatch(positive), numberPatternParts.FindStringSubmatch(negative)
	if parts == nil || hasNegative && negativeParts == nil || strings.Contains(strings.ReplaceAll(parts[2], ",", ""), "0#") {
		return numberPattern{}, hinted(`a pattern always has a decimal point; for a decimal comma, add "," as the third argument`,
			"%s is not a pattern such as #,##0.00", record.Excerpt(text))
	}
	pattern := numberPattern{
		positive:    affixes{parts[1], parts[5]},
		negative:    affixes{"-" + parts[1], parts[5]},
		grouped:     strings.Contains(parts[2], ","),
		leastDigits: strings.Count(parts[2], "0"),
		leastPlaces: len(parts[3]),
		mostPlaces:  len(parts[3]) + len(parts[4]),
	}
	if max(pattern.leastDigits, pattern.mostPlaces) > record.MaxDigits {
		return numberPattern{}, errDigits
	}
	if hasNegative {
		pattern.negative = affixes{negativeParts[1], negativeParts[5]}
	}
	if pattern.negative == pattern.positive {
		return numberPattern{}, hinted("put a sign in the part after ;", "the pattern %s would hide that a number is negative", record.Excerpt(text))
	}
	return pattern, nil
}

func formatNumber(c *call) value {
	x, mark := c.firstNumber(), c.textOr(2, ".")
	pattern, err := numberPatterns.get(c.text(1))
	if !c.succeeds(err) {
		return value{}
	}
	separator, known := map[string]string{".": ",", ",": "."}[mark]
	if !known {
		return c.fail(fmt.Errorf(`the decimal mark must be "." or ",", not %s`, record.Excerpt(mark)))
	}
	exact, ok := x.Decimal()
	if !ok {
		return c.fail(errDigits)
	}
	rounded := exact.Round(int32(pattern.mostPlaces))
	whole, places, _ := strings.Cut(rounded.Abs().StringFixed(int32(pattern.mostPlaces)), ".")
	digits := strings.Repeat("0", max(0, pattern.leastDigits-len(whole))) + whole
	if pattern.grouped {
		digits = groupThousands(digits, separator)
	}
	places = places[:max(pattern.leastPlaces, len(strings.TrimRight(places, "0")))]
	if places != "" {
		digits += mark + places
	}
	around := pattern.positive
	if rounded.IsNegative() {
		around = pattern.negative
	}
	return record.NewText(around.before + digits + around.after)
}

func groupThousands(digits, separator string) string {
	first := cmp.Or(len(digits)%3, 3)
	groups := []string{digits[:first]}
	for i := first; i < len(digits); i += 3 {
		groups = append(groups, digits[i:i+3])
	}
	return strings.Join(groups, separator)
}

// roundEven is round, but a half goes to the even digit.
func roundEven(c *call) value {
	exact, ok := c.firstNumber().Decimal()
	places := c.intOr(1, 0)
	if !ok || places > record.MaxDigits || places < -record.MaxDigits {
		return c.fail(errDigits)
	}
	return record.NewDecimal(exact.RoundBank(int32(places)))
}
