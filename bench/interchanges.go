package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
)

// ediSyntax is X12 or EDIFACT, with its usual delimiters and the segments of an order.
type ediSyntax struct {
	terminator, element, component, release string
	headers                                 []segment
	// order returns a set without its trailer, whose tag is setTrailer.
	order      func(id int) []segment
	setTrailer string
	trailers   func(sets int) []segment
}

// segment is a tag and its elements, with a tab between two components. Members are the rest of its loop.
type segment struct {
	tag      string
	elements []string
	members  []segment
}

func newSegment(tag string, elements ...string) segment {
	return segment{tag: tag, elements: elements}
}

func (s segment) with(members ...segment) segment {
	s.members = members
	return s
}

// orderLine is an item of an order. Its price is in cents.
type orderLine struct{ sku, quantity, price int }

func newOrderLine(order, line int) orderLine {
	mixed := (order*10 + line) * 7919
	return orderLine{sku: mixed % 1e8, quantity: 1 + mixed%97, price: 100 + mixed%99_901}
}

// linesOf returns from one to nine segments, one for each item of an order.
func linesOf(order int, spell func(number string, line orderLine) segment) []segment {
	lines := make([]segment, 1+order%9)
	for i := range lines {
		lines[i] = spell(strconv.Itoa(i+1), newOrderLine(order, i))
	}
	return lines
}

func decimal(cents int) string {
	if cents < 0 {
		return "-" + decimal(-cents)
	}
	return fmt.Sprintf("%d.%02d", cents/100, cents%100)
}

func reference(order int) string { return fmt.Sprintf("%09d", order+1) }

var x12 = &ediSyntax{
	terminator: "~", element: "*", component: ">", setTrailer: "SE",
	headers: []segment{
		newSegment("ISA", "00", "          ", "00", "          ", "ZZ", "BUYER          ", "ZZ", "SELLER         ",
			"260301", "0800", "^", "00501", "000000007", "0", "P", ">"),
		newSegment("GS", "PO", "BUYER", "SELLER", "20260301", "0800", "7", "X", "005010"),
	},
	order: func(id int) []segment {
		lines := linesOf(id, func(number string, l orderLine) segment {
			item := newSegment("PO1", number, strconv.Itoa(l.quantity), "EA", decimal(l.price), "PE", "VP", fmt.Sprintf("SKU%08d", l.sku))
			return item.with(newSegment("PID", "F", "", "", "", fmt.Sprintf("PALLET STRAP %08d", l.sku)))
		})
		head := []segment{
			newSegment("ST", "850", reference(id)),
			newSegment("BEG", "00", "SA", "PO"+reference(id), "", "20260301"),
			newSegment("REF", "DP", "012"),
			newSegment("DTM", "002", "20260309"),
			newSegment("N1", "ST", "DEPOT "+customerID(id), "92", customerID(id)).with(
				newSegment("N3", fmt.Sprint(1000+id%9000, " HARBOR ROAD")),
				newSegment("N4", "PORTLAND", "OR", "97201", "US")),
		}
		return append(append(head, lines...), newSegment("CTT", strconv.Itoa(len(lines))))
	},
	trailers: func(sets int) []segment {
		return []segment{newSegment("GE", strconv.Itoa(sets), "7"), newSegment("IEA", "1", "000000007")}
	},
}

var edifact = &ediSyntax{
	terminator: "'", element: "+", component: ":", release: "?", setTrailer: "UNT",
	headers: []segment{newSegment("UNB", "UNOC\t3", "BUYER\t14", "SELLER\t14", "260301\t0800", "7")},
	order: func(id int) []segment {
		lines := linesOf(id, func(number string, l orderLine) segment {
			return newSegment("LIN", number, "", fmt.Sprintf("%013d\tEN", l.sku)).with(
				newSegment("IMD", "F", "", fmt.Sprintf("\t\t\tPALLET STRAP %08d", l.sku)),
				newSegment("QTY", "21\t"+strconv.Itoa(l.quantity)),
				newSegment("PRI", "AAA\t"+decimal(l.price)))
		})
		head := []segment{
			newSegment("UNH", reference(id), "ORDERS\tD\t96A\tUN"),
			newSegment("BGM", "220", "PO"+reference(id), "9"),
			newSegment("DTM", "137\t20260301\t102"),
			newSegment("NAD", "BY", fmt.Sprintf("%013d\t\t9", id%customers), "", "L'ATELIER + CIE", fmt.Sprint(1000+id%9000, " RUE DU PORT"), "NANTES", "", "44000", "FR"),
		}
		return append(append(head, lines...), newSegment("UNS", "S"), newSegment("CNT", "2\t"+strconv.Itoa(len(lines))))
	},
	trailers: func(sets int) []segment { return []segment{newSegment("UNZ", strconv.Itoa(sets), "7")} },
}

