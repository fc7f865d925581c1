package burst

import (
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/mapping/audit"
	"kafka-adapter/internal/work"
)

// destinations counts what the unit has gained since mark, in the order of first use.
func (a *auditor) destinations(mark work.Mark) (found []audit.Destination, _ error) {
	indexes := map[audit.Destination]int{}
	count := func(to work.Route, topic string) {
		destination := a.destination(to, topic)
		i, known := indexes[destination]
		if !known {
			i = len(found)
			indexes[destination] = i
			found = append(found, destination)
		}
		found[i].Records++
	}
	for _, route := range a.earlier {
		count(route, "")
	}
	a.earlier = a.earlier[:0]
	for i, writer := range a.runner.Writers {
		// An output that has no part in the commit has sent its records during the burst.
		if writer != nil && writer.Route().Output() == nil && a.runner.Env.Live() {
			for range a.Tally[i].Messages - a.counted[i].Messages {
				count(writer.Route(), "")
			}
		}
	}
	copy(a.counted, a.Tally)
	err := a.Unit.EachSince(mark, count)
	return found, err
}

func (a *auditor) destination(to work.Route, topic string) (d audit.Destination) {
	if topic != "" {
		return audit.Destination{Kind: "topic", Name: topic}
	}
	if destined, ok := to.(card.Destined); ok {
		d.Kind, d.Name = destined.Destination()
		return d
	}
	// Any other name of the place might hold a secret.
	i := slices.IndexFunc(a.runner.Writers, func(w card.Writer) bool { return w != nil && w.Route() == to })
	if i < 0 {
		return audit.Destination{Kind: "call", Name: "PUT"}
	}
	return audit.Destination{Kind: "output", Name: a.runner.Map.Outputs[i].Variable()}
}
