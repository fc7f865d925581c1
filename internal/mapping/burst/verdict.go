package burst

import (
	"fmt"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// heed acts on a verdict of input 1's reader. The value is what the outputs' own rules see as that input.
func (b *Burst) heed(e *Event, verdict *format.Verdict, value record.Value) error {
	if verdict.Rejected != nil {
		return card.About(b.first, b.reject(e, verdict))
	}
	m, vars := b.runner.Map, b.State.Vars
	clear(vars)
	vars[0] = value
	b.showTables()
	mark := b.Unit.Mark()
	for i, out := range m.Outputs {
		if !out.Acknowledges {
			continue
		}
		reply := verdict.Reply(out.Codec)
		if reply.IsNil() {
			continue
		}
		vars[len(m.Inputs)+i] = reply
		if err := b.emit(i, reply); err != nil {
			return card.About(out, b.State.Blame(err))
		}
	}
	return b.auditor.acknowledged(mark, value)
}

// reject has a rejected part kept where bad input goes. An input that is not used up keeps it itself.
func (b *Burst) reject(e *Event, part *format.Verdict) (err error) {
	env, mark := b.runner.Env, b.Unit.Mark()
	if rejecter, ok := b.first.Card.(card.Rejecter); ok {
		err = rejecter.Reject(&b.Burst, env, part)
	} else if e.keep != nil {
		err = e.keep(part)
	}
	if err != nil {
		return err
	}
	env.Warn(fmt.Sprintf("%s: %v", b.first, e.Locate(part.Rejected)))
	return b.auditor.rejected(mark, part.Rejected)
}
