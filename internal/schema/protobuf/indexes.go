package protobuf

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// A message's prefix names its type by its position in the file, and then in each enclosing message.
// Each map field has a nested type for its entries, and producers differ in whether they count it:
//
//   - A descriptor, or text with the option map_entry, spells the entry out. Then all count it.
//   - Text with map<K, V> hides it. Confluent's Java serializer counts what the text shows. Python and Go
//     count the entry, at its place in their generated code, and the registry may since have moved it up.

// ErrAmbiguous says that a message's indexes fit several types. The message is not at fault.
var ErrAmbiguous = errors.New("producers differ in how they count the nested types of a message that has a map field")

// At returns the message that a path of indexes leads to. If wanted is not empty, it must be of that type.
func (f *File) At(indexes []int, wanted string) (*Message, error) {
	var room [4]*Message
	found := appendMatches(room[:0], f.top, indexes)
	if len(found) == 0 {
		return nil, fmt.Errorf("it has no message at the indexes %v", indexes)
	}
	if wanted != "" {
		m, _ := f.Named(wanted) // a type that the file lacks is just not the one that was found
		if !slices.Contains(found, m) {
			return nil, fmt.Errorf("it is a %s, not a %s", joinNames(found, " or a "), wanted)
		}
		return m, nil
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("it may be a %s, since %w", joinNames(found, " or a "), ErrAmbiguous)
	}
	return found[0], nil
}

// appendMatches appends each message for which some producer writes these indexes.
func appendMatches(found, siblings []*Message, indexes []int) []*Message {
	if len(indexes) == 0 {
		return found
	}
	index, entries, hidden := indexes[0], 0, false
	for position, m := range siblings {
		if m.entry {
			entries++
			hidden = hidden || m.descriptor.IsMapEntry()
			continue
		}
		withoutEntries := position - entries
		switch {
		case index == position:
		case hidden && withoutEntries <= index && index < position:
		case index == withoutEntries && siblings[index].entry: // nobody sends an entry, so this producer did not count them
		default:
			continue
		}
		if len(indexes) == 1 {
			found = append(found, m)
		}
		found = appendMatches(found, m.nested, indexes[1:])
	}
	return found
}

// Indexes returns the path to the message within its file. It counts the
// types that the file spells out, as Confluent's registry and Java deserializer do.
func (m *Message) Indexes() (path []int) {
	for d := protoreflect.Descriptor(m.descriptor); d.Parent() != nil; d = d.Parent() {
		index := d.Index()
		if parent, nested := d.Parent().(protoreflect.MessageDescriptor); nested {
			for i := range d.Index() {
				if parent.Messages().Get(i).IsMapEntry() {
					index--
				}
			}
		}
		path = slices.Insert(path, 0, index)
	}
	return path
}
