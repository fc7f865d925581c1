package edi

import (
	"golang.org/x/text/encoding/charmap"
)

// charsets has the character set of each EDIFACT syntax identifier that is not read as UTF-8.
var charsets = map[string]*charmap.Charmap{
	"UNOC": charmap.ISO8859_1,
	"UNOD": charmap.ISO8859_2,
	"UNOE": charmap.ISO8859_5,
	"UNOF": charmap.ISO8859_7,
	"UNOG": charmap.ISO8859_3,
	"UNOH": charmap.ISO8859_4,
	"UNOI": charmap.ISO8859_6,
	"UNOJ": charmap.ISO8859_8,
	"UNOK": charmap.ISO8859_9,
}
