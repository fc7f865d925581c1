package commands

import (
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/internal/fault"
)

// hole marks the place of a computed piece. No literal text may hold it.
const hole = "\x00"

// A Template is a command string with holes, parsed once and filled many
// times. What fills a hole is only ever part of one value: it cannot add a
// command, a resource, a topic or a partition, or leave a folder.
// A Template is safe for concurrent use.
type Template struct {
	base     *draft   // everything that has no hole
	computed []*entry // the rest
	holes    int
	sample   *draft // with a stand-in in each hole
}

// ParseTemplate parses the command string that has a hole between each two
// literals. It refuses a hole outside a value, and one in a setting that
// message content must not steer, such as -APF or a security command.
func ParseTemplate(literals []string, side Side, o Options) (*Template, error) {
	if side != ConsumerSide && side != ProducerSide {
		return nil, fault.Refuse("a template is for a consumer or for a producer", "")
	}
	if slices.ContainsFunc(literals, func(literal string) bool { return strings.Contains(literal, hole) }) {
		return nil, errNUL
	}
	base, err := gather(strings.Join(literals, hole), side, o)
	if err != nil {
		return nil, err
	}
	t := &Template{base: base, holes: max(len(literals)-1, 0)}
	for _, e := range base.entries {
		if e != nil && e.hasHoles() {
			t.computed = append(t.computed, e)
		}
	}
	if err := t.checkLiterals(); err != nil {
		return nil, err
	}
	return t, nil
}

// Warnings returns what the user should hear, once, about the literal text.
func (t *Template) Warnings() []string { return slices.Clone(t.sample.warnings) }

// Sample returns the settings of the template's side, and nil for the other,
// with a stand-in for each computed piece. It lets the literal text be checked
// before any value is known; Computes tells which settings not to rely on.
func (t *Template) Sample() (*Consumer, *Producer) {
	d := t.sample.clone()
	defer spareDrafts.Put(d)
	if d.side == ConsumerSide {
		return d.finishedConsumer(), nil
	}
	return nil, d.finishedProducer()
}

// Computes reports whether any of the commands, named in short as in "-TP", has a hole.
func (t *Template) Computes(commands ...string) bool {
	return slices.ContainsFunc(t.computed, func(e *entry) bool { return slices.Contains(commands, e.setting.name) })
}

// TopicPatterns returns the values of a computed -TP, with a * for each hole.
func (t *Template) TopicPatterns() (patterns []string) {
	for _, e := range t.computed {
		if e.setting.name != "-TP" {
			continue
		}
		for _, w := range e.values {
			name, _, _ := strings.Cut(w.text, ":")
			patterns = append(patterns, strings.ReplaceAll(name, hole, "*"))
		}
	}
	return patterns
}

// Consumer returns the settings that values make, one for each hole. A value
// that does not fit its hole is the fault of the message it was computed from.
func (t *Template) Consumer(values []string) (*Consumer, error) {
	d, err := t.fill(ConsumerSide, values)
	if err != nil {
		return nil, err
	}
	defer spareDrafts.Put(d)
	return d.finishedConsumer(), nil
}

// Producer is as Consumer, for a template of the producer side.
func (t *Template) Producer(values []string) (*Producer, error) {
	d, err := t.fill(ProducerSide, values)
	if err != nil {
		return nil, err
	}
	defer spareDrafts.Put(d)
	return d.finishedProducer(), nil
}

func (t *Template) fill(side Side, values []string) (*draft, error) {
	if side != t.base.side || len(values) != t.holes {
		return nil, fault.New(fault.Usage, "a %v's template with %d holes was filled as a %v's with %d", t.base.side, t.holes, side, len(values))
	}
	size := 0
	for _, value := range values {
		size += len(value)
	}
	if size > maxText {
		return nil, fault.New(fault.BadOutput, "the computed values are longer than the limit of %d KiB", maxText>>10)
	}
	d := t.base.clone()
	for _, e := range t.computed {
		if w, err := d.fill(e, values); err != nil {
			return nil, fault.New(fault.BadOutput, "the computed value %s does not fit %s: %w", quote(w.filled(w.shown, values)), e.name, err)
		}
	}
	if err := d.checkValues(); err != nil {
		return nil, fault.New(fault.BadOutput, "%w", err)
	}
	return d, nil
}

// fill stores an entry with values in its holes. On failure it returns the word at fault.
func (d *draft) fill(e *entry, values []string) (word, error) {
	if e.setting.trace {
		d.connection.Trace.Append = e.append
	}
	for _, w := range e.values {
		value := w.filled(w.text, values)
		if w.hasHoles() {
			pieces := values[w.firstHole:][:strings.Count(w.text, hole)]
			if err := e.setting.computed(w.text, pieces, value); err != nil {
				return w, err
			}
		}
		if err := d.store(e, value); err != nil {
			return w, err
		}
	}
	return word{}, nil
}

// filled returns pattern, which is w.text or w.shown, with its holes filled.
func (w word) filled(pattern string, values []string) string {
	var out strings.Builder
	for next := w.firstHole; ; next++ {
		literal, rest, found := strings.Cut(pattern, hole)
		out.WriteString(literal)
		if !found {
			return out.String()
		}
		out.WriteString(values[next])
		pattern = rest
	}
}

// checkLiterals fills the holes with stand-ins, so that a fault of the literal
// text is found now and not blamed on every message later.
func (t *Template) checkLiterals() error {
	d := t.base.clone()
	for _, e := range t.computed {
		if e.setting.name == "-SRV" && d.security.Protocol.UsesSASL() {
			return fault.Refuse("-SRV cannot be computed under SASL, since a message could then send the login to any host", "write the brokers out")
		}
		if err := t.standIn(d, e); err != nil {
			return err
		}
	}
	if err := d.check(); err != nil {
		return err
	}
	t.sample = d
	return nil
}

// wholeStandIns are for values whose parts have so many forms that no
// stand-in for a piece would fit them all.
var wholeStandIns = map[string]string{"-FROM": "1m", "-UNTIL": "1m", "-AOR": "latest", "-CT": "none"}

func (t *Template) standIn(d *draft, e *entry) error {
	if value, ok := wholeStandIns[e.setting.name]; ok {
		return d.store(e, value)
	}
	values := make([]string, t.holes)
	for i := range values {
		values[i] = strconv.Itoa(i + 1)
	}
	if e.setting.name == "-SRV" {
		standInHosts(e, values)
	}
	if w, err := d.fill(e, values); err != nil {
		return invalidValue(e, w, err)
	}
	return nil
}

// standInHosts replaces the numbers that would have to serve as a host's name.
func standInHosts(e *entry, values []string) {
	for _, w := range e.values {
		eachHole(w.text, func(i int, before string) {
			if before == "" || strings.HasSuffix(before, ",") || strings.HasSuffix(before, "/") {
				values[w.firstHole+i] = "host"
			}
		})
	}
}
