package copybook

import (
	"cmp"
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
)

// settle passes a group's clauses down to its fields, and measures those.
func (it *Item) settle() error {
	switch {
	case it.counter != nil && it.Max == 0:
		return it.mistake("DEPENDING ON needs OCCURS")
	case it.counter == nil && it.Min > 0:
		return it.mistake("OCCURS with TO needs DEPENDING ON")
	case len(it.Children) == 0:
		return it.measure()
	case it.picture != "":
		return fault.Hint(it.mistake("it has a picture, and also fields below it"), "check the level number of %s", it.Children[0].Label())
	}
	area := 0 // the first of the children that share the current bytes
	for i, child := range it.Children {
		child.inherit(it)
		if !child.Redefines {
			area = i
		} else if !slices.ContainsFunc(it.Children[area:i], child.redefines) {
			return child.mistake("it redefines %s, which is not the field before it on its level", child.redefined)
		}
		if err := child.settle(); err != nil {
			return err
		}
	}
	return nil
}

func (it *Item) redefines(other *Item) bool {
	return it.redefined == "" || strings.EqualFold(it.redefined, other.Label())
}

func (it *Item) inherit(group *Item) {
	it.usage = cmp.Or(it.usage, group.usage)
	it.sync = it.sync || group.sync
	// A group's SIGN clause is only for signed numbers.
	if group.hasSign && !it.hasSign && (it.picture == "" || it.picture[0] == 'S') {
		it.hasSign = true
		it.SignLeading, it.SignSeparate = group.SignLeading, group.SignSeparate
	}
}

// boundary is the multiple that the item's offset must be. Slack bytes go before the groups that a field begins.
func (it *Item) boundary() int {
	switch {
	case it.Kind == Group:
		return it.Children[0].boundary()
	case it.sync && it.Kind == Float:
		return it.Size
	case it.sync && (it.Kind == Binary || it.Kind == Native):
		return min(it.Size, 4)
	}
	return 1
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// place puts the item at an offset, and returns the widest boundary within it.
func (it *Item) place(offset int) (widest int, _ error) {
	it.Offset = offset
	widest = it.boundary()
	start, end := offset, offset
	for _, child := range it.Children {
		if !child.Redefines {
			start = roundUp(end, child.boundary())
		}
		boundary, err := child.place(start)
		if err != nil {
			return 0, err
		}
		widest = max(widest, boundary)
		end = max(end, start+child.Span())
	}
	if it.Kind == Group {
		it.Size = end - offset
	}
	if it.Kind == Group && it.Max > 0 {
		it.Size = roundUp(it.Size, widest)
	}
	if it.Size > (MaxRecord-offset)/max(it.Max, 1) {
		return 0, it.mistake("it makes the record larger than the limit of 1 MiB")
	}
	return widest, nil
}

// findCounters resolves each DEPENDING ON.
func (l *Layout) findCounters() (err error) {
	earlier := map[string][]*Item{}
	l.Root.Walk(func(it *Item) {
		if it.counter != nil && err == nil {
			err = it.findCounter(earlier[strings.ToUpper(it.counter[0])])
		}
		name := strings.ToUpper(it.Label())
		earlier[name] = append(earlier[name], it)
	})
	return err
}

func (it *Item) findCounter(named []*Item) error {
	named = slices.DeleteFunc(slices.Clone(named), func(candidate *Item) bool { return !candidate.isWithin(it.counter[1:]) })
	counter := it.Nearest(named)
	switch {
	case counter == nil:
		return it.mistake("it depends on %s, which is no field before it", strings.Join(it.counter, " OF "))
	case counter.Digits == 0 || counter.Scale != 0 || counter.Max > 0:
		return it.mistake("it depends on %s, which is not one whole number", counter.Name)
	}
	shared := it.Parent
	for !shared.Holds(counter) {
		shared = shared.Parent
	}
	if slices.ContainsFunc(named, func(other *Item) bool { return other != counter && shared.Holds(other) }) {
		return fault.Hint(it.mistake("it depends on %s, and several fields have that name", counter.Name), "add OF and the name of its group")
	}
	it.Counter = counter
	return nil
}

// isWithin reports whether the item lies in groups with those names, from the inside out.
func (it *Item) isWithin(groups []string) bool {
	for group := it.Parent; group != nil && len(groups) > 0; group = group.Parent {
		if strings.EqualFold(group.Name, groups[0]) {
			groups = groups[1:]
		}
	}
	return len(groups) == 0
}
