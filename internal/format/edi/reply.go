package edi

import (
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// ackKey chooses between X12's two kinds of functional acknowledgement.
var ackKey = format.Key{Name: "ack", Side: "output"}

// version999 is the guide that a 999 follows.
const version999 = "005010X231A1"

// The codes for each cause. X12 has none for some of a group's.
var (
	interchangeCodes = map[cause]string{noTrailer: "023", numbersDiffer: "001", wrongCount: "021", noNumber: "018", straySegment: "022"}
	groupCodes       = map[cause]string{noTrailer: "3", numbersDiffer: "4", wrongCount: "5", noNumber: "6"}
	setCodes         = map[cause]string{noTrailer: "2", numbersDiffer: "3", wrongCount: "4", badSegment: "5", noNumber: "7", repeatedNumber: "23"}
	contrlCodes      = map[cause]string{
		noTrailer: "13", noNumber: "13", badSegment: "15", repeatedNumber: "26", numbersDiffer: "28", wrongCount: "29", mixedContent: "30", straySegment: "33",
	}
)

// reply returns the sets of the interchange that answers the surveyed one, or nil if none is due.
func (s *survey) reply(out format.Codec) record.Value {
	if s.acknowledges && !s.answerable {
		return record.Value{}
	}
	var sets []record.Value
	if s.checker.dialect == edifact {
		sets = append(sets, s.contrl())
	} else {
		c, _ := out.(*codec)
		sets = s.x12Replies(c != nil && c.wants999)
	}
	if len(sets) == 0 {
		return record.Value{}
	}
	return record.NewList(sets)
}

// A composed is a segment, a loop or a set of a reply.
type composed struct {
	tag    string
	fields []record.Field
}

// compose returns a segment with the given elements, from the first on.
func compose(tag string, elements ...string) *composed {
	c := &composed{tag: tag}
	for i, element := range elements {
		c.put(i+1, element)
	}
	return c
}

func (c *composed) put(position int, element string) *composed {
	if element != "" {
		c.fields = append(c.fields, record.Field{Name: elementName(c.tag, position, 0), Value: record.NewText(element)})
	}
	return c
}

// echo copies an element of a header, with all of its components.
func (c *composed) echo(position int, header record.Value, element string) *composed {
	for _, field := range header.Fields() {
		if component, ok := strings.CutPrefix(field.Name, element); ok {
			c.fields = append(c.fields, record.Field{Name: elementName(c.tag, position, 0) + component, Value: field.Value})
		}
	}
	return c
}

// with adds segments or loops that have one tag.
func (c *composed) with(members ...*composed) *composed {
	var items []record.Value
	for _, m := range members {
		items = append(items, m.value())
	}
	switch len(items) {
	case 0:
	case 1:
		c.fields = append(c.fields, record.Field{Name: members[0].tag, Value: items[0]})
	default:
		c.fields = append(c.fields, record.Field{Name: members[0].tag, Value: record.NewList(items)})
	}
	return c
}

func (c *composed) value() record.Value { return record.NewObject(c.fields).AsSegment() }

// within returns the start of a set whose interchange has this header, and the sender's delimiters.
func (s *survey) within(header *composed) *composed {
	noted := record.NewNotedSegment(slices.Clip(header.fields), s.checker.syntax.note())
	return &composed{fields: []record.Field{{Name: header.tag, Value: noted}}}
}

// text returns an element of the header, or its first component.
func (v *verdict) text(element string) string {
	found, _ := v.header.Get(element + "_1")
	if items := found.Items(); len(items) > 0 {
		found = items[0]
	}
	return found.Text()
}

// named returns the sets that a reply lists. It cannot name one that has no number or type.
func (s *survey) named(around *verdict) (sets []*verdict) {
	d := s.checker.dialect
	for _, set := range around.parts {
		nameless := set.text(elementName(d.set.header, 1, 0)) == "" || set.text(elementName(d.set.header, 2, 0)) == ""
		if set.depth == inSet && !nameless && (set.flaw != nil || s.sets <= mostListed) {
			sets = append(sets, set)
		}
	}
	return sets
}

func (s *survey) x12Replies(wants999 bool) (sets []record.Value) {
	whole := s.whole
	isa := compose("ISA", "00", "", "00", "", whole.text("ISA07"), whole.text("ISA08"), whole.text("ISA05"), whole.text("ISA06"))
	isa.put(11, whole.text("ISA11")).put(12, whole.text("ISA12")).put(14, "0").put(15, whole.text("ISA15"))
	// Nothing but a TA1 can say that an interchange is rejected, so then it is sent unasked.
	if whole.flaw != nil || whole.text("ISA14") == "1" {
		status, code := "A", "000"
		if whole.flaw != nil {
			status, code = "R", interchangeCodes[whole.flaw.cause]
		}
		ta1 := compose("TA1", whole.text("ISA13"), whole.text("ISA09"), whole.text("ISA10"), status, code)
		sets = append(sets, s.within(isa).with(ta1).value())
	}
	for _, group := range whole.parts {
		if whole.flaw == nil && group.text("GS01") != "FA" {
			sets = append(sets, s.functionalReply(s.within(isa), group, wants999))
		}
	}
	return sets
}

// functionalReply completes the 997 or the 999 for a group.
func (s *survey) functionalReply(reply *composed, group *verdict, wants999 bool) record.Value {
	const release = len("004010")
	version := group.text("GS08")
	st, ak1, statusTag := compose("ST", "997"), compose("AK1", group.text("GS01"), group.text("GS06")), "AK5"
	if wants999 {
		ak1.put(3, version)
		version = version999
		st = compose("ST", "999", "", version)
		statusTag = "IK5"
	} else {
		version = version[:min(len(version), release)]
	}
	var loops []*composed
	for _, set := range s.named(group) {
		ak2 := compose("AK2", set.text("ST01"), set.text("ST02"))
		if wants999 {
			ak2.put(3, set.text("ST03"))
		}
		status := compose(statusTag, "A")
		if set.flaw != nil {
			status = compose(statusTag, "R", setCodes[set.flaw.cause])
		}
		loops = append(loops, ak2.with(status))
	}
	if group.flaw != nil {
		loops = nil
	}
	gs := compose("GS", "FA", group.text("GS03"), group.text("GS02")).put(7, "X").put(8, version)
	return reply.with(gs).with(st).with(ak1).with(loops...).with(groupStatus(group)).value()
}

func groupStatus(group *verdict) *composed {
	status, accepted, code := "A", group.accepted, ""
	switch {
	case group.flaw != nil:
		status, accepted, code = "R", 0, groupCodes[group.flaw.cause]
	case accepted == group.received:
	case accepted == 0:
		status = "R"
	default:
		status = "P"
	}
	declared := group.declared
	if declared < 0 {
		declared = group.received
	}
	return compose("AK9", status, strconv.Itoa(declared), strconv.Itoa(group.received), strconv.Itoa(accepted), code)
}

func (s *survey) contrl() record.Value {
	whole := s.whole
	version, _ := whole.header.Get("UNB01_2")
	unb := compose("UNB").echo(1, whole.header, "UNB01").echo(2, whole.header, "UNB03").echo(3, whole.header, "UNB02").echo(11, whole.header, "UNB11")
	release := []string{"D", "3"}
	if version.Text() >= "4" {
		release = []string{"4", "1"}
	} else if version.Text() < "3" {
		release = []string{"2", "2"}
	}
	unh := compose("UNH")
	for i, component := range []string{"CONTRL", release[0], release[1], "UN"} {
		unh.fields = append(unh.fields, record.Field{Name: elementName("UNH", 2, i+1), Value: record.NewText(component)})
	}
	uci := compose("UCI").echo(1, whole.header, "UNB05").echo(2, whole.header, "UNB02").echo(3, whole.header, "UNB03")
	reply := s.within(unb).with(unh).with(uci.action(4, whole))
	var groups []*composed
	for _, group := range whole.parts {
		if group.depth == inGroup && whole.flaw == nil {
			ucf := compose("UCF").echo(1, group.header, "UNG05").echo(2, group.header, "UNG02").echo(3, group.header, "UNG03")
			groups = append(groups, ucf.action(4, group).with(s.messageReplies(group)...))
		}
	}
	return reply.with(s.messageReplies(whole)...).with(groups...).value()
}

func (s *survey) messageReplies(around *verdict) (replies []*composed) {
	if around.flaw != nil {
		return nil
	}
	for _, set := range s.named(around) {
		replies = append(replies, compose("UCM").echo(1, set.header, "UNH01").echo(2, set.header, "UNH02").action(3, set))
	}
	return replies
}

// action puts CONTRL's action at a position, and after it the code of a flaw.
func (c *composed) action(position int, v *verdict) *composed {
	const acknowledged, rejected = "7", "4"
	if v.flaw == nil {
		return c.put(position, acknowledged)
	}
	return c.put(position, rejected).put(position+1, contrlCodes[v.flaw.cause])
}