// write writes one interchange. We print an object for each set, and the peers an array for each segment.
func (x *ediSyntax) write(file io.Writer, want printouts, count int) {
	x.writeSegments(file, want, x.headers)
	envelope := appendMembers([]byte("{"), x.headers)
	var line []byte
	for id := range count {
		set := x.order(id)
		written := x.writeSegments(file, want, set)
		x.writeSegments(file, want, []segment{newSegment(x.setTrailer, strconv.Itoa(written+1), reference(id))})
		line = appendMembers(append(line[:0], envelope...), set)
		must(want[us].Write(append(line, "}\n"...)))
	}
	x.writeSegments(file, want, x.trailers(count))
}

// writeSegments writes segments with their members, and returns how many that makes.
func (x *ediSyntax) writeSegments(file io.Writer, want printouts, segments []segment) (written int) {
	for _, s := range segments {
		text := append(make([]byte, 0, 128), s.tag...)
		read := append(make([]byte, 0, 128), `["`+s.tag...)
		split := append(make([]byte, 0, 128), read...)
		for _, element := range s.elements {
			before := x.element
			for value := range strings.SplitSeq(element, "\t") {
				spelled := x.released(value)
				text = append(append(text, before...), spelled...)
				before = x.component
				if value != "" {
					read = append(append(read, `","`...), value...)
				}
				if value != "" && value != x.component { // omniparser takes ISA16 for a delimiter
					split = append(append(split, `","`...), spelled...)
				}
			}
		}
		must(file.Write(append(text, x.terminator...)))
		must(want["StAEDI"].Write(append(read, "\"]\n"...)))
		must(want["omniparser"].Write(append(split, "\"]\n"...)))
		written += 1 + x.writeSegments(file, want, s.members)
	}
	return written
}

// released puts the release character before the delimiters that the orders have in their values.
func (x *ediSyntax) released(value string) string {
	value = strings.ReplaceAll(value, x.terminator, x.release+x.terminator)
	return strings.ReplaceAll(value, x.element, x.release+x.element)
}

// appendMembers appends a JSON field for each tag. A tag that recurs holds a list.
func appendMembers(line []byte, segments []segment) []byte {
	for len(segments) > 0 {
		alike := 1
		for alike < len(segments) && segments[alike].tag == segments[0].tag {
			alike++
		}
		line = appendName(line, segments[0].tag)
		if alike == 1 {
			line = segments[0].appendObject(line)
		} else {
			before := byte('[')
			for _, s := range segments[:alike] {
				line = s.appendObject(append(line, before))
				before = ','
			}
			line = append(line, ']')
		}
		segments = segments[alike:]
	}
	return line
}

func (s segment) appendObject(line []byte) []byte {
	line = append(line, '{')
	for i, element := range s.elements {
		values := strings.Split(element, "\t")
		for j, value := range values {
			name := s.tag + strconv.Itoa(101 + i)[1:]
			if len(values) > 1 {
				name += "_" + strconv.Itoa(j+1)
			}
			if value = strings.TrimRight(value, " "); value != "" {
				line = append(appendName(line, name), `"`+value+`"`...)
			}
		}
	}
	return append(appendMembers(line, s.members), '}')
}

func appendName(line []byte, name string) []byte {
	if line[len(line)-1] != '{' {
		line = append(line, ',')
	}
	return append(line, `"`+name+`":`...)
}
