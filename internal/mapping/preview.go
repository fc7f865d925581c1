package mapping

import (
	"bufio"
	"cmp"
	"fmt"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// preview prints the outputs of a dry run, under a heading for each change of
// destination: messages as JSON lines, and files as they would be written.
type preview struct {
	out       *bufio.Writer
	messages  *header.Writer
	preambles map[work.Route]func() []byte
	heading   string
	openLine  bool
}

func newPreview(r *Runner) *preview {
	p := &preview{out: bufio.NewWriter(r.options.Stdout), preambles: map[work.Route]func() []byte{}}
	p.messages = header.NewWriter(p.out, header.Options{Format: header.JSON})
	for i := range r.destinations {
		if d := &r.destinations[i]; d.file != nil {
			p.preambles[d.file] = d.preamble
		}
	}
	return p
}

// print shows what the units hold, and empties them.
func (p *preview) print(units []*work.Unit) error {
	for _, u := range units {
		if err := eachIn(u, p.message, p.write); err != nil {
			return fault.Default(fault.TargetDown, err)
		}
		u.Rollback()
	}
	return fault.Default(fault.TargetDown, p.out.Flush())
}

func (p *preview) message(m *header.Message) error {
	p.under("topic " + m.Topic)
	return cmp.Or(p.messages.Write(m), p.messages.Flush())
}

func (p *preview) write(file work.Route, data []byte) error {
	p.under(nameOf(file))
	if preamble, first := p.preambles[file]; first {
		delete(p.preambles, file)
		_, _ = p.out.Write(preamble()) // the writer keeps its error for the next call
	}
	if len(data) > 0 {
		p.openLine = data[len(data)-1] != '\n'
	}
	_, err := p.out.Write(data)
	return err
}

func (p *preview) under(heading string) {
	if heading == p.heading {
		return
	}
	if p.openLine {
		fmt.Fprintln(p.out)
	}
	p.heading, p.openLine = heading, false
	fmt.Fprintf(p.out, "==> %s <==\n", heading)
}

func nameOf(to work.Route) string { return to.(interface{ Name() string }).Name() }

func eachIn(u *work.Unit, message func(*header.Message) error, write func(work.Route, []byte) error) error {
	var m header.Message
	return u.Each(func(r *work.Record) error {
		if r.Topic == "" {
			return write(r.Route, r.Data)
		}
		r.Message(&m)
		return message(&m)
	})
}
