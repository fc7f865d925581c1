package edi

import (
	"fmt"
	"strings"
)

// elementName returns a name such as BEG03, or DTM01_2 for a component above 0.
func elementName(tag string, element, component int) string {
	if component == 0 {
		return fmt.Sprintf("%s%02d", tag, element)
	}
	return fmt.Sprintf("%s%02d_%d", tag, element, component)
}

// mostNames bounds the memory of names that are kept.
const mostNames = 100_000

// names spells each element's name once.
type names struct {
	tags map[string]*tagNames
	kept int
	// recent spares most segments the map.
	recent [256]*tagNames
}

// tagNames are the names of one tag's elements.
type tagNames struct {
	tag      string
	code     tagCode
	elements [][]string // by element, and then by component
	// field is where the tag is in the loop that is being assembled, if stamp is that loop's.
	field, stamp int
}

// A tagCode is a tag as one number, which is quick to compare.
type tagCode uint32

func codeOf(tag string) (code tagCode) {
	for i := range len(tag) {
		code = code<<8 | tagCode(tag[i])
	}
	return code
}

func (n *names) of(tag string) *tagNames {
	const scatter = 0x9e3779b1 // spreads similar codes over the top byte
	code := codeOf(tag)
	recent := &n.recent[code*scatter>>24]
	if *recent != nil && (*recent).code == code {
		return *recent
	}
	t := n.tags[tag]
	if t == nil {
		if n.tags == nil {
			n.tags = map[string]*tagNames{}
		}
		t = &tagNames{tag: strings.Clone(tag), code: code} // the segment's bytes will be reused
		n.tags[t.tag] = t
	}
	*recent = t
	return t
}

func (n *names) name(t *tagNames, element, component int) string {
	if element < len(t.elements) && component < len(t.elements[element]) {
		return t.elements[element][component]
	}
	return n.spell(t, element, component)
}

func (n *names) spell(t *tagNames, element, component int) string {
	if n.kept > mostNames {
		return elementName(t.tag, element, component)
	}
	for len(t.elements) <= element {
		t.elements = append(t.elements, nil)
		n.kept++
	}
	for len(t.elements[element]) <= component {
		t.elements[element] = append(t.elements[element], elementName(t.tag, element, len(t.elements[element])))
		n.kept++
	}
	return t.elements[element][component]
}
