package format

// Headed is a Reader of files that begin with a header, which a lone line of data could pass for.
type Headed interface {
	// CheckHeader is called after a file has ended without a record.
	// It refuses the file, unless that is empty or has the header that is wanted.
	CheckHeader(Wanted) error
}

// Wanted names the fields that rules read from each record.
type Wanted struct {
	Needed   []string // a record without one of these would fail
	Optional []string
}

// CheckRowless refuses a file that has ended without a record, unless it is empty or only a good header.
func CheckRowless(reader Reader, wanted Wanted) error {
	if headed, ok := reader.(Headed); ok {
		return headed.CheckHeader(wanted)
	}
	return nil
}
