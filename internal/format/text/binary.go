package text

import (
	"bytes"

	"kafka-adapter/internal/fault"
)

// containers are the binary files that partners most often send in place of text.
var containers = []struct{ signature, name, fix string }{
	{"PK\x03\x04", "a zip archive, or a workbook", "unpack it, or save the sheet as CSV"},
	{"PK\x05\x06", "an empty zip archive", "ask for the file itself"},
	{"Obj\x01", "an Avro container", "convert it to JSON lines first; -VHM reads Avro only from topics"},
	{"\x1f\x8b", "compressed with gzip", "unpack it first"},
	{"\xd0\xcf\x11\xe0", "an old Office document", "save the sheet as CSV"},
	{"%PDF-", "a PDF document", "ask for the data itself"},
}

// refuseContainer looks at the start of a file.
func refuseContainer(start []byte) error {
	for _, c := range containers {
		if bytes.HasPrefix(start, []byte(c.signature)) {
			return fault.Hint(fault.New(fault.BadInput, "the file is %s, and not text", c.name), "%s; format: bytes passes it on as it is", c.fix)
		}
	}
	return nil
}
