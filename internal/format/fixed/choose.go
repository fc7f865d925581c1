package fixed

import (
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/copybook"
	"kafka-adapter/internal/format/record"
)

// choice is a variant with the rule that says when it applies.
type choice struct {
	name    string
	variant *node
	rule    format.Condition
	reads   []variable
}

// variable is a field that a rule reads.
type variable struct {
	index int
	field *node
	// moves says that the field keeps its distance to the variant, and not to the record's start.
	moves bool
}

// CompileConditions implements format.Conditional.
func (c *codec) CompileConditions(compile format.Compiler) {
	if c.choose == nil {
		return
	}
	names, fields := c.spellings()
	c.variables = len(names)
	for _, entry := range c.choose {
		rule := compile(entry.Value, names)
		if rule == nil {
			return
		}
		var known []string
		found := false
		c.eachVariant(func(a *area, variant *node, name string) {
			known = append(known, name)
			if copybook.Fold(name) == copybook.Fold(entry.Key) {
				found = true
				a.choices = append(a.choices, choice{name, variant, rule, c.variablesOf(entry.Value, rule, variant, fields)})
			}
		})
		if !found {
			err := fmt.Errorf("%s is neither one of several 01 levels nor part of a REDEFINES", entry.Key)
			entry.Value.Check(suggest.Hint(err, entry.Key, known, "validate lists the fields"))
		}
	}
}

// spellings returns the names that rules may use, and the fields that have each.
func (c *codec) spellings() (names []string, fields [][]*copybook.Item) {
	index := map[string]int{}
	c.layout.Root.Walk(func(it *copybook.Item) {
		if it.Name == "" || it == c.layout.Root {
			return
		}
		plain := strings.NewReplacer("-", "_", " ", "_").Replace(it.Name)
		for _, name := range []string{plain, strings.ToUpper(plain), strings.ToLower(plain)} {
			i, known := index[name]
			if !known {
				i = len(names)
				index[name] = i
				names = append(names, name)
				fields = append(fields, nil)
			}
			fields[i] = append(fields[i], it)
		}
	})
	return names, fields
}

// eachVariant visits the items that share their bytes. A FILLER group goes by the first name in it.
func (c *codec) eachVariant(visit func(a *area, variant *node, name string)) {
	c.layout.Root.Walk(func(group *copybook.Item) {
		for _, a := range c.nodes[group].areas {
			for _, variant := range a.variants {
				if name := firstName(variant.Item); len(a.variants) > 1 && name != "" {
					visit(a, variant, name)
				}
			}
		}
	})
}

func firstName(group *copybook.Item) (name string) {
	group.Walk(func(it *copybook.Item) {
		if name == "" {
			name = it.Name
		}
	})
	return name
}

// variablesOf finds the fields that a rule reads. Of several with one name, it takes the nearest to the variant.
func (c *codec) variablesOf(source yamlfile.Value, rule format.Condition, variant *node, fields [][]*copybook.Item) (reads []variable) {
	for i, named := range fields {
		if !rule.Uses(i) {
			continue
		}
		field := variant.Nearest(named)
		moves := field.Max == 0 && tableAbove(field) == tableAbove(variant.Item) && !c.variesBetween(field.Offset, variant.Offset)
		stays := field.Max == 0 && tableAbove(field) == nil && !c.variesBetween(0, field.Offset)
		if !moves && !stays {
			source.Check(fault.Hint(fmt.Errorf("%s has no one place, as it is in or behind a table", field.Name), "choose by a field that comes before the table"))
		}
		reads = append(reads, variable{index: i, field: c.nodes[field], moves: moves})
	}
	return reads
}

func tableAbove(it *copybook.Item) *copybook.Item {
	above := it.Parent
	for above != nil && above.Max == 0 {
		above = above.Parent
	}
	return above
}

// variesBetween reports whether a table whose size varies ends between two offsets.
func (c *codec) variesBetween(a, b int) (varies bool) {
	var search func(group *node)
	search = func(group *node) {
		for _, area := range group.areas {
			// A REDEFINES keeps its size. Each of several 01 levels has tables of its own.
			if len(area.variants) > 1 && group != c.root {
				continue
			}
			for _, n := range area.variants {
				end := n.Offset + n.Span()
				varies = varies || n.counter != nil && min(a, b) < end && end <= max(a, b)
				search(n)
			}
		}
	}
	search(c.root)
	return varies && !c.keepsMax
}

// pick returns the first variant whose rule holds.
func (d *decoder) pick(a *area) (*node, error) {
	for _, choice := range a.choices {
		for _, read := range choice.reads {
			offset := read.field.Offset
			if read.moves {
				offset += d.shift
			}
			d.vars[read.index] = record.Value{}
			if offset >= len(d.data) { // a shorter variant lacks the field
				continue
			}
			v, err := d.field(read.field, offset)
			if err != nil {
				return nil, fmt.Errorf("choose %s: %w", choice.name, err)
			}
			d.vars[read.index] = v
		}
		holds, err := choice.rule.Test(d.vars)
		if err != nil {
			return nil, fault.New(fault.BadInput, "choose %s: %w", choice.name, err)
		}
		if holds {
			return choice.variant, nil
		}
	}
	return nil, d.noneHolds(a)
}

func (d *decoder) noneHolds(a *area) error {
	var names, seen []string
	for _, choice := range a.choices {
		names = append(names, choice.name)
		for _, read := range choice.reads {
			if fact := read.field.Name + " is " + excerpt(d.vars[read.index]); !slices.Contains(seen, fact) {
				seen = append(seen, fact)
			}
		}
	}
	problem := "choose has no rule that holds, among " + strings.Join(names, ", ")
	if seen != nil {
		problem += ": " + strings.Join(seen, ", ")
	}
	return fault.Hint(fault.New(fault.BadInput, "%s", problem), "add a rule for such records; true, as the last, names a default")
}
