package text

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"kafka-adapter/internal/config/textfile"
)

// nationalPages lists the EBCDIC code pages that are page 37 with some characters moved:
// where that has from[i], they have to[i]. Each has a twin with the euro in place of ¤.
var nationalPages = []struct {
	number, euro int
	from, to     string
}{
	{37, 1140, "", ""},
	{273, 1141, "ä¢|ß!¬Ä¦@~^§[]{ö}ü\\ÖÜ", "{Ä!~Ü^[ö§ß¢@¬|ä¦ü}Ö\\]"},             // Germany, Austria
	{277, 1142, "å¢|!$¬Å¦ø#@ØæÆ¤~^[]{}ü", "}#!¤Å^$ø¦ÆØ@{[]ü¢¬|æå~"},             // Denmark, Norway
	{278, 1143, "äå¢|é!$¬ÄÅ¦É`#@¤~^§[]{ö}ü\\Ö", "{}§!`¤Å^#$ö\\éÄÖ]ü¢[¬|ä¦å~É@"}, // Finland, Sweden
	{280, 1144, "àç¢|éèì!¬¦`#@°~^£§[]{ò}ù\\", "{\\°!]}~é^òù£§[ì¢#@¬|à¦è`ç"},     // Italy
	{284, 1145, "ñ¢!Ñ¦#~^[]¨", "¦[]#ñÑ¨¢^!~"},                                   // Spain, Latin America
	{285, 1146, "¢$~^£[¯", "$£¯¢[^~"},                                           // United Kingdom
	{297, 1147, "àç¢|éè!¬¦`#@°µ~^£§[]¨{}ù\\", "@\\°!{}§^ùµ£à[`¨¢#]¬|~éè¦ç"},     // France
	{500, 1148, "¢|!¬^[]", "[!]^¢¬|"},                                           // international
	{871, 1149, "¢|!¬`@ðþæÆ~ÐÞ^[]´{ö}\\Ö", "Þ!ÆÖðÐ`{}]ö@[¢¬|\\þ~æ´^"},           // Iceland
}

// ebcdic is an encoding made of one that x/text has, by moving characters.
type ebcdic struct {
	base     *charmap.Charmap
	from, to string
	keepNEL  bool // 0x15 is read as U+0085, and not as the line end that it is on a mainframe
}

// ebcdicNamed knows names such as ibm273, IBM-273, cp273 and IBM01141. It returns nil for others.
func ebcdicNamed(name string) *textfile.Charset {
	if known, _ := ianaindex.IANA.Encoding(name); known == charmap.CodePage037 || known == charmap.CodePage1140 {
		name, _ = ianaindex.IANA.Name(known) // for aliases such as ebcdic-cp-us
	}
	name = strings.ToLower(name)
	for _, prefix := range []string{"ebcdic", "cs", "ibm", "cp", "ccsid"} {
		name = strings.TrimLeft(strings.TrimPrefix(name, prefix), "-_ ")
	}
	number, _ := strconv.Atoi(name)
	if number == 1047 {
		return &textfile.Charset{Name: "IBM1047", Encoding: ebcdic{base: charmap.CodePage1047}}
	}
	euro := strings.NewReplacer("¤", "€").Replace
	for _, page := range nationalPages {
		switch number {
		case page.number:
			return &textfile.Charset{Name: fmt.Sprintf("IBM%03d", number), Encoding: ebcdic{base: charmap.CodePage037, from: page.from, to: page.to}}
		case page.euro:
			return &textfile.Charset{Name: fmt.Sprintf("IBM%05d", number), Encoding: ebcdic{base: charmap.CodePage1140, from: euro(page.from), to: euro(page.to)}}
		}
	}
	return nil
}

func (e ebcdic) NewDecoder() *encoding.Decoder {
	if !e.keepNEL {
		e.from, e.to = e.from+"\u0085", e.to+"\n"
	}
	return &encoding.Decoder{Transformer: transform.Chain(e.base.NewDecoder(), move(e.from, e.to))}
}

func (e ebcdic) NewEncoder() *encoding.Encoder {
	return &encoding.Encoder{Transformer: transform.Chain(move(e.to, e.from), e.base.NewEncoder())}
}

func move(from, to string) transform.Transformer {
	sources, targets := []rune(from), []rune(to)
	return runes.Map(func(r rune) rune {
		if i := slices.Index(sources, r); i >= 0 {
			return targets[i]
		}
		return r
	})
}

// KeepingNEL returns the encoding for text that has no lines, where each byte must keep a character of its own.
func (e Encoding) KeepingNEL() Encoding {
	if e.Charset == nil {
		return e
	}
	page, ok := e.Encoding.(ebcdic)
	if !ok {
		return e
	}
	page.keepNEL = true
	return Encoding{&textfile.Charset{Name: e.Name, Encoding: page}}
}
