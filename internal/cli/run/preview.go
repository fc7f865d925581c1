package run

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/rehearsal"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// preview prints the outputs of a dry run, under a heading for each change of
// destination: messages as JSON lines, and files as they would be written.
type preview struct {
	recorder rehearsal.Recorder
	out      *bufio.Writer
	messages *header.Writer
	heading  string
	openLine bool
	// hides, unless it is nil, tells which records may hold a secret.
	hides func(work.Route) bool
}

func newPreview(w io.Writer) *preview {
	p := &preview{out: bufio.NewWriter(w)}
	p.messages = header.NewWriter(p.out, header.Options{Format: header.JSON})
	return p
}

// print shows what a unit holds, and empties it.
func (p *preview) print(u *work.Unit) error {
	return fault.Default(fault.TargetDown, p.recorder.Drain(u, p.write))
}

// finish shows the ends of the files.
func (p *preview) finish() error {
	return cmp.Or(fault.Default(fault.TargetDown, p.recorder.Finish(p.write)), p.flush())
}

func (p *preview) flush() error { return fault.Default(fault.TargetDown, p.out.Flush()) }

func (p *preview) write(w *rehearsal.Write) error {
	if p.hides != nil && p.hides(w.Route) {
		p.under(hidden) // even a topic or a path may be computed from it
		return nil
	}
	if w.Message != nil {
		p.under("topic " + w.Message.Topic)
		return cmp.Or(p.messages.Write(w.Message), p.messages.Flush())
	}
	p.under(w.Name)
	if len(w.Data) > 0 {
		p.openLine = w.Data[len(w.Data)-1] != '\n'
	}
	_, err := p.out.Write(w.Data)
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
