package admin

import (
	"fmt"
	"strings"

	"kafka-adapter/internal/cli/console"
)

// Row is a line of a listing.
type Row interface {
	headings() []string
	cells() []string
}

// Print writes rows as a table, or as a JSON array.
func Print[R Row](con *console.Console, rows []R, asJSON bool) error {
	if asJSON {
		return con.JSON(rows)
	}
	table := make([][]string, len(rows))
	for i, row := range rows {
		table[i] = row.cells()
	}
	var anyRow R
	return con.Table(anyRow.headings(), table)
}

func (Partition) headings() []string {
	return []string{"TOPIC", "PARTITION", "LEADER", "REPLICAS", "IN-SYNC", "EARLIEST", "END"}
}

func (p Partition) cells() []string {
	return []string{p.Topic, fmt.Sprint(p.Partition), cell(p.Leader), list(p.Replicas), list(p.InSync), cell(p.Earliest), cell(p.End)}
}

func (GroupOffset) headings() []string {
	return []string{"TOPIC", "PARTITION", "EARLIEST", "STORED", "END", "LAG"}
}

func (o GroupOffset) cells() []string {
	return []string{o.Topic, fmt.Sprint(o.Partition), cell(o.Earliest), cell(o.Stored), cell(o.End), cell(o.Lag)}
}

func (Move) headings() []string { return []string{"TOPIC", "PARTITION", "FROM", "TO", "EFFECT"} }

func (m Move) cells() []string {
	return []string{m.Topic, fmt.Sprint(m.Partition), cell(m.From), fmt.Sprint(m.To), m.effect()}
}

func (m Move) effect() string {
	switch {
	case m.From == nil:
		return "starts here"
	case m.To > *m.From:
		return fmt.Sprintf("skips %d", m.To-*m.From)
	case m.To < *m.From:
		return fmt.Sprintf("repeats %d", *m.From-m.To)
	}
	return "none"
}

func cell[N int32 | int64](n *N) string {
	if n == nil {
		return "-"
	}
	return fmt.Sprint(*n)
}

func list(brokers []int32) string {
	if len(brokers) == 0 {
		return "-"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(brokers), "[]"), " ", ",")
}
