package console

import (
	"bytes"
	"encoding/json"
	"strings"
	"text/tabwriter"
)

// Table prints rows in aligned columns on Stdout, under headings if there are any.
func (c *Console) Table(headings []string, rows [][]string) error {
	if len(headings) > 0 {
		rows = append([][]string{headings}, rows...)
	}
	var aligned bytes.Buffer
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Printable(cell)
		}
		_, _ = columns.Write([]byte(strings.Join(cells, "\t") + "\n")) // a buffer takes every write
	}
	_ = columns.Flush()
	var text strings.Builder
	for line := range strings.Lines(aligned.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return c.Printf("%s", text.String())
}

// JSON prints a listing on Stdout as one indented JSON value.
func (c *Console) JSON(listing any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(listing); err != nil {
		return err
	}
	return c.Printf("%s", text.Bytes())
}
