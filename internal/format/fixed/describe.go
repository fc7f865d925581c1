package fixed

import (
	"fmt"
	"strings"

	"kafka-adapter/internal/format/copybook"
)

// Describe implements format.Describer.
func (c *codec) Describe() []string {
	rows := []string{fmt.Sprintf("records of %d bytes", c.root.Size), "offset   size  field"}
	if c.shortest() < c.root.Size && c.framing != oneLength {
		rows[0] = fmt.Sprintf("records of up to %d bytes", c.root.Size)
	}
	var list func(group *copybook.Item, indent string)
	list = func(group *copybook.Item, indent string) {
		for _, it := range group.Children {
			row := fmt.Sprintf("%6d %6d  %-30s %s", it.Offset, it.Size, indent+it.Label(), c.describe(it))
			rows = append(rows, strings.TrimRight(row, " "))
			list(it, indent+"  ")
		}
	}
	list(c.layout.Root, "")
	return rows
}

func (c *codec) describe(it *copybook.Item) string {
	var facts []string
	if it.Type != "" {
		facts = append(facts, it.Type)
	}
	switch {
	case it.Counter != nil:
		facts = append(facts, fmt.Sprintf("%d to %d times, by %s", it.Min, it.Max, it.Counter.Name))
	case it.Max > 0:
		facts = append(facts, fmt.Sprintf("%d times", it.Max))
	}
	isRecordType := c.layout.Several && it.Parent == c.layout.Root
	if it.Redefines && !isRecordType {
		facts = append(facts, "redefines")
	}
	return strings.Join(facts, ", ")
}
