package rules

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"kafka-adapter/internal/format/record"
)

var numberFunctions = map[string]function{
	"number": {1, 2, number},
	"float":  {1, 1, number},
	"int":    {1, 1, onDecimal(func(d decimal.Decimal) decimal.Decimal { return d.Truncate(0) })},
	"abs":    {1, 1, onDecimal(decimal.Decimal.Abs)},
	"ceil":   {1, 1, onDecimal(decimal.Decimal.Ceil)},
	"floor":  {1, 1, onDecimal(decimal.Decimal.Floor)},
	"round":  {1, 2, func(c *call) value { return c.result(round(c.firstNumber(), c.intOr(1, 0))) }},
	"min":    {1, many, extreme(-1)},
	"max":    {1, many, extreme(+1)},
	"mean":   {1, many, func(c *call) value { return mean(c, c.numbers()) }},
	"median": {1, many, median},

	"roundEven":    {1, 2, roundEven},
	"formatNumber": {2, 3, formatNumber},
}

// groupedNumbers holds, for each decimal mark, the numbers that are written with
// it. Groups must be regular, so that a number with the other mark is refused.
var groupedNumbers = map[string]*regexp.Regexp{
	".": regexp.MustCompile(`^[+-]?(\d*|[1-9]\d{0,2}([,'’\pZ]\d{2,3})*[,'’\pZ]\d{3})(\.\d*)?([eE][+-]?\d+)?$`),
	",": regexp.MustCompile(`^[+-]?(\d*|[1-9]\d{0,2}([.'’\pZ]\d{3})+)(,\d*)?([eE][+-]?\d+)?$`),
}

func number(c *call) value {
	if !c.has(1) {
		return c.firstNumber()
	}
	mark := c.text(1)
	pattern := groupedNumbers[mark]
	if pattern == nil {
		return c.fail(fmt.Errorf(`the decimal mark must be "." or ",", not %s`, record.Excerpt(mark)))
	}
	if c.args[0].Kind() == record.Number {
		return c.args[0]
	}
	text := leadingMinus(strings.TrimSpace(c.text(0)))
	parsed, ok := record.ParseNumber(strings.Map(func(r rune) rune {
		switch {
		case r == rune(mark[0]):
			return '.'
		case strings.ContainsRune("0123456789+-eE", r):
			return r
		}
		return -1
	}, text))
	if !ok || !pattern.MatchString(text) {
		return c.fail(fmt.Errorf("%s is not a number with the decimal mark %q", record.Excerpt(c.text(0)), mark))
	}
	return parsed
}

// leadingMinus respells the negatives of ledgers and ERP exports: (5), 5- and −5.
func leadingMinus(text string) string {
	for _, form := range [][2]string{{"(", ")"}, {"", "-"}, {"−", ""}} {
		rest, opens := strings.CutPrefix(text, form[0])
		if digits, closes := strings.CutSuffix(rest, form[1]); opens && closes {
			return "-" + digits
		}
	}
	return text
}

func onDecimal(calculate func(decimal.Decimal) decimal.Decimal) func(*call) value {
	return func(c *call) value {
		d, ok := c.firstNumber().Decimal()
		if !ok {
			return c.fail(errDigits)
		}
		return record.NewDecimal(calculate(d))
	}
}

// numbers returns the arguments as numbers, with lists spread out.
func (c *call) numbers() []value {
	items := c.flattened(nil, c.args, 0)
	for i, item := range items {
		items[i] = c.result(toNumber(item))
	}
	return items
}

// extreme finds the least or the greatest of numbers, dates or durations.
func extreme(side int) func(*call) value {
	return func(c *call) (best value) {
		for i, item := range c.flattened(nil, c.args, 0) {
			if !isTemporal(item) {
				item = c.result(toNumber(item))
			}
			if i == 0 || c.compare(item, best)*side > 0 {
				best = item
			}
		}
		return best
	}
}

func (c *call) compare(a, b value) int {
	if c.err != nil {
		return 0
	}
	order, err := compare(a, b)
	c.fail(err)
	return order
}

func mean(c *call, numbers []value) value {
	if len(numbers) == 0 {
		return value{}
	}
	total := record.NewInt(0)
	for _, n := range numbers {
		total = c.result(add(total, n))
	}
	return c.result(divide(total, newInt(len(numbers))))
}

func median(c *call) value {
	numbers := c.numbers()
	sorted, err := sortedBy(numbers, numbers, record.NewText("asc"))
	if err != nil || len(numbers) == 0 {
		return c.fail(err)
	}
	middle := sorted.Items()[(len(numbers)-1)/2 : len(numbers)/2+1]
	if len(middle) == 1 {
		return middle[0]
	}
	return mean(c, middle)
}
