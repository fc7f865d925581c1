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
}

// tagNames are the names of one tag's elements.
type tagNames struct {
	tag      string
	elements [][]string // by element, and then by component
	// field is where the tag is in the loop that is being assembled, if stamp is that loop's.
	field, stamp int
}

func (n *names) of(tag string) *tagNames {
	t := n.tags[tag]
	if t == nil {
		if n.tags == nil {
			n.tags = map[string]*tagNames{}
		}
		t = &tagNames{tag: strings.Clone(tag)} // the segment's bytes will be reused
		n.tags[t.tag] = t
	}
	return t
}

func (n *names) name(t *tagNames, element, component int) string {
	if element < len(t.elements) && component < len(t.elements[element]) {
		return t.elements[element][component]
	}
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
