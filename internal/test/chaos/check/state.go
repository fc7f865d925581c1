package check

import "kafka-adapter/internal/test/chaos/message"

// OncePerOrder checks a map that passes over the messages of an order which it has already written.
// Each order with a sound message is written once. An unsound message is set aside once, unless its order is written.
func (f Findings) OncePerOrder(in *SharedTopic, written, failed []Record) {
	orders, setAside := map[message.ID]bool{}, map[message.ID]bool{}
	for _, r := range written {
		if _, ok := f.locate(in, r.ID); !ok {
			continue
		}
		if orders[r.ID.Order()] {
			f.Add(Duplicated, 1, "%v repeats an order", r)
		}
		if !r.ID.Sound() {
			f.Add(Misrouted, 1, "%v in the output", r)
		}
		orders[r.ID.Order()] = true
	}
	for _, r := range failed {
		if _, ok := f.locate(in, r.ID); !ok {
			continue
		}
		if setAside[r.ID] {
			f.Add(Duplicated, 1, "%v in the error topic", r)
		}
		if r.ID.Sound() {
			f.Add(Misrouted, 1, "%v in the error topic", r)
		}
		setAside[r.ID] = true
	}
	for _, r := range in.Committed {
		if !orders[r.ID.Order()] && !setAside[r.ID] {
			f.Add(Lost, 1, "input %v", r)
		}
	}
}

// Numbered checks that N records have exactly the numbers 1 to N.
func (f Findings) Numbered(records []Record) {
	given := make(map[int64]bool, len(records))
	for _, r := range records {
		if given[r.Number] {
			f.Add(Misnumbered, 1, "%v repeats number %d", r, r.Number)
		}
		given[r.Number] = true
	}
	for number := int64(1); number <= int64(len(records)); number++ {
		if !given[number] {
			f.Add(Misnumbered, 1, "number %d is missing", number)
		}
	}
}
