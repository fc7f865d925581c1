package mapping

import (
	"encoding/json"
	"io"
	"os"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/work"
)

const summaryVersion = 1

// runSummary is what -AE writes. Inputs count what was read; the rest counts what was committed.
type runSummary struct {
	Version  int           `json:"version"`
	Map      string        `json:"map"`
	DryRun   bool          `json:"dry_run,omitempty"`
	Code     int           `json:"code"`
	Error    string        `json:"error,omitempty"`
	Started  time.Time     `json:"started"`
	Seconds  float64       `json:"seconds"`
	Bursts   int64         `json:"bursts"`
	SetAside int64         `json:"set_aside"`
	Inputs   []cardSummary `json:"inputs,omitempty"`
	Outputs  []cardSummary `json:"outputs,omitempty"`
	Puts     traffic       `json:"puts"`
}

// cardSummary is one card's part of a runSummary.
type cardSummary struct {
	Card int    `json:"card"`
	Name string `json:"name,omitempty"`
	traffic
}

// traffic counts messages or records, and the bytes of their values.
type traffic struct {
	Messages int64 `json:"messages"`
	Bytes    int64 `json:"bytes"`
}

func (t *traffic) add(bytes int) { t.merge(traffic{Messages: 1, Bytes: int64(bytes)}) }

func (t *traffic) merge(other traffic) {
	t.Messages += other.Messages
	t.Bytes += other.Bytes
}

// A unit counts its bursts, the messages that it sets aside, and then the messages
// and the bytes of each output and of the PUT calls. They count once it has committed.
const (
	burstCounter = iota
	setAsideCounter
	trafficCounters
)

func countBurst(u *work.Unit, tally []traffic) {
	count(u, burstCounter, 1)
	for i, t := range tally {
		count(u, trafficCounters+2*i, t.Messages)
		count(u, trafficCounters+2*i+1, t.Bytes)
	}
}

func (s *runSummary) sumCounters(units []*work.Unit) []int64 {
	sums := make([]int64, trafficCounters+2*(len(s.Outputs)+1))
	for _, u := range units {
		for i, n := range countersOf(u) {
			sums[i] += n
		}
	}
	return sums
}

func (s *runSummary) add(sums []int64) {
	s.Bursts += sums[burstCounter]
	s.SetAside += sums[setAsideCounter]
	of := func(i int) traffic { return traffic{sums[trafficCounters+2*i], sums[trafficCounters+2*i+1]} }
	for i := range s.Outputs {
		s.Outputs[i].merge(of(i))
	}
	s.Puts.merge(of(len(s.Outputs)))
}

func (m *Map) newSummary(dryRun bool) *runSummary {
	s := &runSummary{DryRun: dryRun, Started: time.Now()}
	for _, in := range m.inputs {
		s.Inputs = append(s.Inputs, cardSummary{Card: in.number, Name: in.name})
	}
	for _, out := range m.outputs {
		s.Outputs = append(s.Outputs, cardSummary{Card: out.number, Name: out.name})
	}
	return s
}

// audit writes the summary if -AE asks for it, and returns the run's outcome.
// A summary that cannot be written does not change that: a script that saw a
// failure would run the map again, and double its outputs.
func audit(run overrides.Run, s *runSummary, outcome error, o OpenOptions) error {
	if !run.Set.Audit {
		return outcome
	}
	s.Version, s.Map, s.Code = summaryVersion, run.Map, fault.ExitCode(outcome)
	s.Seconds = float64(time.Since(s.Started).Milliseconds()) / 1000
	s.Started = s.Started.UTC().Truncate(time.Millisecond)
	if outcome != nil {
		s.Error = fault.Describe(outcome)
	}
	if err := s.write(run.Set.AuditFile, o.Stderr); err != nil {
		o.Log.Warn("the summary of -AE was not written: " + err.Error())
	}
	return outcome
}

func (s *runSummary) write(path string, fallback io.Writer) error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	if text = append(text, '\n'); path != "" {
		return os.WriteFile(path, text, 0o666)
	}
	_, err = fallback.Write(text)
	return err
}

type counters []int64

func (*counters) Settle(bool) {}

func count(u *work.Unit, counter int, n int64) {
	if len(u.Followers()) == 0 {
		u.Follow(new(counters))
	}
	c := u.Followers()[0].(*counters)
	for len(*c) <= counter {
		*c = append(*c, 0)
	}
	(*c)[counter] += n
}

func countersOf(u *work.Unit) counters {
	if len(u.Followers()) == 0 {
		return nil
	}
	return *u.Followers()[0].(*counters)
}
