package commands

import (
	"cmp"
	"slices"
	"strings"
)

// An Explanation lists the settings that a command string comes to.
type Explanation struct {
	Side     Side     `json:"side"` // ConsumerSide or ProducerSide
	Rows     []Row    `json:"settings"`
	Warnings []string `json:"warnings"`
}

// A Row is one setting in force.
type Row struct {
	Command  string `json:"command,omitempty"`
	Property string `json:"property,omitempty"`
	// Value never holds a secret.
	Value string `json:"value"`
	// Origin is "default", "command", "override", "-AP", "KAFKA_ADAPTER_DEFAULTS", a line
	// of the -APF file, or the reason for a value that follows from another.
	Origin string `json:"origin"`
}

// Explain returns every setting in force and where it came from, without
// connecting. With EitherSide, the commands decide which side is meant.
func Explain(text string, side Side, o Options) (*Explanation, error) {
	if side == EitherSide {
		side = likelySide(text, o)
	}
	d, err := parse(text, side, o)
	if err != nil {
		return nil, err
	}
	explanation := &Explanation{Side: side, Warnings: append([]string{}, d.warnings...)}
	for _, s := range settings {
		row := Row{Command: s.name, Property: s.property, Origin: "default"}
		switch e := d.entries[s.slot]; {
		case e != nil && e.setting == s:
			row.Value, row.Origin = d.explainValue(e), e.explainOrigin()
		case e == nil && d.showsDefault(s):
			row.Value = cmp.Or(s.initial, s.absent, "none")
		default:
			continue
		}
		explanation.Rows = append(explanation.Rows, row)
	}
	return explanation, nil
}

// likelySide counts the commands and -AP pairs of each side. Errors are left to the parse that follows.
func likelySide(text string, o Options) Side {
	entries, _ := readCommands(text, o)
	votes := map[Side]int{}
	names := map[string]bool{}
	for _, e := range entries {
		votes[e.setting.side]++
		names[e.name] = true
		if e.name != "-AP" {
			continue
		}
		properties, _ := inlineProperties(e)
		for _, p := range properties {
			if s := findProperty(p.key); s != nil {
				votes[s.side]++
			}
		}
	}
	// Only a producer can take its topics from frames.
	if votes[ProducerSide] > votes[ConsumerSide] || votes[ConsumerSide] == 0 && names["-HDR"] && !names["-TP"] {
		return ProducerSide
	}
	return ConsumerSide
}

// showsDefault leaves out the defaults that have no bearing on this string.
func (d *draft) showsDefault(s *setting) bool {
	switch {
	case !s.serves(d.side), s.absent == "required", s.trace && s.name != s.rival:
		return false
	case slices.Contains(schemaCommands, s):
		return d.converts() && s.defaultText() != ""
	case strings.HasPrefix(s.property, "ssl."):
		return d.security.Protocol.UsesTLS() && s.defaultText() != "" && !s.secret
	case strings.HasPrefix(s.property, "sasl."):
		return d.security.Protocol.UsesSASL() && s.defaultText() != ""
	}
	return s.defaultText() != "" || s.side != EitherSide && s.name != ""
}

func (d *draft) explainValue(e *entry) string {
	value := e.shown()
	external := slices.ContainsFunc(e.values, func(w word) bool { return w.text != w.shown })
	switch {
	case e.setting.name == "-REGISTRY" && !external:
		value = publicURLs(e.values[0].text)
	case e.setting.secret, external:
	case e.setting.name == "-SRV":
		value = strings.Join(d.servers, ",")
	case e.setting.trace:
		value = d.connection.Trace.Path
	case e.setting.path:
		value = resolvePath(value, e.dir)
	case e.name == kibibytesKey:
		value += " KiB"
	}
	if e.append {
		value += " (appending)"
	}
	if value == "" || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return quote(value)
	}
	return value
}

func (e *entry) explainOrigin() string {
	if e.userDefault && e.origin == fromFile {
		return strings.TrimPrefix(e.where(), "at ") + ", from " + userDefaultsName
	} else if e.userDefault {
		return userDefaultsName
	}
	switch e.origin {
	case fromDefaults:
		return "default"
	case fromText:
		return "command"
	case fromOverride:
		return "override"
	case fromProperty:
		return "-AP"
	default:
		return strings.TrimPrefix(e.where(), "at ")
	}
}
