package fixed

import (
	"errors"
	"fmt"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/copybook"
)

// isNative reports whether a field is stored as its machine keeps numbers.
func isNative(it *copybook.Item) bool { return it.Kind == copybook.Native || it.Kind == copybook.Float }

// readByteOrder insists on the key outside EBCDIC. Machines differ there, and nearly any bytes are a valid number either way.
func (c *codec) readByteOrder(card format.Card) (err error) {
	order := card.Get("byte_order")
	c.littleEndian = order.Choice("big", "little") == "little"
	if c.littleEndian && !c.ieee && card.Get("floats").Present() {
		return fault.Hint(errors.New("IBM's floats never have their low byte first"), "remove floats or byte_order")
	}
	c.ieee = c.ieee || c.littleEndian
	if order.Present() || c.charset.ebcdic {
		return nil
	}
	c.layout.Root.Walk(func(it *copybook.Item) {
		if err == nil && it.Name != "" && isNative(it) {
			err = fault.Hint(fmt.Errorf("%s is %s, whose bytes depend on the machine", it.Name, it.Type),
				"set byte_order: little for x86 and ARM, or big for a mainframe or AIX; EBCDIC data needs only its encoding")
		}
	})
	return err
}
