package burst

import (
	"fmt"
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/rules"
)

// request sends the result of output i to a server that answers, and leaves the reply
// in the variable. Under split that is a list, with a reply for each item.
func (b *Burst) request(i int, replier card.Replier, result record.Value, variable *record.Value) error {
	send := func(n int, item record.Value) (record.Value, error) {
		*variable, b.Subject.Item = item, n
		err := b.emit(i, item)
		reply, misfit := replier.Reply()
		if misfit != nil && b.readsBody(i) {
			return reply, misfit
		}
		return reply, err
	}
	if !b.runner.Map.Outputs[i].Split || result.Kind() != record.List {
		reply, err := send(0, result)
		*variable = reply
		return err
	}
	var replies []record.Value
	for n, item := range result.Items() {
		reply, err := send(n, item)
		if err != nil {
			return fmt.Errorf("item %d: %w", n+1, err)
		}
		replies = append(replies, reply)
	}
	*variable = record.NewList(replies)
	return nil
}

// readsBody reports whether a later output may read the body of output i's reply.
func (b *Burst) readsBody(i int) bool {
	m := b.runner.Map
	reads := func(rule *rules.Rule) bool { return rule.MayRead(len(m.Inputs)+i, "body") }
	return slices.ContainsFunc(m.Outputs[i+1:], func(later *mapping.OutputCard) bool { return slices.ContainsFunc(later.Rules, reads) })
}
