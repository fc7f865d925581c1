package record

import "strings"

// Index finds the fields of one large object without searching them. The zero Index is ready.
type Index struct {
	Builder                  // the object's fields
	similar map[string][]int // their positions, by a key that all the names they answer to share
}

// Find is object.Find, for the object whose fields x has.
func (x *Index) Find(object Value, name string) (found Value, matches int) {
	if i, ok := x.Position(name); ok {
		return x.Fields[i].Value, 1
	}
	if object.IsSegment() {
		return object.findElement(name)
	}
	if !object.IsRow() && !object.IsElement() {
		return Value{}, 0
	}
	if x.similar == nil {
		x.similar = make(map[string][]int, len(x.Fields))
		for i, field := range x.Fields {
			key := similarKey(object, field.Name)
			x.similar[key] = append(x.similar[key], i)
		}
	}
	for _, i := range x.similar[similarKey(object, name)] {
		if object.Answers(x.Fields[i].Name, name) {
			found = x.Fields[i].Value
			matches++
		}
	}
	if matches == 0 {
		return object.findRespelt(name)
	}
	return found, matches
}

func similarKey(object Value, name string) string {
	if object.IsRow() {
		return strings.ToLower(strings.ToUpper(squeeze(name)))
	}
	return strings.TrimLeft(name[strings.LastIndexByte(name, ':')+1:], "@")
}
