package rules_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
)

// A fakeHost answers a GET with its command, in which holes stand in braces.
// Some commands fail, in the way that they name.
type fakeHost struct {
	calls  []rules.Call
	queued []string
}

func (h *fakeHost) prepare(call rules.Call) (int, error) {
	if call.Alias != "KAFKA" && call.Alias != "FILE" {
		return 0, fault.New(fault.Usage, "unknown adapter")
	}
	h.calls = append(h.calls, call)
	return len(h.calls) - 1, nil
}

func (h *fakeHost) command(id int, holes []string) (string, error) {
	text := h.calls[id].Literals[0]
	for i, hole := range holes {
		text += "{" + hole + "}" + h.calls[id].Literals[i+1]
	}
	return text, map[string]error{
		"down":      fault.New(fault.SourceDown, "no broker"),
		"unsorted":  errors.New("disk full"),
		"unfit":     fault.New(fault.BadOutput, "not a topic"),
		"cancelled": context.Canceled,
	}[text]
}

func (*fakeHost) Query(int, record.Value, func(record.Value) error) error { return nil }

func (h *fakeHost) Get(id int, holes []string) ([]byte, error) {
	text, err := h.command(id, holes)
	if err != nil || text == "none" {
		return nil, err
	}
	return []byte(text), nil
}

func (h *fakeHost) Put(id int, holes []string, data []byte) error {
	text, err := h.command(id, holes)
	if err == nil {
		h.queued = append(h.queued, text+"="+string(data))
	}
	return err
}

func (h *fakeHost) Mark() func() error {
	mark := len(h.queued)
	return func() error { h.queued = h.queued[:mark]; return nil }
}

func TestCalls(t *testing.T) {
	for _, test := range []struct {
		rule, want string
		queued     []string
	}{
		{rule: `GET("kafka", "-TP a-" + order.value.region + " -QTY " + (1 + 2))`, want: `"-TP a-{eu} -QTY {3}"`},
		{rule: `GET("KAFKA", "-TP " + ("a" + row.id) + row.qty)`, want: `"-TP a{007}{10}"`},
		{rule: `let base = "-SRV b"; GET("KAFKA", base + " -TP " + lower("X -TP Y"))`, want: `"-SRV b -TP {x -tp y}"`},
		{rule: `GET("KAFKA", "-TP " + (true ? "a -KEY k" : "b"))`, want: `"-TP {a -KEY k}"`},
		{rule: `GET("KAFKA", "none")`, want: `null`},
		{rule: `map([1, 2], PUT("KAFKA", "t" + #, # * 1.5))`, want: `[null,null]`, queued: []string{"t{1}=1.5", "t{2}=3.0"}},
		{rule: `PUT("KAFKA", "t", ""); PUT("KAFKA", "t", nil)`, want: `null`},
		{rule: `[LASTERRORCODE(), LASTERRORMSG(), VALID(1, FAIL("unused"))]`, want: `[0,"",1]`},
		{rule: `VALID(1 / 0, [LASTERRORCODE(), LASTERRORMSG()])`, want: `[11,"division by zero"]`},
		{rule: `VALID(GET("KAFKA", "down"), [LASTERRORCODE(), LASTERRORMSG()])`, want: `[12,"GET: no broker"]`},
		{
			rule: `PUT("KAFKA", "a", 1); VALID([PUT("KAFKA", "b", 2), VALID(PUT("KAFKA", "c", 3), 0), 1 / 0], PUT("KAFKA", "d", 4))`,
			want: `null`, queued: []string{"a=1", "d=4"},
		},
	} {
		host := new(fakeHost)
		got, err := evaluate(test.rule, samples(t), host)
		if err != nil || got != test.want || !slices.Equal(host.queued, test.queued) {
			t.Errorf("%s\n got %s, %q, %v\nwant %s, %q", test.rule, got, host.queued, err, test.want, test.queued)
		}
	}
}

func TestFailuresKeepTheirKind(t *testing.T) {
	for _, test := range []struct {
		rule string
		kind fault.Kind
		text string
	}{
		{`FAIL("no " + row.id)`, fault.Failed, "no 007"},
		{`FAIL(nil)`, fault.Failed, "FAIL was called"},
		{`VALID(FAIL("stop"), 1)`, fault.Failed, "stop"},
		{`VALID(PUT("KAFKA", "unfit", 1), FAIL(LASTERRORMSG()))`, fault.Failed, "not a topic"},
		{`sum([1], len(GET("KAFKA", "down")))`, fault.SourceDown, "no broker"},
		{`PUT("FILE", "unsorted", 1)`, fault.TargetDown, "disk full"},
		{`VALID(GET("KAFKA", "cancelled"), 1)`, fault.Interrupted, "canceled"},
		{`VALID(GET("KAFKA", "down"), FAIL("no rate"))`, fault.SourceDown, "no rate"},
		{`VALID(GET("KAFKA", "down"), nil) * 2`, fault.SourceDown, "no broker"},
		{`PUT("KAFKA", "t", {a: 1})`, fault.BadOutput, "toJSON"},
		{`PUT("KAFKA", "t" + order.value.nope, 1)`, fault.BadOutput, "found nil"},
		{`GET("KAFKA", row.id)`, fault.Load, "wholly computed"},
		{`GET("KAFKA", "" + row.id + " " + row.qty)`, fault.Load, "wholly computed"},
		{`GET("KAFKA", true ? "-TP a" : "-TP b")`, fault.Load, "wholly computed"},
		{`let c = "-TP " + row.id; GET("KAFKA", c)`, fault.Load, "wholly computed"},
		{`GET(row.id, "-TP a")`, fault.Load, "in quotes"},
		{`GET("FTP", "a")`, fault.Load, "unknown adapter"},
	} {
		_, err := evaluate(test.rule, samples(t), new(fakeHost))
		if fault.KindOf(err) != test.kind || !strings.Contains(fault.Describe(err), test.text) {
			t.Errorf("%s\n got %d %v\nwant %d %s", test.rule, fault.KindOf(err), err, test.kind, test.text)
		}
	}
}

func TestErrorsDoNotQuoteSecrets(t *testing.T) {
	for _, options := range []string{"-KSP hunter2", "-keypassword hunter2", "-X sasl.password=hunter2"} {
		for _, rule := range []string{`PUT("KAFKA", "%s -TP t", 1 / 0)`, `PUT("KAFKA" "%s")`} {
			_, err := evaluate(fmt.Sprintf(rule, options), record.Value{}, new(fakeHost))
			if err == nil || strings.Contains(fault.Describe(err), "hunter2") {
				t.Errorf("%s: %v", options, err)
			}
		}
	}
}

func TestResetForgetsAnOutage(t *testing.T) {
	host := new(fakeHost)
	rule, err := rules.Compile(`VALID(down ? GET("KAFKA", "down") : 1, 0); FAIL(LASTERRORCODE())`,
		rules.Scope{Names: []string{"down"}, Prepare: host.prepare})
	if err != nil {
		t.Fatal(err)
	}
	state := rules.State{Host: host, Vars: []record.Value{record.NewBool(true)}}
	if _, err := rule.Eval(&state); fault.KindOf(err) != fault.SourceDown {
		t.Errorf("during the outage: %v", err)
	}
	state.Reset()
	state.Vars[0] = record.NewBool(false)
	if _, err := rule.Eval(&state); fault.KindOf(err) != fault.Failed || err.Error() != "0" {
		t.Errorf("after it: %v", err)
	}
}
