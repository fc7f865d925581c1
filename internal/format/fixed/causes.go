package fixed

import (
	"bytes"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
)

const linesCause = "the file seems to have a record on each line: set records: lines on the card"

// gzipStart is the first bytes of any gzip file.
const gzipStart = "\x1f\x8b\x08"

// withCause puts the likely cause, if there is one, in place of an error's own hint.
func withCause(err error, cause string) error {
	if cause == "" {
		return err
	}
	return fault.Hint(err, "%s", cause)
}

// checkEncoding refuses text in the wrong family of encodings, which no bad number may give away.
func (c *codec) checkEncoding(data []byte) error {
	if c.binary != nil {
		return nil
	}
	if cause := c.encodingCause(data); cause != "" {
		return withCause(fault.New(fault.BadInput, "the data is not in %s", c.charset.name), cause)
	}
	return nil
}

// encodingCause returns "" unless data plainly is in another encoding.
func (c *codec) encodingCause(data []byte) string {
	if bytes.HasPrefix(data, []byte(gzipStart)) {
		return "the data seems to be gzip: unpack it, or give the file a name that ends in .gz"
	}
	if marked := textfile.Marked(data); marked != nil && marked.Encoding != nil && c.binary == nil {
		return "the data seems to be " + marked.Name + ": save it as UTF-8, since widths count bytes"
	}
	// Spaces and digits tell the families apart, since neither has letters where the other has those.
	var ascii, ebcdic, high int
	for _, b := range data {
		switch {
		case b == ' ' || b-'0' <= 9:
			ascii++
		case b == 0x40 || b-0xf0 <= 9:
			ebcdic++
		case b >= 0x80:
			high++
		}
	}
	const least, margin = 4, 4
	switch {
	case c.charset.ebcdic && ascii >= least && ascii > margin*(ebcdic+high):
		return "the data seems to be ASCII: remove encoding from the card, or have the file transferred as binary"
	case !c.charset.ebcdic && ebcdic >= least && ebcdic > margin*ascii && 2*(ebcdic+high) > len(data):
		return "the data seems to be EBCDIC: set encoding: on the card, such as ibm037"
	}
	return ""
}

// framingCause returns "" unless the start of a file suggests another value of records.
func (c *codec) framingCause(start []byte) string {
	size := c.root.Size
	length, described := describedLength(start)
	lineEnd := c.charset.indexLineEnd(start)
	switch {
	case described && c.countsOnlyData(start, length):
		return "the file seems to have lengths that leave out their own four bytes, as GnuCOBOL writes them: have it written with records of one length"
	case c.framing != rdw && described && length <= size+descriptorSize && c.describedAt(start, length):
		return "the file seems to have a length before each record: set records: rdw on the card"
	case c.framing == rdw && described && length > size+descriptorSize && c.describedAt(start, descriptorSize):
		return "the file seems to have block descriptor words too: have it transferred with only those of its records"
	case c.framing == rdw && described:
		return ""
	case c.framing != lines && (len(start) > size && c.charset.ends[start[size]] || c.binary == nil && lineEnd >= 0):
		return linesCause
	case c.framing == rdw && !bytes.HasPrefix(start, []byte{0, 0}), c.framing == lines && lineEnd < 0 && len(start) >= 2*size:
		return "if the records have one length and nothing between them, set records: fixed on the card"
	}
	return ""
}

// countsOnlyData reports whether the first length leads to the next one only if its own bytes are added.
func (c *codec) countsOnlyData(start []byte, length int) bool {
	next := length + descriptorSize
	return length <= c.root.Size && next <= len(start) && c.describedAt(start, next) && !c.describedAt(start, length)
}

// describedAt reports whether a descriptor word may stand at an offset.
func (c *codec) describedAt(start []byte, offset int) bool {
	if offset >= len(start) {
		return true
	}
	length, ok := describedLength(start[offset:])
	return ok && length <= c.root.Size+descriptorSize
}

func (c *codec) messageCause(data []byte) string {
	if length, ok := describedLength(data); ok && length == len(data) {
		return "the message seems to start with a record descriptor word: describe those four bytes as FILLER"
	}
	if len(data) > c.root.Size && len(c.charset.trimLineEnd(data)) == c.root.Size {
		return "the message has a line end: set records: lines on the card"
	}
	return ""
}
