package console

import (
	"bytes"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func capture() (c *Console, stdout, stderr *bytes.Buffer) {
	stdout, stderr = new(bytes.Buffer), new(bytes.Buffer)
	return New(nil, stdout, stderr), stdout, stderr
}

func want(t *testing.T, got *bytes.Buffer, lines ...string) {
	t.Helper()
	if text := strings.Join(lines, "\n") + "\n"; got.String() != text {
		t.Errorf("got:\n%s\nwant:\n%s", got, text)
	}
}

func TestLogLines(t *testing.T) {
	c, _, stderr := capture()
	c.Log.Debug("unseen")
	c.Note("only for a terminal")
	c.Log.Info("starting")
	c.Log.With("group", "night batch").WithGroup("at").Warn("skipped", "offset", 7, slog.Group("log", "end", 9))
	c.Warn("one\nkafka-adapter: forged \x1b[2J\xff größe")
	want(t, stderr,
		`kafka-adapter: starting`,
		`kafka-adapter: warning: skipped group="night batch" at.offset=7 at.log.end=9`,
		`kafka-adapter: warning: one\nkafka-adapter: forged \x1b[2J\xff größe`)
}

func TestAnErrorIsFollowedByItsHint(t *testing.T) {
	c, _, stderr := capture()
	c.Error(fault.Hint(errors.New("no topic \u009bx"), "create it"))
	want(t, stderr, `kafka-adapter: error: no topic \u009bx`, "kafka-adapter: hint: create it")
}

func TestCellsCannotBreakATable(t *testing.T) {
	c, stdout, _ := capture()
	if err := c.Table([]string{"NAME", "NOTE"}, [][]string{{"größe", ""}, {"a\tb\nc", "100%"}}); err != nil {
		t.Fatal(err)
	}
	want(t, stdout, "NAME     NOTE", "größe", `a\tb\nc  100%`)
}

func TestProgressIsForTerminalsOnly(t *testing.T) {
	c, _, _ := capture()
	p := c.Progress("sending", 10)
	p.Add(1)
	p.Stop()
	if p != nil {
		t.Error("a buffer got a progress display")
	}
}

func TestProgressMakesWayForAWarning(t *testing.T) {
	for _, total := range []int64{UnknownTotal, 4000} {
		c, _, stderr := capture()
		p := newProgress(c, "sending", total)
		p.Add(2000)
		p.draw()
		if text := stderr.String(); !strings.Contains(text, "sending") || !strings.Contains(text, "2.0") {
			t.Errorf("the display is %q", text)
		}
		c.Warn("slow")
		if text := stderr.String(); !strings.HasSuffix(text, " \rkafka-adapter: warning: slow\n") {
			t.Errorf("the display was not wiped: %q", text)
		}
	}
}
