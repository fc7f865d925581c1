package header

// Format is how messages are laid out in a stream of bytes.
type Format string

// The formats. The zero value means Raw.
const (
	Raw   Format = "raw"   // frames, sized payloads or bare payloads, as the Layout says
	Lines Format = "lines" // one payload on each line
	JSON  Format = "json"  // one lossless JSON object on each line
)

// Layout holds the commands that shape the Raw format.
type Layout struct {
	// Version is the header version, 1 to 3, or 0 for no header (-HDR).
	Version int
	// Logical puts a length before each payload that has no header (-LMM).
	Logical bool
	// KeepNulls keeps null and empty apart in keys and header values, as they are in payloads (-NULLS).
	KeepNulls bool
	// EmptyTombstones writes a null payload with length 0, for a reader that cannot take -1 (-NULLS false).
	EmptyTombstones bool
	// FormulaTotal writes the version 3 total as ITX's manual computes it (-HSZ formula).
	FormulaTotal bool
}
