package card

import (
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
)

// FileCompiler is an output that has rules about its files as a whole.
type FileCompiler interface {
	// CompileFile is called as Compiler.Compile is. The rules of ofFile have one variable, file.
	CompileFile(ofRecord, ofFile CompileFunc)
}

// Totals are the rules of a card's key totals.
type Totals struct {
	Names []string
	Rules []*rules.Rule
}

// CompileTotals reads that key.
func CompileTotals(value yamlfile.Value, compile CompileFunc) (t Totals) {
	for _, entry := range value.Entries() {
		t.Names = append(t.Names, entry.Key)
		t.Rules = append(t.Rules, compile(entry.Value.Required()))
	}
	return t
}

// Share returns what the record in s adds to each total.
func (t Totals) Share(s *rules.State) (format.Totals, error) {
	share := make(format.Totals, len(t.Rules))
	for i, rule := range t.Rules {
		number, err := rule.Number(s)
		if err != nil {
			return nil, fmt.Errorf("totals: %s: %w", t.Names[i], err)
		}
		share[i] = number
	}
	return share, nil
}

// Value returns sums as rules see them.
func (t Totals) Value(sums format.Totals) record.Value {
	fields := make([]record.Field, len(t.Names))
	for i, name := range t.Names {
		fields[i].Set(name, record.NewDecimal(sums.At(i)))
	}
	return record.NewObject(fields)
}

// Describe spells out what a file holds, for an error.
func (t Totals) Describe(held format.Tally) string {
	figures := []string{fmt.Sprintf("file.records = %d", held.Records)}
	for i, name := range t.Names {
		figures = append(figures, "file.totals."+name+" = "+held.Totals.Spell(i))
	}
	return strings.Join(figures, ", ")
}

// CompileAbout compiles a rule about a file, and refuses one that reads a total which t lacks, or any but the given fields.
func (t Totals) CompileAbout(value yamlfile.Value, compile CompileFunc, fields ...string) *rules.Rule {
	rule := compile(value)
	if rule == nil {
		return nil
	}
	for _, path := range rule.Paths() {
		switch names := path.Names; {
		case len(names) == 1 && !slices.Contains(fields, names[0]):
			value.Check(suggest.Hint(fmt.Errorf("there is no file.%s here", names[0]), names[0], fields, "file has "+strings.Join(fields, ", ")))
		case len(names) == 2 && names[0] == "totals" && !slices.Contains(t.Names, names[1]):
			value.Check(suggest.Hint(fmt.Errorf("there is no total %q", names[1]), names[1], t.Names, "define it under totals"))
		}
	}
	return rule
}
