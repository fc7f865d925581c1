package burst

import (
	"bytes"
	"io"
	"strconv"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
)

// maxKeyVariable keeps KAFKA_KEY under every system's limit. Past that the
// program could not start, and one message would pass for an outage.
const maxKeyVariable = 16 << 10

// streams is a Burst as a program sees it.
type streams struct{ *Burst }

// Input implements program.Burst.
func (s streams) Input(number int, w io.Writer) error {
	switch {
	case number > len(s.runner.Map.Inputs):
		return nil
	case number > 1:
		_, err := w.Write(s.lookups.Stream(number - 2))
		return err
	case len(s.Messages) == 0:
		return nil
	case s.first.Verbatim():
		_, err := w.Write(s.Messages[0].Value)
		return err
	case s.toProgram == nil:
		s.toProgram = header.NewWriter(w, s.first.StreamOptions(s.runner.Env.WarnOnce))
	}
	s.toProgram.Reset(w)
	for i := range s.Messages {
		if err := s.toProgram.Write(&s.Messages[i]); err != nil {
			return card.About(s.first, err)
		}
	}
	return s.toProgram.Flush()
}

// Output implements program.Burst.
func (s streams) Output(number int, r io.Reader) error {
	if number > len(s.emitters) {
		_, _ = io.Copy(s.runner.Env.Stderr, r) // with no output card, what it prints is only a log
		return nil
	}
	emitter := s.emitters[number-1]
	if emitter == nil {
		return nil
	}
	return card.About(s.runner.Map.Outputs[number-1], emitter.Stream(r))
}

// Env implements program.Burst.
func (s streams) Env() []string {
	if len(s.Messages) != 1 || !s.first.HasMessages() {
		return nil
	}
	m := &s.Messages[0]
	env := []string{
		"KAFKA_TOPIC=" + m.Topic,
		"KAFKA_PARTITION=" + strconv.Itoa(int(m.Partition)),
		"KAFKA_OFFSET=" + strconv.FormatInt(m.Offset, 10),
		"KAFKA_TIMESTAMP=" + strconv.FormatInt(m.Timestamp, 10),
	}
	if m.Key != nil && len(m.Key) <= maxKeyVariable && bytes.IndexByte(m.Key, 0) < 0 {
		env = append(env, "KAFKA_KEY="+string(m.Key))
	}
	return env
}
