package run

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/burst"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/work"
)

const (
	// mostTraced is how many characters of one value a trace shows.
	mostTraced = 2000
	hidden     = "(hidden: it comes from a secret)"
)

// trace follows the steps of a dry run's rules, to keep secrets out of its errors. Under --trace it prints them.
type trace struct {
	out      io.Writer // nil without --trace
	observer *rules.Observer
	bursts   int
	latest   string // the card whose rule ran last in this burst
}

// begin prints the heading of a burst.
func (t *trace) begin(e burst.Event) {
	t.bursts++
	t.latest = ""
	heading := fmt.Sprintf("burst %d", t.bursts)
	if place := e.Place(); place != "" {
		heading += ": " + place
	}
	t.print(0, heading)
}

func (t *trace) step(s rules.Step) {
	if s.Kind == rules.RuleStep {
		t.latest = s.Name
	}
	if t.out == nil {
		return
	}
	label := s.Name
	switch {
	case s.Kind == rules.LetStep:
		label = "let " + s.Name
	case s.Kind == rules.CallStep && s.Secret:
		label += "(...)"
	case s.Kind == rules.CallStep:
		var arguments []string
		for _, argument := range s.Arguments {
			arguments = append(arguments, traced(argument))
		}
		label += "(" + strings.Join(arguments, ", ") + ")"
	case s.Key == "rule":
		label = "output " + s.Name
	default:
		label = s.Key + " of " + s.Name
	}
	switch {
	case s.Err != nil && s.Secret:
		t.print(1+s.Depth, label+" failed")
	case s.Err != nil:
		t.print(1+s.Depth, label+" failed: "+s.Err.Error())
	case s.Secret:
		t.print(1+s.Depth, label+" = "+hidden)
	default:
		t.print(1+s.Depth, label+" = "+traced(s.Value))
	}
}

// end takes a burst's outcome, and returns it fit to be shown. The trace may be nil.
func (t *trace) end(b *burst.Burst, err error) error {
	switch {
	case t == nil:
		return err
	case err != nil:
		err = t.conceal(err) // before an error topic's message quotes it
		t.latest = ""
	case b.Duplicates > 0:
		t.print(1, "unique passed over "+suggest.Count(b.Duplicates, "duplicate"))
	}
	return err
}

// conceal replaces the error of an output that has used a secret, since errors quote values. The trace may be nil.
func (t *trace) conceal(err error) error {
	if t == nil || t.latest == "" || !t.observer.Exposes(t.latest) || !fault.IsData(err) && fault.KindOf(err) != fault.Failed {
		return err
	}
	concealed := fault.New(fault.KindOf(err), "burst %d: output %s failed, with an error that may quote a secret", t.bursts, t.latest)
	return fault.Hint(concealed, "to see the error, try the rule with a made-up value in place of the secret")
}

func (t *trace) print(depth int, line string) {
	if t.out == nil {
		return
	}
	fmt.Fprintln(t.out, strings.Repeat("  ", depth)+console.Printable(line))
}

// traced returns a value as JSON.
func traced(v record.Value) string {
	if v.Kind() == record.Table {
		return fmt.Sprintf("(a look-up table of %d)", v.Entries().Len())
	}
	data, err := json.Append(nil, v)
	if err != nil && v.Kind() == record.Text {
		data = fmt.Appendf(nil, "%q", v.Text())
	} else if err != nil {
		return "(" + v.Kind().String() + ")"
	}
	text := string(data)
	if v.Kind() == record.Text {
		text = rules.HideCommands(text) // a let may hold the commands of a GET
	}
	if cut := fmt.Sprintf("%.*s", mostTraced, text); cut != text {
		return cut + " ..."
	}
	return text
}

// startTrace has the job's preview leave out what comes from a secret, and perhaps has it print its steps.
func (j *job) startTrace(observer *rules.Observer, prints bool) {
	if j.m.Logic != mapping.ByRules {
		if prints {
			j.env.Warn("--trace shows the steps of rules, and " + j.m.Path + " has a program")
		}
		return
	}
	t := &trace{observer: observer}
	if prints {
		t.out = j.env.Stderr
	}
	j.trace = t
	j.burst.Begins, observer.Step = t.begin, t.step
	j.preview.hides = func(route work.Route) bool {
		if i := j.outputOf(route); i >= 0 {
			return observer.Exposes(j.m.Outputs[i].Variable())
		}
		return observer.Exposes("")
	}
}

// outputOf returns the index of the output card that has a route, or -1 for a PUT.
func (j *job) outputOf(route work.Route) int {
	return slices.IndexFunc(j.runner.Writers, func(to card.Writer) bool { return to != nil && to.Route() == route })
}

func warnOfUnmet(env *card.Env, observer *rules.Observer) {
	for _, warning := range observer.Unmet() {
		env.Warn(warning)
	}
}
