package run

import (
	"encoding/json"
	"io"
	"os"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/overrides"
)

const summaryVersion = 1

// summary is what -AE writes. Inputs count what was read; the rest counts what was committed.
type summary struct {
	Version    int           `json:"version"`
	Map        string        `json:"map"`
	DryRun     bool          `json:"dry_run,omitempty"`
	Code       int           `json:"code"`
	Error      string        `json:"error,omitempty"`
	Started    time.Time     `json:"started"`
	Seconds    float64       `json:"seconds"`
	Bursts     int64         `json:"bursts"`
	SetAside   int64         `json:"set_aside"`
	Duplicates int64         `json:"duplicates,omitempty"`
	Inputs     []cardSummary `json:"inputs,omitempty"`
	Outputs    []cardSummary `json:"outputs,omitempty"`
	Puts       card.Traffic  `json:"puts"`

	spare []*counts // for the next units
}

// cardSummary is one card's part of a summary.
type cardSummary struct {
	Card int    `json:"card"`
	Name string `json:"name,omitempty"`
	card.Traffic
}

func newSummary(m *mapping.Map, dryRun bool) *summary {
	s := &summary{DryRun: dryRun, Started: time.Now()}
	for _, in := range m.Inputs {
		s.Inputs = append(s.Inputs, cardSummary{Card: in.Number, Name: in.Name})
	}
	for _, out := range m.Outputs {
		s.Outputs = append(s.Outputs, cardSummary{Card: out.Number, Name: out.Name})
	}
	return s
}

// writeSummary writes the summary if -AE asks for it, and returns the run's outcome.
// A summary that cannot be written does not change that: a script that saw a
// failure would run the map again, and double its outputs.
func writeSummary(run overrides.Run, s *summary, outcome error, o Options) error {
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

func (s *summary) write(path string, fallback io.Writer) error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	text = append(text, '\n')
	if path != "" {
		return os.WriteFile(path, text, 0o666)
	}
	_, err = fallback.Write(text)
	return err
}
