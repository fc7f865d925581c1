package ledger_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

// startEDI starts a process that writes X12. Message n of partition p asks for the control number 100p+n+1.
func (s *site) startEDI(keys string, partitions ...work.Partition) *process {
	file, err := yamlfile.Parse("card", "format: x12\ncontrol: number\n"+keys)
	s.must(err)
	_, codec := formats.Read(file.Root().Fields(formats.Keys("output")...), "output", "")
	s.must(file.Err())
	set, err := json.Parse(nil, `{"ISA":{"ISA05":"ZZ","ISA06":"A","ISA07":"ZZ","ISA08":"B"},"GS":{"GS01":"IN","GS08":"004010"},"ST":{"ST01":"810"}}`)
	s.must(err)

	p := &process{site: s, out: ledger.New(s.path(), ledger.Options{
		Roll: s.limits, Envelopes: wrap.For(codec, format.File{Rolled: true}), Warn: func(text string) { fmt.Fprintln(&s.warnings, text) },
	})}
	s.Cleanup(func() { _ = p.out.Close() })
	p.body = func(partition work.Partition, offset int64) []byte {
		stamp := format.Stamp{Number: record.NewInt(100*int64(partition.Index) + offset + 1)}
		body, err := codec.(format.Numbered).AppendStamped(nil, set, stamp)
		s.must(err)
		return body
	}
	p.claim(partitions...)
	return p
}

var numberedSegments = regexp.MustCompile(`\b(ST|GE)\*[^~]*`)

// wantInterchanges compares each file's ST segments, and its GE with the count and the number.
func (s *site) wantInterchanges(want ...string) {
	s.Helper()
	_, got := s.visible()
	for i := range got {
		got[i] = strings.Join(numberedSegments.FindAllString(got[i], -1), " ")
	}
	if !slices.Equal(got, want) {
		s.Errorf("the files hold %q, want %q", got, want)
	}
}

func TestTheNumberOfASetThatIsCutOutIsOnNoOtherFile(t *testing.T) {
	s := newSite(t, ledger.Limits{Records: 100})
	first, other := s.startEDI("", p0), s.startEDI("", p1)
	first.fail(1)
	other.finish(2)
	s.startEDI("", p0).finish(1)
	s.wantInterchanges("ST*810*0001 ST*810*0002 GE*2*101", "ST*810*0001 GE*1*1")
}

func TestSetNumbersHaveNoGapAfterACut(t *testing.T) {
	s := newSite(t, ledger.Limits{Records: 100})
	p := s.startEDI("", p0)
	p.commit(1)
	p.fail(3)
	p.claim(p0)
	p.finish(3)
	s.wantInterchanges("ST*810*0001 GE*1*1", "ST*810*0001 ST*810*0002 GE*2*2")
}

func TestAnInterchangeThatIsCutNeverGetsItsOldCount(t *testing.T) {
	s := newSite(t, ledger.Limits{Records: 100})
	p := s.startEDI("", p0)
	p.commit(1)
	p.fail(3)
	left := s.crash()
	err := left.open().out.Resume(t.Context(), work.Takeover{Reader: "group g", Starts: left.stored, Load: left.load})
	if err == nil || !strings.Contains(err.Error(), "the map has changed") {
		t.Errorf("under another format: got %v", err)
	}
	left.startEDI("line_end: lf", p0).finish(2)
	left.wantInterchanges("ST*810*0001 GE*1*1", "ST*810*0001 GE*1*2")
}
