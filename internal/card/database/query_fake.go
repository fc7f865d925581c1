package database

import (
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

// fakeCall is the card.Query of a test.
type fakeCall struct {
	*call
	answers []card.Answer
}

// Each gives the first answer that fits. To find no row where a test has said nothing would hide a mistake in the test.
func (c *fakeCall) Each(b *card.Burst, arguments record.Value, visit func(record.Value) error) error {
	i := slices.IndexFunc(c.answers, func(a card.Answer) bool { return c.fits(a, arguments) })
	if i < 0 {
		b.Spoiled = fault.Refuse(fmt.Sprintf("the test has no answer to %s with %s", record.Excerpt(c.written.SQL), asJSON(arguments)),
			"add one under queries; rows: [] is no row")
		return b.Spoiled
	}
	for _, row := range c.answers[i].Rows {
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

func (c *fakeCall) fits(a card.Answer, arguments record.Value) bool {
	plain := func(sql string) string { return strings.ToLower(strings.Join(strings.Fields(sql), " ")) }
	differs := func(want record.Field) bool {
		got, _ := arguments.Get(want.Name)
		return spelling(got) != spelling(want.Value)
	}
	return strings.Contains(plain(c.written.SQL), plain(a.SQL)) && !slices.ContainsFunc(a.With, differs)
}

// spelling is the same for 7 and "7", as a database would take either for a column.
func spelling(v record.Value) string {
	if key, ok := v.Content().Key(); ok {
		return key
	}
	return asJSON(v)
}

func asJSON(v record.Value) string {
	text, _ := json.Append(nil, v) // what has no JSON shows as far as it goes
	return string(text)
}
